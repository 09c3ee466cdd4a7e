package console

import (
	"embed"
	"fmt"
	"html/template"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed *.html
var templateFiles embed.FS

// templates has all that the files define, so any screen can use another's parts.
var templates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(functions()).ParseFS(templateFiles, "*.html")
})

func execute(name string, view any) (string, error) {
	all, err := templates()
	if err != nil {
		return "", err
	}
	var html strings.Builder
	err = all.ExecuteTemplate(&html, name, view)
	return html.String(), err
}

// ownPath matches the start of an attribute with a path of the console. Text cannot match, since its quotes are escaped.
var ownPath = regexp.MustCompile(`(href|src|action)="/`)

// render returns a template's HTML as it is sent. All HTML passes through here, so no
// template has to mind invisible characters, or the console's base.
func (c *console) render(name string, view any) (string, error) {
	html, err := execute(name, view)
	if c.base != "" {
		html = ownPath.ReplaceAllString(html, `${1}="`+c.base+"/")
	}
	return visible(html), err
}

// visible spells out each character that could hide text or reorder it, as \x1b or \u202e.
func visible(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case hidden(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func hidden(r rune) bool {
	switch {
	case r == '\n', r == '\t', r == '\u200c', r == '\u200d': // Some scripts, and emoji, need the two joiners.
		return false
	case r < utf8.RuneSelf:
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
