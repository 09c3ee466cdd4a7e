package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A server in a bare container has no zones of its own.

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Frozen returns the first of an environment's freezes that holds at a time, or nil.
func Frozen(env *suilv1.Environment, now time.Time) *suilv1.Freeze {
	for _, freeze := range env.GetFreezes() {
		if holds(freeze, now) {
			return freeze
		}
	}
	return nil
}

func holds(f *suilv1.Freeze, now time.Time) bool {
	switch {
	case f.GetFrom() != nil && now.Before(f.GetFrom().AsTime()), f.GetUntil() != nil && !now.Before(f.GetUntil().AsTime()):
		return false
	case len(f.GetDays()) == 0:
		return true
	}
	zone, err := time.LoadLocation(f.GetZone())
	// Another server has read the file. If this one lacks the zone, it cannot tell that the freeze is over.
	return err != nil || slices.Contains(f.GetDays(), dayName(now.In(zone).Weekday()))
}

func dayName(day time.Weekday) string { return strings.ToLower(day.String()[:3]) }

// describe says when a freeze holds, and why: " on sat and sun (UTC): weekend".
func describe(f *suilv1.Freeze) (text string) {
	if len(f.GetDays()) > 0 {
		text = " on " + strings.Join(f.GetDays(), " and ")
	}
	if zone, err := time.LoadLocation(f.GetZone()); err == nil && f.GetUntil() != nil {
		text += " until " + f.GetUntil().AsTime().In(zone).Format("2006-01-02 15:04")
	}
	if text != "" {
		text += " (" + f.GetZone() + ")"
	}
	if f.GetReason() != "" {
		text += ": " + f.GetReason()
	}
	return text
}

// freeze reads an item of the freezes of the environment at pos.
func (r *reader) freeze(v *yamltree.Value, pos problem.Pos) *suilv1.Freeze {
	r.checkKeys(v, "freezes", "days", "from", "until", "zone", "reason")
	zone := cmp.Or(field(r, v, "zone", asZone), time.UTC)
	f := &suilv1.Freeze{
		Days: field(r, v, "days", asDays), Zone: zone.String(), Reason: field(r, v, "reason", asLine),
		From:  field(r, v, "from", func(v *yamltree.Value) (*timestamppb.Timestamp, error) { return asMoment(v, zone, 0) }),
		Until: field(r, v, "until", func(v *yamltree.Value) (*timestamppb.Timestamp, error) { return asMoment(v, zone, 1) }),
	}
	if v != nil {
		pos = v.Pos
	}
	switch {
	case v.Get("days") == nil && v.Get("from") == nil && v.Get("until") == nil:
		r.Add(problem.Errorf(pos, `a freeze needs "days", "from" or "until"`).Hint("such as {days: [sat, sun], zone: Europe/Dublin, reason: weekend}"))
	case f.GetFrom() != nil && f.GetUntil() != nil && !f.GetFrom().AsTime().Before(f.GetUntil().AsTime()):
		r.Add(problem.Errorf(v.Get("until").Pos, "until: the freeze ends before it begins"))
	}
	return f
}

func asZone(v *yamltree.Value) (*time.Location, error) {
	name, _ := asLine(v)
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || strings.HasPrefix(strings.ToLower(name), "local") { // Servers' own zones may differ.
		return nil, v.Mismatch("a time zone such as Europe/Dublin or UTC")
	}
	return zone, nil
}

func asDays(v *yamltree.Value) (days []string, _ error) {
	for _, item := range v.AsList() {
		day, err := asDay(item)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(days, day) {
			days = append(days, day)
		}
	}
	if len(days) == 0 {
		return nil, problem.Errorf(v.Pos, "the list is empty")
	}
	return days, nil
}

func asDay(v *yamltree.Value) (string, error) {
	word, _ := asLine(v)
	for day := range time.Weekday(7) {
		if strings.EqualFold(word, dayName(day)) || strings.EqualFold(word, day.String()) {
			return dayName(day), nil
		}
	}
	return "", v.Mismatch("a day: mon, tue, wed, thu, fri, sat or sun")
}

// asMoment reads a time in a zone. A date stands for the start of the day that is daysLater than it.
func asMoment(v *yamltree.Value, zone *time.Location, daysLater int) (*timestamppb.Timestamp, error) {
	text, _ := asLine(v)
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return timestamppb.New(startOfDay(date.AddDate(0, 0, daysLater), zone)), nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return timestamppb.New(t), nil
		}
	}
	return nil, v.Mismatch("a date such as 2027-12-20, or a time such as 2027-12-20 18:00")
}

// startOfDay returns the first moment of a date in a zone, whose clocks may skip midnight or show it twice.
func startOfDay(date time.Time, zone *time.Location) time.Time {
	t := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	changed, changes := t.ZoneBounds()
	if t.Day() != date.Day() && t.Hour() > 0 {
		return changes
	}
	if before := changed.Add(-time.Second); !changed.IsZero() && before.Format(time.DateOnly) == date.Format(time.DateOnly) {
		_, offset := before.Zone()
		return date.Add(-time.Duration(offset) * time.Second)
	}
	return t
}
