package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// published lists the suites in the order of the pages.
var published = []string{
	"proximal-step", "conditioning", "uci", "cifar", "low-precision", "lenet-float16",
	"lr-adaptation", "lr-robustness", "short-horizon", "moreau", "zoo",
}

// experiments is all that is stored.
type experiments struct {
	Reports   []*report
	stepTimes map[string]float64 // seconds, by case of `bench speed`
}

// report is the part of `bench report --format json` that the pages show.
type report struct {
	Suite         string
	Complete      bool
	Command       []string
	Seeds, Trials int
	Machines      []store.Machine
	Tasks         []*taskResults
	Claims        []claim
	Published     []publishedFigure
}

type taskResults struct {
	Name        string
	Metric      suite.Metric
	Steps       int
	FullSteps   int `json:"full_steps"`
	TuningSteps int `json:"tuning_steps"`
	Rows        []row
}

type row struct {
	Label, Optimizer string
	NotApplicable    string `json:"not_applicable"`
	Settings         map[string]string
	Space            []store.Dimension
	Edges            []store.Edge
	Counts           map[store.Status]int
	Metrics          map[suite.Metric]*summary
}

type publishedFigure struct {
	Task, Row string
	Metric    suite.Metric
	Value     float64
	Ours      *summary
}

// summary has nil for an infinite value.
type summary struct {
	Median, Low, High *float64
	N                 int
}

func load(dir string) (*experiments, error) {
	stored := &experiments{}
	for _, name := range published {
		r := &report{Suite: name}
		if err := readJSON(filepath.Join(dir, name+".json"), r); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if r.Ran() && !r.Complete {
			return nil, fmt.Errorf("the stored run of %s was cut short; run it again", name)
		}
		stored.Reports = append(stored.Reports, r)
	}
	return stored, readJSON(filepath.Join(dir, "step-times.json"), &stored.stepTimes)
}

func readJSON(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Report finds a suite's report.
func (e *experiments) Report(name string) *report {
	return e.Reports[slices.Index(published, name)]
}

// Ran reports whether any run of the suite is stored.
func (r *report) Ran() bool { return len(r.Tasks) > 0 }

// CPU names the processors and kernels behind a report.
func (r *report) CPU() string {
	var names []string
	for _, machine := range r.Machines {
		names = append(names, machine.CPU+", "+machine.ISA)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "; ")
}

// CommandLine runs the suite again.
func (r *report) CommandLine() string { return "bench " + strings.Join(r.Command[1:], " ") }

// bounds fills in the ends that JSON leaves out. A median that is infinite stays unknown.
func (s *summary) bounds() (bounded stats.Summary, known bool) {
	if s == nil || s.Median == nil {
		return bounded, false
	}
	low, high := cmp.Or(s.Low, new(math.Inf(-1))), cmp.Or(s.High, new(math.Inf(1)))
	return stats.Summary{Median: *s.Median, Low: *low, High: *high, N: s.N}, true
}

// Spread writes a median and how far its interval reaches.
func (s *summary) Spread(metric suite.Metric) string {
	bounded, known := s.bounds()
	if !known {
		return figure.Absent
	}
	return figure.Spread(metric, bounded)
}
