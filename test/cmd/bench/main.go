// Bench times Suil and its peers on lab hosts, all on one workload, and prints the
// tables of docs/reference/performance.md. It checks the hosts after every run that it times.
//
//	bench [-tools LIST] [-hosts N] [-runs N] [-cases REGEXP] SUILCTL
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"

	"suil.dev/suil/test/internal/lab"
)

type options struct {
	suilctl string
	tools   []tool
	hosts   int
	runs    int
	cases   *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	o, err := parseFlags()
	if err == nil {
		err = run(o)
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() (o options, err error) {
	names := flag.String("tools", "ssh,cfengine", "what to time beside Suil, of ssh, cfengine, puppet, mitogen and ansible")
	cases := flag.String("cases", "", "time only the cases whose names match this")
	flag.IntVar(&o.hosts, "hosts", 20, "how many hosts the larger cases have")
	flag.IntVar(&o.runs, "runs", 9, "how often to time a tool in each case, unless it is slow")
	flag.Parse()
	if o.suilctl = flag.Arg(0); flag.NArg() != 1 || o.hosts < 1 || o.runs < 1 {
		return o, errors.New("give the path of suilctl, and at least one host and one run")
	}
	if o.cases, err = regexp.Compile(*cases); err != nil {
		return o, fmt.Errorf("-cases: %w", err)
	}
	o.tools = []tool{suil}
	for name := range strings.FieldsFuncSeq(*names, func(r rune) bool { return r == ',' }) {
		i := slices.IndexFunc(peers, func(t tool) bool { return strings.EqualFold(t.name, name) })
		if i < 0 {
			return o, fmt.Errorf("-tools: no peer is named %q", name)
		}
		o.tools = append(o.tools, peers[i])
	}
	return o, lab.Check()
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	log.Printf("Booting %d hosts. The first time, building their image takes some minutes.", o.hosts+1)
	f, err := bootFleet(ctx, o.hosts, o.suilctl)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()

	var results []result
	for _, s := range scenarios(o.hosts) {
		if !o.cases.MatchString(s.String()) {
			continue
		}
		r, err := s.measure(ctx, f, o.tools, o.runs)
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
		results = append(results, r)
	}
	peak, err := f.executorPeak()
	if err != nil {
		return fmt.Errorf("measuring the executor's memory: %w", err)
	}
	versions, err := f.versions(o.tools)
	if err != nil {
		return err
	}
	printTable(os.Stdout, o.tools, results)
	fmt.Printf("\nThe executor's peak resident memory is %.1f MB.\nVersions: %s.\n", float64(peak)/1e6, versions)
	return nil
}
