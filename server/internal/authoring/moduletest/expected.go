package moduletest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site/yamltree"
)

func expectError(wanted *yamltree.Value, got error) error {
	text, err := wanted.AsText()
	switch {
	case err != nil:
		return err
	case got == nil:
		return problem.Errorf(wanted.Pos, "expected an error, but the module compiled")
	case !strings.Contains(fault.Text(got), text):
		return problem.Errorf(wanted.Pos, "expected an error with %q, but got: %s", text, fault.Text(got))
	}
	return nil
}

// outcome is the catalogue that a case compiled to.
type outcome struct {
	compile.TestOutcome
	library *module.Library
	module  *module.Module
	ids     []string // of its resources, in order
}

func newOutcome(library *module.Library, m *module.Module, c compile.TestOutcome) outcome {
	o := outcome{TestOutcome: c, library: library, module: m}
	for _, r := range c.Resources {
		o.ids = append(o.ids, kind.IDOf(r.ID).String())
	}
	return o
}

func (o outcome) check(c *yamltree.Value) error {
	resources := c.Get("resources")
	failures := []error{resources.CheckKeys("resources", resources.Keys()...), o.checkOrder(c.Get("order")), o.checkContributed(c.Get("contributes"))}
	for _, e := range resources.Fields() {
		if i := slices.Index(o.ids, e.Key); i >= 0 {
			failures = append(failures, o.checkResource(i, e.Value))
		} else {
			failures = append(failures, o.undeclared(e.Pos, e.Key))
		}
	}
	for _, v := range c.Get("absent").AsList() {
		if id, err := v.AsText(); err != nil || slices.Contains(o.ids, id) {
			failures = append(failures, cmp.Or[error](err, problem.Errorf(v.Pos, "%s is declared", id)))
		}
	}
	if v := c.Get("exactly"); !v.IsNull() {
		exactly, err := v.AsBool()
		failures = append(failures, err)
		for i, r := range o.Resources {
			if own := o.module.Pseudo || r.Module == o.module.Name; exactly && own && !slices.Contains(resources.Keys(), o.ids[i]) {
				failures = append(failures, problem.Errorf(v.Pos, "%s is also declared", o.ids[i]))
			}
		}
	}
	return errors.Join(failures...)
}

func (o outcome) undeclared(pos problem.Pos, id string) error {
	return problem.Errorf(pos, "%s is not declared", id).Hint("the resources are: %s", strings.Join(o.ids, ", ")).Suggest(id, o.ids)
}

func (o outcome) checkOrder(order *yamltree.Value) error {
	last := -1
	for _, v := range order.AsList() {
		i := slices.Index(o.ids, v.Text)
		if i < 0 {
			return o.undeclared(v.Pos, v.Text)
		}
		if i < last {
			return problem.Errorf(v.Pos, "%s comes before %s", v.Text, o.ids[last])
		}
		last = i
	}
	return nil
}

func (o outcome) checkContributed(wanted *yamltree.Value) error {
	failures := []error{wanted.CheckKeys("contributes", wanted.Keys()...)}
	for _, e := range wanted.Fields() {
		if o.Contributed[e.Key] == nil && !o.knows(e.Key) {
			failures = append(failures, problem.Errorf(e.Pos, "contributes: unknown module %q", e.Key).Suggest(e.Key, o.library.Names()))
		} else if complaint := checkData(e.Value, o.Contributed[e.Key]); complaint != "" {
			failures = append(failures, problem.Errorf(e.Pos, "contributes: %s %s", e.Key, complaint))
		}
	}
	return errors.Join(failures...)
}

// knows reports whether the site has a module, or the program names it: a module may be tested apart from those it contributes to.
func (o outcome) knows(name string) bool {
	source, _ := o.module.Main().Source() // A pseudo-module has none.
	return o.library.Get(name) != nil || module.Spells(string(source), name)
}

func (o outcome) checkResource(i int, wanted *yamltree.Value) error {
	r := o.Resources[i]
	k, _ := kind.Lookup(r.ID.GetKind())
	sets := map[string][]string{"requires": o.names(r.Requires), "refresh_on": o.names(r.RefreshOn), "reload_on": o.names(r.ReloadOn), "sensitive": r.Sensitive, "tags": r.Tags}
	values := map[string]*suilv1.Value{"guard": {Kind: &suilv1.Value_BoolValue{BoolValue: r.Guard}}, "keep": {Kind: &suilv1.Value_BoolValue{BoolValue: r.Keep}}}
	known, modes := []string{"requires", "refresh_on", "reload_on", "sensitive", "guard", "keep", "tags"}, map[string]bool{}
	for _, a := range k.Attributes {
		known, modes[a.Name] = append(known, a.Name), a.Type == kind.TypeMode
	}
	for _, e := range o.Redacted.GetResources()[i].GetAttributes() {
		values[e.GetKey()] = e.GetValue()
	}
	if err := wanted.CheckKeys(o.ids[i], known...); err != nil {
		return err
	}
	var failures []error
	for _, e := range wanted.Fields() {
		var complaints []string
		// `sensitive: true` is the attribute, and `sensitive: [content]` the set.
		_, notBoolean := e.Value.AsBool()
		if set, isSet := sets[e.Key]; isSet && notBoolean != nil {
			complaints = []string{checkSet(e.Value, set)}
		} else if mode, err := e.Value.AsMode(); modes[e.Key] && err == nil {
			complaints = checkValue(yamltree.NewText(e.Pos, kind.Mode(mode).String()), values[e.Key])
		} else {
			complaints = checkValue(e.Value, values[e.Key])
		}
		for _, complaint := range complaints {
			if complaint != "" {
				failures = append(failures, problem.Errorf(e.Pos, "%s: %s %s", o.ids[i], e.Key, complaint))
			}
		}
	}
	return errors.Join(failures...)
}

func (o outcome) names(edges []int) (names []string) {
	for _, i := range edges {
		names = append(names, o.ids[i])
	}
	return names
}

// Each function below returns what is wrong, worded to follow an attribute's name, or "".

func checkSet(wanted *yamltree.Value, got []string) string {
	if len(wanted.AsList()) == 0 && len(got) > 0 {
		return fmt.Sprintf("is %q, not empty", got)
	}
	for _, v := range wanted.AsList() {
		if !slices.Contains(got, v.Text) {
			return fmt.Sprintf("is %q, without %s", got, v.Text)
		}
	}
	return ""
}

func checkValue(wanted *yamltree.Value, got *suilv1.Value) []string {
	if wanted.Is(yamltree.Map) && got != nil && got.GetMapValue() == nil {
		return checkText(wanted, catalog.Format(got))
	}
	return []string{checkData(wanted, got)}
}

func checkData(wanted *yamltree.Value, got *suilv1.Value) string {
	switch {
	case got == nil && !wanted.IsNull():
		return "is not set"
	case equal(wanted, got):
		return ""
	}
	expected := wanted.Proto(func(v *yamltree.Value) string { return v.Text })
	if (got.GetMapValue() != nil || got.GetListValue() != nil) && outline(expected) != outline(got) {
		return lineDiff(outline(expected), outline(got))
	}
	return difference(catalog.Format(expected), catalog.Format(got))
}

func checkText(wanted *yamltree.Value, got string) (complaints []string) {
	for _, e := range wanted.Entries {
		for _, piece := range e.Value.AsList() {
			switch has := strings.Contains(got, piece.Text); {
			case e.Key != "contains" && e.Key != "lacks" || !piece.Is(yamltree.Scalar):
				return []string{"can be matched only with `contains` or `lacks`, and text"}
			case e.Key == "contains" && !has:
				complaints = append(complaints, missing(piece.Text, got))
			case e.Key == "lacks" && has:
				complaints = append(complaints, unwanted(piece.Text, got))
			}
		}
	}
	return complaints
}

// equal compares the two, reading wanted as the type that got has.
func equal(wanted *yamltree.Value, got *suilv1.Value) bool {
	switch v := got.GetKind().(type) {
	case nil:
		return wanted.IsNull()
	case *suilv1.Value_BoolValue:
		b, err := wanted.AsBool()
		return err == nil && b == v.BoolValue
	case *suilv1.Value_ListValue:
		return !wanted.IsNull() && slices.EqualFunc(wanted.AsList(), v.ListValue.GetItems(), equal)
	case *suilv1.Value_MapValue:
		differs := func(e *suilv1.Entry) bool { return !equal(wanted.Get(e.GetKey()), e.GetValue()) }
		entries := v.MapValue.GetEntries()
		return wanted.Is(yamltree.Map) && len(wanted.Entries) == len(entries) && !slices.ContainsFunc(entries, differs)
	}
	return wanted.Is(yamltree.Scalar) && wanted.Text == catalog.Format(got)
}
