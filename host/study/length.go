package study

import (
	"cmp"
	"math"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// setLengths counts the steps at the table's batch size that hold as many examples as those given at its variant's.
func (t *table) setLengths(options Options) error {
	entry, problem := t.entry, t.problem()
	rows, perEpoch, _ := problem.Batches(FirstSeed).Layout()
	stepsFor := func(steps, epochs int) int {
		if epochs > 0 {
			return epochs * perEpoch
		}
		examples := float64(steps) * float64(min(t.variant.Batch, problem.Train.Len()))
		return max(int(math.Round(examples/float64(rows))), min(steps, 1))
	}
	short, full := stepsFor(entry.Steps, entry.Epochs), stepsFor(entry.FullSteps, 0)
	usual := cmp.Or(short, stepsFor(problem.Task.Steps, 0))
	t.Batch, t.FullSteps = rows, cmp.Or(full, max(stepsFor(problem.Task.FullSteps, 0), usual))
	t.timeBudget = cmp.Or(options.TimeBudget, entry.TimeBudget.Duration)
	t.TimeBudget = t.timeBudget.Seconds()
	given := short
	if options.Full {
		given, usual = full, t.FullSteps
	}
	// A time budget replaces the steps of whatever it overrides, and is capped by those given beside it.
	switch {
	case options.TimeBudget > 0:
		usual = suite.MaxSteps
	case t.timeBudget > 0:
		usual = cmp.Or(given, suite.MaxSteps)
	}
	t.Steps = cmp.Or(stepsFor(options.Steps, options.Epochs), usual)
	return suite.CheckCount("the number of steps", t.Steps, 0, suite.MaxSteps)
}

// final is the length of a final trial.
func (t *table) final() store.Length {
	if t.timeBudget > 0 {
		return store.Length{Seconds: t.TimeBudget}
	}
	return store.Length{Steps: t.Steps}
}

// limits gives a trial's steps and time budget. One that has a share of the time has that share of any cap.
func (t *table) limits(length store.Length) (steps int, budget time.Duration) {
	if length.Seconds == 0 {
		return length.Steps, 0
	}
	share := length.Seconds / t.TimeBudget
	if steps = t.Steps; steps < suite.MaxSteps {
		steps = int(min(math.Ceil(share*float64(steps)), suite.MaxSteps))
	}
	return steps, max(time.Duration(math.Round(share*float64(t.timeBudget))), 1)
}
