package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/schema"
	"github.com/optzoo/optzoo/host/store"
)

// experiments is all that is planned and stored.
type experiments struct {
	// Run has those with a stored report.
	Run, NotRun []*experiment
	StepTimes   struct {
		Machine store.Machine
		Seconds map[string]float64 // by case of `bench speed`
	}
}

// experiment is a plan and its stored report, which has no tasks if it was not run.
type experiment struct {
	plan
	Report schema.Report
}

func load(dir string) (*experiments, error) {
	stored := &experiments{}
	for _, p := range plans {
		e := &experiment{plan: p}
		if err := readJSON(filepath.Join(dir, p.Name+".json"), &e.Report); err != nil {
			return nil, err
		}
		if len(e.Report.Tasks) == 0 {
			stored.NotRun = append(stored.NotRun, e)
			continue
		}
		if err := e.check(); err != nil {
			return nil, fmt.Errorf("the stored run of %s %w; run scripts/experiments %[1]s", p.Name, err)
		}
		stored.Run = append(stored.Run, e)
	}
	return stored, readJSON(filepath.Join(dir, "step-times.json"), &stored.StepTimes)
}

var cleanCommit = regexp.MustCompile(`commit [0-9a-f]+$`)

// check refuses a report that a reader could not make again.
func (e *experiment) check() error {
	// --offline changes no result.
	switch ran := strings.ReplaceAll(strings.Join(e.Report.Command, " "), " --offline", ""); {
	case !e.Report.Complete:
		return errors.New("was cut short")
	case ran != e.Command():
		return fmt.Errorf("is of another command, %q", ran)
	}
	for _, machine := range e.Report.Machines {
		if !cleanCommit.MatchString(machine.Bench) {
			return fmt.Errorf("has trials of no clean commit, but of %q", machine.Bench)
		}
	}
	return nil
}

// readJSON leaves value as it is if nothing is stored yet.
func readJSON(path string, value any) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Named finds an experiment that was run, or gives nil.
func (e *experiments) Named(name string) *experiment {
	for _, found := range e.Run {
		if found.Name == name {
			return found
		}
	}
	return nil
}

// HasSection reports whether results.md.tmpl words the experiment itself. Any other gets a plain table of verdicts.
func (e *experiment) HasSection() bool {
	page, _ := templates.ReadFile("results.md.tmpl") // it is embedded
	return strings.Contains(string(page), `.Named "`+e.Name+`"`)
}

// Origin names the commits, processors and kernels behind the report.
func (e *experiment) Origin() string {
	var names []string
	for _, machine := range e.Report.Machines {
		names = append(names, fmt.Sprintf("%s on %s (%s)", machine.Bench, machine.CPU, machine.ISA))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "; ")
}
