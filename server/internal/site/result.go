package site

import (
	"net/netip"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// ipRule says which addresses a lookup keeps.
type ipRule string

const (
	ipAny ipRule = "any"
	ipV4  ipRule = "v4"
	ipV6  ipRule = "v6"
)

// ipVersion returns the version of an address or a CIDR range, and "" for any other value.
func ipVersion(v *yamltree.Value) ipRule {
	host, _, _ := strings.Cut(v.Text, "/")
	addr, err := netip.ParseAddr(host)
	switch {
	case err != nil || v.Kind != yamltree.Scalar:
		return ""
	case addr.Is4():
		return ipV4
	}
	return ipV6
}

// results returns what the query finds in one node.
func (q *query) results(from *source) ([]*yamltree.Value, error) {
	if q.isRecord() {
		return q.record(from).AsList(), nil
	}
	var results []*yamltree.Value
	for _, v := range from.at(q.fields[0].path).AsList() {
		if q.ip != ipAny && v.Kind == yamltree.Secret {
			return nil, problem.Errorf(v.Pos, `a !LOOKUP with "ip" cannot tell the version of a secret address`)
		}
		if v.IsNull() || q.ip != ipAny && ipVersion(v) != q.ip {
			continue
		}
		v, err := q.formatted(v, from.node)
		if err != nil {
			return nil, err
		}
		results = append(results, v)
	}
	return results, nil
}

// record returns a map of the query's fields, or nil if the node lacks any.
func (q *query) record(from *source) *yamltree.Value {
	unwanted := func(v *yamltree.Value) bool { return q.ip != ipAny && ipVersion(v) != "" && ipVersion(v) != q.ip }
	var entries []yamltree.Entry
	for _, f := range q.fields {
		v := from.at(f.path)
		if v.IsNull() || unwanted(v) {
			return nil
		}
		if v.Kind == yamltree.List {
			v = yamltree.NewList(v.Pos, slices.DeleteFunc(slices.Clone(v.Items), unwanted))
		}
		entries = append(entries, yamltree.Entry{Key: f.name, Pos: v.Pos, Value: v})
	}
	return yamltree.NewMap(from.node.Pos, entries)
}

// formatted applies the query's format to a value of node n. A secret stays a secret.
func (q *query) formatted(v *yamltree.Value, n *Node) (*yamltree.Value, error) {
	if q.format == nil {
		return v, nil
	}
	frame := []string{""} // the text around each {value}
	for i, piece := range q.format {
		switch {
		case i%2 == 0:
			frame[len(frame)-1] += piece
		case piece == "value":
			frame = append(frame, "")
		default:
			frame[len(frame)-1] += n.placeholder(piece, nil)
		}
	}
	switch {
	case v.Kind == yamltree.Scalar, len(frame) == 1:
		return yamltree.NewText(v.Pos, strings.Join(frame, v.Text)), nil
	case v.Kind == yamltree.Secret:
		return &yamltree.Value{Kind: yamltree.Secret, Pos: v.Pos, Text: v.Text, Unencrypted: v.Unencrypted, Frame: frame}, nil
	}
	return nil, problem.Errorf(v.Pos, "a !LOOKUP of %s cannot format %s", q.fields[0].path, v.Kind)
}
