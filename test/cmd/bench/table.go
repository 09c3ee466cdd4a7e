package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// printTable prints each tool's median in seconds, and for a peer how many times Suil's that is.
func printTable(w io.Writer, tools []tool, results []result) {
	fmt.Fprint(w, "\n| Case |")
	for _, t := range tools {
		fmt.Fprintf(w, " %s |", t.name)
	}
	fmt.Fprintf(w, "\n|---|%s\n", strings.Repeat("--:|", len(tools)))
	for _, r := range results {
		fmt.Fprintf(w, "| %s |", r.scenario)
		for _, t := range tools {
			fmt.Fprintf(w, " %s |", r.cell(t))
		}
		fmt.Fprintln(w)
	}
}

func (r result) cell(t tool) string {
	if len(r.times[t.name]) == 0 {
		return ""
	}
	seconds := median(r.times[t.name]).Seconds()
	if t.idle || t.name == suil.name {
		return threeDigits(seconds)
	}
	return fmt.Sprintf("%s (%s×)", threeDigits(seconds), threeDigits(seconds/median(r.times[suil.name]).Seconds()))
}

// median takes the shorter of two middle times, since a tool's first run may fill its caches.
func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)/2]
}

func threeDigits(x float64) string {
	switch {
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}
