package console

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// A searchForm narrows a list. It is for the templates "search" and "search-failed".
type searchForm struct {
	Path   string
	Inputs []searchInput
	// Kept are the page's other parameters, which a search leaves as they are.
	Kept []option
	// Clear is the page without the search. It is empty if nothing is searched for.
	Clear string
	// Refusal says what is wrong with the search, and NoMatch why the API found nothing.
	Refusal, NoMatch *errorView
}

// A searchInput is one box of a searchForm.
type searchInput struct{ Name, Label, Example, Value string }

// targetInputs are those that [request.targets] reads.
func targetInputs() []searchInput {
	return []searchInput{
		{Name: "name", Label: "Name", Example: "web"},
		{Name: "role", Label: "Role"},
		{Name: "label", Label: "Label", Example: "zone=a"},
	}
}

func (r *request) searchForm(inputs []searchInput, kept ...string) searchForm {
	form := searchForm{Path: r.URL.EscapedPath(), Inputs: inputs}
	var cleared []string
	for i, input := range inputs {
		if form.Inputs[i].Value = r.param(input.Name); form.Inputs[i].Value != "" {
			cleared = append(cleared, input.Name, "")
		}
	}
	if len(cleared) > 0 {
		form.Clear = r.with(cleared...)
	}
	for _, name := range kept {
		if value := r.param(name); value != "" {
			form.Kept = append(form.Kept, option{Label: name, Value: value})
		}
	}
	return form
}

// absorb keeps an error that another search could mend, so that the page still has its form.
// It returns the page's HTTP status, and any other error.
func (f *searchForm) absorb(err error) (int, error) {
	if err == nil {
		return http.StatusOK, nil
	}
	view, httpStatus := explain(err)
	switch codeOf(err) {
	case codes.InvalidArgument:
		f.Refusal = &view
		return httpStatus, nil
	case codes.NotFound:
		f.NoMatch = &view
		return http.StatusOK, nil
	}
	return 0, err
}

// Failed reports whether there is an error to show in place of the list.
func (f searchForm) Failed() bool { return f.Refusal != nil || f.NoMatch != nil }

// targets returns the nodes that a search asks for. Each input is a list, split at commas and spaces that are not in quotes.
func (r *request) targets() (*suilv1.Selector, error) {
	list := func(name string) (words []string) {
		for rest := r.param(name); rest != ""; {
			var word string
			if word, rest = cutWord(strings.TrimLeftFunc(rest, separates), separates); word != "" {
				words = append(words, word)
			}
		}
		return words
	}
	targets := &suilv1.Selector{Roles: list("role")}
	for _, name := range list("name") {
		targets.Nodes = append(targets.Nodes, containing(name))
	}
	var err error
	targets.Labels, err = parseLabels(r.param("label"))
	return targets, err
}

// parseLabels reads a search such as: zone=a, dc="Dublin 2".
func parseLabels(search string) (map[string]string, error) {
	labels := map[string]string{}
	for rest := search; ; {
		if rest = strings.TrimLeftFunc(rest, separates); rest == "" {
			return labels, nil
		}
		name, after := cutWord(rest, endsName)
		after, ok := strings.CutPrefix(after, "=")
		if _, twice := labels[name]; !ok || name == "" || twice {
			return nil, fault.Invalid.Errorf("cannot search for the label %.60q", search).
				Hint(`write it as name=value, once for each name, and quote a value that has a space or a comma: dc="Dublin 2"`)
		}
		labels[name], rest = cutWord(after, separates)
	}
}

func separates(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func endsName(r rune) bool { return r == '=' || separates(r) }

// cutWord returns what text starts with: a string in double quotes, or else all before the first rune that ends a word.
func cutWord(text string, ends func(rune) bool) (word, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		word, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
		return strings.ToValidUTF8(word, "\uFFFD"), text[len(quoted):]
	}
	if i := strings.IndexFunc(text, ends); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// quoteWord returns text as [cutWord] reads it back.
func quoteWord(text string, ends func(rune) bool) string {
	if strings.ContainsFunc(text, ends) || strings.Contains(text, `"`) {
		return strconv.Quote(text)
	}
	return text
}

// RoleSearch returns the search that finds the nodes with the machine's role.
func (m machineView) RoleSearch() string { return quoteWord(m.GetRole(), separates) }

// LabelSearch returns the search that finds the nodes with a label.
func (machineView) LabelSearch(name, value string) string {
	return quoteWord(name, endsName) + "=" + quoteWord(value, separates)
}

// containing returns a pattern for whatever contains a text, unless that is empty or a pattern already.
func containing(text string) string {
	if text == "" || strings.Contains(text, "*") {
		return text
	}
	return "*" + text + "*"
}

// onlyNode selects one node, also if its name looks like a glob.
func onlyNode(name string) *suilv1.Selector {
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
	return &suilv1.Selector{Nodes: []string{escape.Replace(strings.ToValidUTF8(name, "\uFFFD"))}}
}

// oneOf returns the value of a parameter that has a few options, with a link to each. The first is the default.
func (r *request) oneOf(name string, options ...option) (string, []choice, error) {
	chosen := options[0].Value
	if value := r.param(name); value != "" {
		chosen = value
	}
	if !slices.ContainsFunc(options, func(o option) bool { return o.Value == chosen }) {
		return "", nil, fault.Invalid.Errorf("there is no %s %.60q", name, chosen).Hint("take %s out of the address, and choose one on the page", name)
	}
	choices := make([]choice, len(options))
	for i, o := range options {
		choices[i] = choice{Label: o.Label, URL: r.with(name, o.Value), Current: o.Value == chosen}
	}
	choices[0].URL = r.with(name, "")
	return chosen, choices, nil
}
