package inventory

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

// markSaved marks what may be from a vault file in a source that was read from saved output, which has
// such values in the clear. Only the vaults can tell which they are, so it fails if one cannot be opened.
func (r reader) markSaved(src *source, output string) error {
	vaults, err := r.vaultsBehind(output)
	if err != nil {
		return err
	}
	groups, err := src.ranking(nil)
	if err != nil {
		return err
	}
	var opened []string
	for _, vault := range vaults {
		hosts, holdsVariables := src.hostsOf(vault, groups)
		if len(hosts) == 0 {
			continue
		}
		if !r.passwords.given() {
			return fault.Precondition.Errorf("%s looks like the output of %s, which has the values of a vault such as %s in the clear", output, program, vault).
				Hint("give --vault-password-file to have them encrypted, or import the inventory itself to leave them out")
		}
		keys, texts, err := r.passwords.contentOf(vault, holdsVariables)
		if err != nil {
			return fmt.Errorf("%s may have values of %s: %w", output, vault, err)
		}
		for _, host := range hosts {
			src.hosts[host] = keys.mark(src.hosts[host])
			markCopies(src.hosts[host], texts)
		}
		for _, g := range src.declared { // The hosts keep these, and share what they have in common.
			markCopies(g.Vars, texts)
			maps.DeleteFunc(g.Vars, func(name string, value any) bool {
				_, set := keys[name]
				_, copied := value.(vaulted)
				return set || copied
			})
		}
		opened = append(opened, vault)
	}
	found := "no vault file was found"
	if len(opened) > 0 {
		found = "the variables of " + firstFew(opened) + " are encrypted"
	}
	if len(r.otherVaults) == 0 {
		return fault.Precondition.Errorf("%s looks like the output of %s, which has the values of vaults in the clear: %s, but there may be one elsewhere", output, program, found).
			Hint("import the inventory itself, or name it with --other-vaults PATH; if there is no other vault, give --other-vaults %s", NoOtherVaults)
	}
	r.notes.add("", filepath.Base(output), "a saved listing does not show which values came from a vault file: "+found)
	return nil
}

// vaultsBehind returns the vault files near saved output, and those at the paths that the user named.
func (r reader) vaultsBehind(output string) ([]string, error) {
	current, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	folders := []string{current}
	if !strings.HasPrefix(output, "/dev/") { // A pipe is in no folder.
		folders = append(folders, filepath.Dir(output))
	}
	vaults := vaultsNear(folders...)
	for _, path := range r.otherVaults {
		if path == NoOtherVaults {
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(path); err != nil {
			return nil, fault.NotFound.Errorf("--other-vaults: %w", err)
		}
		named := vaultsOf(absolute)
		if len(named) == 0 {
			return nil, fault.NotFound.Errorf("there is no vault file at %s", path).Hint("check the path; if there is no other vault, give --other-vaults %s", NoOtherVaults)
		}
		vaults = append(vaults, named...)
	}
	return slices.Compact(slices.Sorted(slices.Values(vaults))), nil
}

// variablesFile matches the path of a group's or a host's variables, and gives the name with any extension.
var variablesFile = regexp.MustCompile(`^.*/(` + groupVars + `|` + hostVars + `)/([^/]+)`)

// hostsOf returns the hosts that may have values from a file. One that does not hold the variables
// of a group or a host may be an inventory, and so concerns them all.
func (l *listing) hostsOf(file string, groups []ranked) (hosts []string, holdsVariables bool) {
	parts := variablesFile.FindStringSubmatch(filepath.ToSlash(file))
	if parts == nil {
		return slices.Collect(maps.Keys(l.hosts)), false
	}
	for _, name := range []string{parts[2], strings.TrimSuffix(parts[2], filepath.Ext(parts[2]))} {
		if _, listed := l.hosts[name]; listed && parts[1] == hostVars {
			hosts = append(hosts, name)
		}
		if i := slices.IndexFunc(groups, func(g ranked) bool { return g.name == name }); i >= 0 && parts[1] == groupVars {
			hosts = slices.AppendSeq(hosts, maps.Keys(groups[i].hosts))
		}
	}
	return hosts, true
}

// assignment matches a name that is given a value, in any format that an inventory can have.
var assignment = regexp.MustCompile(`([\pL\pN_.-]+)["']?\s*[:=]`)

// contentOf returns the keys that a vault file sets, and its texts. If it is not a map of variables,
// any name in it may be a key.
func (p passwords) contentOf(file string, holdsVariables bool) (keys keyTree, texts []string, _ error) {
	vault, err := os.ReadFile(file)
	if err != nil {
		return nil, nil, err
	}
	plaintext, err := p.open(string(vault))
	if err != nil {
		return nil, nil, err
	}
	var vars map[string]any
	if holdsVariables && yaml.Unmarshal([]byte(plaintext), &vars) == nil {
		return newKeyTree(vars), textsOf(vars), nil
	}
	keys = make(keyTree)
	for _, match := range assignment.FindAllStringSubmatch(plaintext, -1) {
		keys[match[1]] = nil
	}
	return keys, nil, nil
}

// respelled matches the keys that Ansible may list in another spelling: booleans, null, numbers and dates.
var respelled = regexp.MustCompile(`^(?i:yes|no|on|off|[-+.\d].*)$`)

// newKeyTree gives no keys to an inner map whose keys may not be found in a listing, so that all of it counts.
func newKeyTree(entries map[string]any) keyTree {
	keys := make(keyTree)
	for key, value := range entries {
		keys[key] = nil
		if inner, isMap := value.(map[string]any); isMap && !slices.ContainsFunc(slices.Collect(maps.Keys(inner)), respelled.MatchString) {
			keys[key] = newKeyTree(inner)
		}
	}
	return keys
}

// savedOutput returns a file of the inventory that seems to be the output of --list with --yaml or --toml, or "".
// Such output is an inventory itself, so only its form gives it away.
func (a *ansible) savedOutput(ctx context.Context) (output string) {
	// With a slash at its end, the path of a link to a folder is walked too.
	root := a.inventory
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += string(filepath.Separator)
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && path != root && (isIgnored(entry.Name()) || entry.Name() == groupVars || entry.Name() == hostVars) {
			return fs.SkipDir
		}
		if looksPrinted(path, readText(path), func() bool { return a.printsEmptyGroups(ctx) }) {
			output = path
			return fs.SkipAll
		}
		return nil
	})
	return output
}

// readText returns the text of a regular file, and nothing for one that cannot be a listing.
func readText(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxListing {
		return nil
	}
	data, _ := os.ReadFile(path)
	text, _ := input.Text(data)
	return text
}

// looksPrinted reports whether a file has the form that ansible-inventory prints. The surest sign is the
// group "ungrouped", which people do not write, but only some versions print it when it is empty.
func looksPrinted(name string, text []byte, printsEmptyGroups func() bool) bool {
	if filepath.Ext(name) == ".toml" {
		return bytes.HasPrefix(text, []byte("["))
	}
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil {
		return false
	}
	var groups map[string]struct{ Children, Hosts map[string]yaml.Node }
	if document.Decode(&groups) != nil || len(groups) != 1 || groups[groupAll].Children == nil || groups[groupAll].Hosts != nil {
		return false
	}
	_, hasUngrouped := groups[groupAll].Children[groupUngrouped]
	return hasUngrouped || bytes.HasPrefix(text, []byte(groupAll+":")) && inPrintedStyle(&document) && !printsEmptyGroups()
}

// inPrintedStyle reports whether YAML has no comment, no value left blank, and nothing in brackets.
func inPrintedStyle(n *yaml.Node) bool {
	return n.HeadComment+n.LineComment+n.FootComment == "" &&
		(n.ShortTag() != "!!null" || n.Value != "" || n.Kind != yaml.ScalarNode) &&
		(n.Style&yaml.FlowStyle == 0 || len(n.Content) == 0) &&
		!slices.ContainsFunc(n.Content, func(part *yaml.Node) bool { return !inPrintedStyle(part) })
}
