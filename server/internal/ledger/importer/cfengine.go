package importer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A line of promise_summary.log gives the percentages of promises kept, repaired and
// not kept. The wording depends on CFEngine's version.
var (
	cfengineLine        = regexp.MustCompile(`^(\d{1,11}),(\d{1,11}): Outcome of version (.*) \([\w-]+-\d+\): (.*)$`)
	cfenginePercentages = regexp.MustCompile(`^Promises observed (?:` +
		`to be kept [\d.]+%, Promises repaired ([\d.]+)%, Promises not repaired ([\d.]+)%|` +
		`- Total promise compliance: [\d.]+% kept, ([\d.]+)% repaired, ([\d.]+)% not kept)`)
)

// cfengineUpdate starts the version of the policy that only fetches the main one, before each
// of its runs. Its lines would hide those runs' drift, and their absence.
const cfengineUpdate = "update.cf"

func readCFEngine(data []byte, _ Options) ([]record, error) {
	var records []record
	repeats := map[string]int{} // Two runs within a second can write the same line.
	var used meter
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		r, ok := readCFEngineLine(line)
		if !ok {
			return nil, fmt.Errorf("line %d is not the outcome of a run", number)
		}
		r.ignored = strings.HasPrefix(r.revision, cfengineUpdate)
		if err := used.add(r.cost()); err != nil {
			return nil, err
		}
		repeats[line]++
		r.identity = fmt.Sprintf("%d %s", repeats[line], line)
		records = append(records, r)
	}
	return records, nil
}

func readCFEngineLine(line string) (record, bool) {
	head := cfengineLine.FindStringSubmatch(line)
	if head == nil {
		return record{}, false
	}
	percentages := cfenginePercentages.FindStringSubmatch(head[4])
	if percentages == nil {
		return record{}, false
	}
	// The pattern admits only digits that fit.
	started, _ := strconv.ParseInt(head[1], 10, 64)
	finished, _ := strconv.ParseInt(head[2], 10, 64)
	aboveZero := func(percentage string) bool { return strings.Trim(percentage, "0.") != "" }
	r := record{
		started:  time.Unix(started, 0),
		finished: time.Unix(finished, 0),
		changed:  aboveZero(percentages[1] + percentages[3]),
		failed:   aboveZero(percentages[2] + percentages[4]),
	}
	if version := head[3]; version != "(not specified)" {
		r.revision = version
	}
	return r, true
}
