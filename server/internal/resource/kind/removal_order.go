package kind

import (
	"cmp"
	"slices"
)

// InnermostFirst amends the order in which records are to be removed, so that nothing goes before what it holds.
// The site may have declared a directory only after its files. What was made only to hold others, such as
// a missing parent, is passed on to the last record that it holds something of.
func InnermostFirst(records []*Applied) []*Applied {
	last, place := lastWithin(records), make(map[*Applied]int)
	for i, a := range records {
		if place[a] = i; a.GetTraces()[0].GetKind() == traceDirectory {
			place[a] = last[a.GetTraces()[0].GetName()]
		}
	}
	// Of those that now share a place, a directory comes after the record that was there, and after deeper ones.
	rank := func(a *Applied) int {
		if t := a.GetTraces()[0]; t.GetKind() == traceDirectory {
			return len(t.GetName())
		}
		return 1 << 30
	}
	records = slices.SortedStableFunc(slices.Values(records), func(a, b *Applied) int { return cmp.Or(place[a]-place[b], rank(b)-rank(a)) })

	last = lastWithin(records)
	traces := make([][]*Trace, len(records))
	for i, a := range slices.Backward(records) { // So that each has its own traces first.
		for _, t := range a.GetTraces() {
			holder := i
			if onlyHolds(a, t) {
				holder = max(i, last[t.GetName()])
			}
			traces[holder] = append(traces[holder], t)
		}
	}
	for i, a := range records {
		records[i] = WithTraces(a, traces[i])
	}
	return records
}

// onlyHolds reports whether a path, which its resource is not named after, was made only to put something in.
func onlyHolds(a *Applied, t *Trace) bool {
	first := a.GetTraces()[0]
	return t != first && (t.GetKind() == traceParent || t.GetKind() == traceFile && isText(first))
}

// lastWithin returns, by path, the index of the last record that has something at it or below it.
func lastWithin(records []*Applied) map[string]int {
	last := make(map[string]int)
	for i, a := range records {
		for _, t := range a.GetTraces() {
			if !isPath(t) && !isText(t) || onlyHolds(a, t) {
				continue
			}
			last[t.GetName()] = i
			for dir := range Parents(t.GetName()) {
				last[dir] = i
			}
		}
	}
	return last
}
