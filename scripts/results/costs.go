package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/spec"
)

// speedCase names the case of `bench speed` that stands for a row's step. Only sgdm is timed on the large
// tasks, and a CIFAR-100 model as its CIFAR-10 twin. The tiny rate keeps training on random data from diverging.
func speedCase(entry suite.Task, optimizer spec.Spec) string {
	if entry.Only == suite.Full {
		optimizer = spec.Spec{Name: "sgdm"}
	}
	timed := optimizer.With(map[string]string{"lr": "1e-6"})
	for _, slight := range []string{"adam_lr", "schedule"} {
		delete(timed.Settings, slight)
	}
	return "step:" + strings.Replace(entry.Source, "cifar100-", "cifar10-", 1) + ":" + timed.String()
}

// work counts the experiment's training steps, tuning included, by their case of `bench speed`.
func (p plan) work() (map[string]float64, error) {
	s, err := suite.Find(p.suite)
	if err != nil {
		return nil, err
	}
	trials := s.Trials
	if p.shipped {
		trials = 0
	} else if p.full {
		trials = s.FullTrials
	}
	runs := float64(cmp.Or(p.seeds, s.Seeds)) + s.TuningShare*float64(cmp.Or(p.trials, trials))

	work := map[string]float64{}
	for _, entry := range s.Tasks {
		found, err := task.Find(entry.Source)
		if err != nil {
			return nil, err
		}
		steps := cmp.Or(entry.Steps, found.Steps)
		if p.full {
			steps = cmp.Or(entry.FullSteps, max(found.FullSteps, found.Steps, steps))
		}
		for _, row := range p.entrants(s) {
			if p.takesTask(entry) && row.Runs(entry.Name) {
				work[speedCase(entry, row.Parsed)] += runs * float64(cmp.Or(p.steps, steps)) * row.Rerun.Stretch()
			}
		}
	}
	return work, nil
}

// cases lists all that Hours looks up.
func (e *experiments) cases() ([]string, error) {
	wanted := map[string]float64{}
	for _, r := range e.NotRun {
		work, err := r.work()
		if err != nil {
			return nil, err
		}
		maps.Copy(wanted, work)
	}
	return slices.Sorted(maps.Keys(wanted)), nil
}

// Hours estimates the core-hours of an experiment's training steps.
func (e *experiments) Hours(r *experiment) (string, error) {
	work, err := r.work()
	seconds := 0.0
	for _, name := range slices.Sorted(maps.Keys(work)) {
		if e.StepTimes.Seconds[name] == 0 {
			return "", fmt.Errorf("no time is stored for %s; run scripts/experiments step-times", name)
		}
		seconds += work[name] * e.StepTimes.Seconds[name]
	}
	return twoDigits(seconds / 3600), err
}

func twoDigits(x float64) string {
	unit := math.Pow(10, math.Floor(math.Log10(x))-1)
	return fmt.Sprintf("%.6g", unit*math.Round(x/unit))
}
