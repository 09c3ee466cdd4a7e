package kind

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

var (
	debconfQuestion = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+._:@-]*(/[A-Za-z0-9+._:@-]+)+$`)
	debconfTypes    = []string{"string", "boolean", "select", "multiselect", "password"}
)

// Debconf is the answer to a question that a Debian package asks when it is installed.
type Debconf struct {
	Question string  `attr:"question,key" doc:"The question, such as postfix/main_mailer_type."`
	Value    *Answer `attr:"value" doc:"The answer. A multiselect takes a list, in any order."`
	Type     string  `attr:"type" doc:"string (the default), boolean, select, multiselect or password. A password is always sensitive."`
	Package  string  `attr:"package" doc:"The package that asks. The default is the question up to its first slash."`
}

// Validate implements Resource.
func (q *Debconf) Validate() error {
	switch {
	case !debconfQuestion.MatchString(q.Question):
		return invalid("question", "%q is not the name of a question", q.Question).hint("debconf-show PACKAGE lists those of an installed package")
	case !packageName.MatchString(q.owner()):
		return invalid("package", "%q is not the name of a package", q.owner())
	case q.Type != "" && !slices.Contains(debconfTypes, q.Type):
		return invalid("type", "must be one of %s, not %q", strings.Join(debconfTypes, ", "), q.Type)
	case q.Value == nil:
		return invalid("value", "is required")
	case q.Type == "boolean" && q.value() != "true" && q.value() != "false":
		return invalid("value", "must be true or false")
	case strings.Contains(q.value(), `\n`):
		return invalid("value", `must not hold a backslash before an "n", which debconf would turn into a line break`)
	}
	return nil
}

func (q *Debconf) value() string    { return string(*q.Value) }
func (q *Debconf) isPassword() bool { return q.Type == "password" }

func (q *Debconf) owner() string {
	prefix, _, _ := strings.Cut(q.Question, "/")
	return cmp.Or(q.Package, prefix)
}

// Probes implements Resource.
func (q *Debconf) Probes() []*executorv1.Probe { return debconfProbes(q.owner(), q.Question) }

// Diff implements Resource.
func (q *Debconf) Diff(in Input) (Diff, error) {
	var d Diff
	state := debconfState(in.Observed)
	found := state.entry(q.Question)
	switch {
	case !state.available():
		return d, mendedBy(missing("the node has no debconf"), changeOfKind("package"))
	case found.private && !q.isPassword():
		return d, fmt.Errorf(`%s asks for a password: say type = "password"`, q.Question)
	case found.known && !found.private && q.isPassword():
		return d, fmt.Errorf("%s does not ask for a password, so any user of the node could read the answer", q.Question)
	case found.answered && q.matches(found.value):
		return d, nil
	case q.isPassword() && found.value == "" && state.ownerConfigured():
		return d, nil // A package erases a password once it has used it.
	}

	d.change("value", found.value, q.value())
	if d.Creates = !found.answered; d.Creates && q.value() == "" {
		d.Changes[0].Before = "unanswered"
	}
	if state.ownerConfigured() && !q.isPassword() {
		d.note("%s is installed already, and reads the answer only when it is configured again", q.owner())
	}
	undo := forgetAnswer(q.owner(), q.Question, !found.known)
	if found.answered {
		undo = q.set(found.value, found.seen)
	}
	if !found.known {
		d.runTool(q.register())
	}
	d.runTool(q.set(q.value(), true), undo)
	return d, nil
}

// register makes the question, which only debconf-set-selections can. That would mangle some values, so it gets none.
func (q *Debconf) register() *executorv1.Command {
	line := fmt.Sprintf("%s %s %s\n", q.owner(), q.Question, cmp.Or(q.Type, "string"))
	return &executorv1.Command{Argv: []string{"debconf-set-selections"}, Stdin: []byte(line)}
}

func (q *Debconf) set(value string, seen bool) *executorv1.Command {
	return debconfCall(q.owner(), []string{"FSET", q.Question, "seen", strconv.FormatBool(seen)}, []string{"SET", q.Question, value})
}

// matches ignores the order of a multiselect's items, which a package may rewrite.
func (q *Debconf) matches(have string) bool {
	return have == q.value() || q.Type == "multiselect" && sortedItems(have) == sortedItems(q.value())
}

func sortedItems(value string) string {
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	slices.Sort(items)
	return strings.Join(items, ", ")
}

func (q *Debconf) before() []ID { return []ID{{"package", q.owner()}} }

func (q *Debconf) sensitive() []string {
	if q.isPassword() {
		return []string{"value"}
	}
	return nil
}

func (q *Debconf) keepsPrivate() []string { return q.sensitive() }

func (q *Debconf) exposes(attribute string) error {
	if attribute != "value" || q.isPassword() {
		return nil
	}
	return invalid(attribute, "holds a secret, and any user of the node can read %s", debconfAnswers).
		hint(`say type = "password" if the question asks for one`)
}

func (q *Debconf) trace(f *footprint) {
	f.add(traceAnswer, q.Question, answerState(q.value()), f.diff.Creates).Label = q.owner()
}

// answerState stands for an answer in its trace, whatever its type.
func answerState(value string) string { return "=" + sortedItems(value) }

// answerRemover takes back the answer to a question.
type answerRemover struct{ traced }

func (a answerRemover) probes() []*executorv1.Probe {
	return debconfProbes(a.trace.GetLabel(), a.name())
}

func (a answerRemover) present(in Input) bool {
	found := debconfState(in.Observed).entry(a.name())
	return found.answered && found.seen
}

func (a answerRemover) remove(v *Verdict, in Input) error {
	state := debconfState(in.Observed)
	found := state.entry(a.name())
	if err := a.foreign(); err != nil {
		return err
	}
	if err := a.edited(answerState(found.value)); err != nil && !found.erased() {
		return err
	}
	q := &Debconf{Question: a.name(), Package: a.trace.GetLabel()}
	if found.private {
		q.Type = "password"
	}
	v.change("state", string(Present), string(Absent))
	if state.ownerInstalled() { // It needs its question.
		v.runTool(forgetAnswer(q.owner(), q.Question, false), q.set(found.value, true))
	} else {
		v.runTool(forgetAnswer(q.owner(), q.Question, true), q.register(), q.set(found.value, true))
	}
	return nil
}
