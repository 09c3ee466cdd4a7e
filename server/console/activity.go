package console

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A period is how far back a screen looks. A chart draws it as so many bars, of which the last is still growing.
type period struct {
	option
	bars int
	bar  time.Duration
}

func (p period) length() time.Duration { return time.Duration(p.bars) * p.bar }

func periods() map[string]period {
	return map[string]period{
		"day":   {option{"day", "24 hours"}, 24, time.Hour},
		"week":  {option{"week", "7 days"}, 28, 6 * time.Hour},
		"month": {option{"month", "30 days"}, 30, 24 * time.Hour},
	}
}

// period returns the period that the URL names, with a link to each.
func (r *request) period() (period, []choice, error) {
	all := periods()
	name, choices, err := r.oneOf("period", all["day"].option, all["week"].option, all["month"].option)
	return all[name], choices, err
}

// activityView is what the template "activity" shows.
type activityView struct {
	Period  string
	Periods []choice
	Charts  []chart
	// Rows are the charts' numbers, for the stretches that have any.
	Rows []*suilv1.Activity
}

// A chart has one bar for each stretch of time, scaled to its own peak.
type chart struct {
	Title       string
	Tone        tone
	Total, Peak int32
	Width       int
	Bars        []chartBar
}

// A chartBar is placed in units of a chart that is chartHeight high.
type chartBar struct {
	X, Y, Height int
	Start        *timestamppb.Timestamp
	Count        int32
}

const (
	chartHeight = 48
	barSpacing  = 10
)

func activityOf(r *request) (activityView, error) {
	p, choices, err := r.period()
	if err != nil {
		return activityView{}, err
	}
	start := time.Now().Truncate(p.bar).Add(p.bar - p.length())
	resp, err := r.api.Ledger.GetActivity(r.Context(), &suilv1.GetActivityRequest{Since: timestamppb.New(start)})
	stretches := p.addUp(start, resp.GetHours())
	view := activityView{Period: p.Label, Periods: choices, Charts: []chart{
		newChart("Changes", toneChanged, stretches, (*suilv1.Activity).GetChanged),
		newChart("Drift", toneWarn, stretches, (*suilv1.Activity).GetDrifted),
		newChart("Failures", toneFailed, stretches, (*suilv1.Activity).GetFailed),
	}}
	for _, s := range stretches {
		if cmp.Or(s.GetChanged(), s.GetDrifted(), s.GetFailed()) > 0 {
			view.Rows = append(view.Rows, s)
		}
	}
	return view, err
}

// addUp returns the counts of each bar, given those of the hours since start.
func (p period) addUp(start time.Time, hours []*suilv1.Activity) []*suilv1.Activity {
	stretches := make([]*suilv1.Activity, p.bars)
	for i := range stretches {
		stretches[i] = &suilv1.Activity{Start: timestamppb.New(start.Add(time.Duration(i) * p.bar))}
	}
	for _, hour := range hours {
		// An imported report may come from a clock that runs ahead.
		s := stretches[max(0, min(int(hour.GetStart().AsTime().Sub(start)/p.bar), p.bars-1))]
		s.Changed += hour.GetChanged()
		s.Drifted += hour.GetDrifted()
		s.Failed += hour.GetFailed()
	}
	return stretches
}

func newChart(title string, t tone, stretches []*suilv1.Activity, count func(*suilv1.Activity) int32) chart {
	c := chart{Title: title, Tone: t, Width: len(stretches) * barSpacing}
	for _, s := range stretches {
		c.Total, c.Peak = c.Total+count(s), max(c.Peak, count(s))
	}
	for i, s := range stretches {
		// An empty bar is a line, and the smallest count stands clear of that.
		const empty, least = 1, 4
		height := empty
		if count(s) > 0 {
			height = max(least, int(count(s))*chartHeight/int(c.Peak))
		}
		c.Bars = append(c.Bars, chartBar{X: i * barSpacing, Y: chartHeight - height, Height: height, Start: s.GetStart(), Count: count(s)})
	}
	return c
}
