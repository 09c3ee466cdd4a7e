package test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
)

const manualIndex = "docs/README.md"

var (
	markdownFence   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	markdownCode    = regexp.MustCompile("`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkInTheManualResolves(t *testing.T) {
	t.Parallel()
	checkout, pages := manualPages(t)
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		for _, link := range relativeLinks(t, checkout, page) {
			if _, err := fs.Stat(checkout, link.Path); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if link.Fragment != "" && !slices.Contains(headingAnchors(t, checkout, link.Path), link.Fragment) {
				t.Errorf("%s links to %s, but that page has no such heading", page, link)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	t.Parallel()
	checkout, pages := manualPages(t)
	links := relativeLinks(t, checkout, manualIndex)
	for _, page := range pages {
		if page != manualIndex && !slices.ContainsFunc(links, func(link *url.URL) bool { return link.Path == page }) {
			t.Errorf("%s does not list %s", manualIndex, page)
		}
	}
}

func TestTheWholeManualIsInstalledAndUninstalled(t *testing.T) {
	t.Parallel()
	_, pages := manualPages(t)
	dir := t.TempDir()
	shellIn(t, dir, `top=$PWD; mkdir bin; touch bin/suilctl bin/suild; chmod +x bin/*; cd "$ROOT"; packaging/install.sh "$top/a prefix" "$top/bin"`)
	installed := os.DirFS(dir + "/a prefix/share/doc/suilctl")
	for _, page := range append(pages, "docs/apply.svg", "docs/guides/alerts.yaml", "CHANGELOG.md") {
		if _, err := fs.Stat(installed, strings.TrimPrefix(page, "docs/")); err != nil {
			t.Errorf("%s was not installed: %v", page, err)
		}
	}

	left := shellIn(t, dir, `top=$PWD; cd "$ROOT"; packaging/install.sh --undo "$top/a prefix"; ls -AR "$top/a prefix/share/doc" | tail -n +2`)
	if left != "" {
		t.Errorf("uninstalling left\n%s", left)
	}
}

// manualPages returns the checkout, and the paths of the Markdown files under its docs folder.
func manualPages(t *testing.T) (checkout fs.FS, pages []string) {
	t.Helper()
	root, err := testbin.Root()
	if err != nil {
		t.Fatal(err)
	}
	checkout = os.DirFS(root)
	err = fs.WalkDir(checkout, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return checkout, pages
}

// pageProse returns a page without its code blocks.
func pageProse(t *testing.T, checkout fs.FS, page string) string {
	t.Helper()
	text, err := fs.ReadFile(checkout, page)
	if err != nil {
		t.Fatal(err)
	}
	return markdownFence.ReplaceAllString(string(text), "")
}

// relativeLinks returns a page's links to files of the checkout, with paths that start at its root.
func relativeLinks(t *testing.T, checkout fs.FS, page string) (links []*url.URL) {
	t.Helper()
	prose := markdownCode.ReplaceAllString(pageProse(t, checkout, page), "")
	for _, match := range markdownLink.FindAllStringSubmatch(prose, -1) {
		link, err := url.Parse(match[1])
		switch {
		case err != nil:
			t.Errorf("%s: %v", page, err)
		case link.IsAbs():
		case link.Path == "":
			links = append(links, &url.URL{Path: page, Fragment: link.Fragment})
		default:
			links = append(links, &url.URL{Path: path.Join(path.Dir(page), link.Path), Fragment: link.Fragment})
		}
	}
	return links
}

// headingAnchors returns the anchors that GitHub gives a page's headings.
func headingAnchors(t *testing.T, checkout fs.FS, page string) (anchors []string) {
	t.Helper()
	seen := map[string]int{}
	for _, match := range markdownHeading.FindAllStringSubmatch(pageProse(t, checkout, page), -1) {
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if repeats := seen[anchor]; repeats > 0 {
			anchors = append(anchors, fmt.Sprintf("%s-%d", anchor, repeats))
		} else {
			anchors = append(anchors, anchor)
		}
		seen[anchor]++
	}
	return anchors
}
