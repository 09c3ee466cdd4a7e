package compile

import (
	"crypto/sha256"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/version"
	"suil.dev/suil/server/internal/resource/catalog"
)

// Intent returns a digest of all that a catalogue was compiled from, except the answers to
// probes and the choice of modules. Where two runs have the same, the site asks the same of the node.
func (c *Compiler) Intent(compiled *catalog.Catalog) (string, error) {
	n, err := c.site.Node(compiled.Node)
	if err != nil {
		return "", err
	}
	library, h := c.language.library, sha256.New()
	shared, err := library.Shared()
	if err != nil {
		return "", err
	}
	fmt.Fprintln(h, version.Number(), shared)
	for _, name := range n.Modules {
		files, err := library.Reach(library.Get(name))
		if err != nil {
			return "", err
		}
		fmt.Fprintln(h, name, files)
	}
	for _, m := range []proto.Message{compiled.Config, factsRead(compiled.UsedFacts)} {
		encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(h, len(encoded))
		h.Write(encoded)
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil)), nil
}

func factsRead(used catalog.FactSet) *suilv1.Facts {
	read, all := new(suilv1.Facts), used.Facts.ProtoReflect()
	for _, name := range used.Names {
		if field := all.Descriptor().Fields().ByName(protoreflect.Name(name)); all.Has(field) {
			read.ProtoReflect().Set(field, all.Get(field))
		}
	}
	return read
}
