package machine_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

func TestAnOlderRecordTellsOnlyWhatItKnewOfItsCreators(t *testing.T) {
	id := func(kind, name string) *suilv1.ResourceId { return &suilv1.ResourceId{Kind: kind, Name: name} }
	sudo := &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: "sudo"}}
	attributes := []*suilv1.Entry{
		{Key: "groups", Value: &suilv1.Value{Kind: &suilv1.Value_ListValue{ListValue: &suilv1.ValueList{Items: []*suilv1.Value{sudo}}}}},
		{Key: "password_hash"},
	}
	held := &suilv1.Catalog{Resources: []*suilv1.Resource{{Id: id("user", "ann"), Attributes: attributes}, {Id: id("user", "bob"), Attributes: attributes[:1]}}}
	older := &storev1.MachineResources{Resources: []*storev1.MachineResource{
		{Id: id("authorized_keys", "ann"), Owner: "accounts"},
		{Id: id("file", "/a"), Lasting: true},
		{Id: id("line", "b"), Lasting: true},
		{Id: id("user", "ann"), Lasting: true, Created: true},
		{Id: id("user", "bob"), Lasting: true},
	}}
	const want = `authorized_keys[ann] marked_keys created
file[/a] file -
line[b] - -
user[ann] user created
membership[ann:sudo] membership created
password[ann] password created
user[bob] user -
membership[bob:sudo] membership -
`
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		var got strings.Builder
		f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error {
			catalog, err := store.PutMessage(tx, held)
			f.Check(err)
			m := &storev1.Machine{Hold: &storev1.Hold{Compiled: &storev1.Compiled{Catalog: catalog}}}
			f.Check(machine.SetResources(tx, m, older))
			resources, err := machine.Resources(tx, m, machine.Seen{})
			for _, a := range resources.GetResources() {
				trace := a.GetTraces()[0]
				fmt.Fprintln(&got, kind.IDOf(a.GetId()), cmp.Or(enumword.Of(trace.GetKind()), "-"), cmp.Or(enumword.Of(trace.GetOrigin()), "-"))
			}
			return err
		}))
		if got.String() != want {
			f.Errorf("the record is read as\n%s", &got)
		}
	})
}
