package compile

import (
	"slices"

	"go.starlark.net/starlark"
	"google.golang.org/protobuf/reflect/protoreflect"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/resource/catalog"
)

// AssumedFacts makes up facts for a node that was never seen. A nil system means Debian 12.
func AssumedFacts(node string, system *suilv1.OperatingSystem) *suilv1.Facts {
	if system == nil {
		system = &suilv1.OperatingSystem{Family: "debian", Distro: "debian", Release: "12", Version: "12"}
	}
	return &suilv1.Facts{
		Os: system, Kernel: "6.1.0", Arch: "amd64", Hostname: node, Cpus: 1, MemoryBytes: 1 << 30,
		Network: &suilv1.Network{Ipv4: "192.0.2.1"}, Virtualization: "none",
	}
}

// facts is `node.facts`. It reads as a dict, and notes which keys were read.
type facts struct {
	sandbox.Opaque
	all *suilv1.Facts
	// assumed says that the node was never seen, and assumedOS that its OS was not given either.
	assumed, assumedOS bool
	read               map[string]starlark.Value
}

func newFacts(node string, known *suilv1.Facts) *facts {
	f := &facts{Opaque: "facts", all: known, read: map[string]starlark.Value{}}
	if known.GetArch() == "" && known.GetHostname() == "" {
		f.all, f.assumed, f.assumedOS = AssumedFacts(node, known.GetOs()), true, known.GetOs() == nil
	}
	return f
}

// used returns the facts that were read. The OS always counts, since it selects layers.
func (f *facts) used() catalog.FactSet {
	names := slices.DeleteFunc(f.AttrNames(), func(name string) bool { return name != "os" && f.read[name] == nil })
	return catalog.FactSet{Names: names, Facts: f.all}
}

func (f *facts) AttrNames() []string {
	return []string{"os", "kernel", "arch", "hostname", "cpus", "memory_bytes", "network", "mounts", "virtualization", "ssh_host_keys", "offline"}
}

func (f *facts) fact(name string) starlark.Value {
	if f.read[name] == nil && slices.Contains(f.AttrNames(), name) {
		m := f.all.ProtoReflect()
		field := m.Descriptor().Fields().ByName(protoreflect.Name(name))
		f.read[name] = factValue(m.Get(field))
		f.read[name].Freeze()
	}
	return f.read[name]
}

func factValue(v protoreflect.Value) starlark.Value {
	switch x := v.Interface().(type) {
	case protoreflect.Message:
		d, fields := new(starlark.Dict), x.Descriptor().Fields()
		for i := range fields.Len() {
			sandbox.Put(d, string(fields.Get(i).Name()), factValue(x.Get(fields.Get(i))))
		}
		return d
	case protoreflect.List:
		items := make([]starlark.Value, x.Len())
		for i := range items {
			items[i] = factValue(x.Get(i))
		}
		return starlark.NewList(items)
	case bool:
		return starlark.Bool(x)
	case int32, int64:
		return starlark.MakeInt64(v.Int())
	}
	return starlark.String(v.String())
}

// dict reads every fact.
func (f *facts) dict() *starlark.Dict {
	d := new(starlark.Dict)
	for _, name := range f.AttrNames() {
		sandbox.Put(d, name, f.fact(name))
	}
	d.Freeze()
	return d
}

func (f *facts) Attr(name string) (starlark.Value, error) {
	if v := f.fact(name); v != nil {
		return v, nil
	}
	return f.dict().Attr(name)
}

func (f *facts) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, _ := starlark.AsString(key)
	v := f.fact(name)
	return v, v != nil, nil
}

func (f *facts) Items() []starlark.Tuple    { return f.dict().Items() }
func (f *facts) Iterate() starlark.Iterator { return f.dict().Iterate() }
func (f *facts) String() string             { return f.dict().String() }
