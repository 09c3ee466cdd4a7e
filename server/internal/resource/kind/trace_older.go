package kind

import (
	"reflect"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Recall returns as much of a resource's records as can be told without traces, which older stores lack.
// attributes are those of its redacted catalogue, if that is known.
func Recall(id ID, wasCreated bool, attributes []*suilv1.Entry) []*Applied {
	t := &Trace{Name: id.Name, Kind: map[string]storev1.TraceKind{
		"file": traceFile, "download": traceFile, "symlink": traceLink, "directory": traceDirectory, "archive": traceDirectory,
		"package": tracePackage, "user": traceUser, "group": traceGroup, "mount": traceMount,
	}[id.Kind]}
	if wasCreated {
		t.Origin = created
	}
	if k, known := Lookup(id.Kind); known && t.GetKind() == traceUnknown {
		bare := reflect.New(k.goType)
		bare.Elem().FieldByIndex(k.Key.index).SetString(id.Name)
		switch r := bare.Interface().(type) {
		case *Service:
			t.Kind, t.Name = traceRunning, r.unit()
		case *Sysctl, *Hostname, *NftTable:
			t.Kind, t.Name = traceFile, r.(pathOwner).paths()[0]
		}
	}

	records := []*Applied{{Id: id.Proto(), Traces: []*Trace{t}}}
	addPart := func(part ID, trace *Trace) {
		records = append(records, &Applied{Id: part.Proto(), PartOf: id.Proto(), Traces: []*Trace{trace}})
	}
	for _, a := range attributes {
		switch {
		case t.GetKind() != traceUser:
		case a.GetKey() == "password_hash":
			addPart(ID{"password", id.Name}, &Trace{Kind: tracePassword, Name: id.Name, Origin: created})
		case a.GetKey() == "groups":
			groups, _ := decodeStrings(a.GetValue()) // A secret one is not a list here.
			for _, group := range groups {
				addPart(membershipID(id.Name, group), &Trace{Kind: traceMembership, Name: group, Origin: t.GetOrigin()})
			}
		}
	}
	return records
}
