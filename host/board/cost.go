package board

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/host/trial"
)

const (
	// A timing covers the first fifth of a run, and enough steps for periodic work that a plugin doesn't declare.
	timedShare      = 0.2
	leastTimedSteps = 100
	// The two sides take so many turns, so that a change in the machine's speed falls on both.
	turns = 10
)

// Stopwatch measures the cost of steps apart from the trials, which then need no quiet machine.
type Stopwatch struct {
	Catalog *plugin.Catalog
	Engines engine.Chooser
	Data    data.Source
	Spares  *plugin.Spares
}

// Time measures the entry's step cost on each workload, on one thread.
func (b *Board) Time(ctx context.Context, e *Entry, watch Stopwatch) error {
	for _, workload := range b.Workloads {
		m := e.On(workload.Name)[0]
		if m.firstSuccess() < 0 {
			continue
		}
		cost, err := b.stepCost(ctx, e, workload, watch)
		if err != nil {
			return fmt.Errorf("timing %s on %s: %w", e.Name, workload.Name, err)
		}
		m.StepCost = cost
	}
	e.TimedOn = trial.ThisMachine()
	return nil
}

// stepCost runs the start of a final trial again, in turns with the baseline at its fixed settings.
func (b *Board) stepCost(ctx context.Context, e *Entry, workload *Workload, watch Stopwatch) (float64, error) {
	m := e.On(workload.Name)[0]
	optimizer, err := watch.Catalog.Find(ctx, e.Optimizer)
	if err != nil {
		return 0, err
	}
	if err := e.checkOptimizer(optimizer); err != nil {
		return 0, err
	}
	baseline, err := watch.Catalog.Find(ctx, b.baseline().Parsed.Name)
	if err != nil {
		return 0, err
	}
	provider, err := watch.Engines(ctx, workload.Variant)
	if err != nil {
		return 0, err
	}
	config := plugin.Config{Engine: provider.Open, Threads: 1, Seed: study.FirstSeed + uint64(m.firstSuccess()), Steps: m.Steps, Spares: watch.Spares}
	if config.Problem, err = provider.Load(ctx, workload.Variant, watch.Data); err != nil {
		return 0, err
	}

	own, err := start(ctx, optimizer, m.Settings, config)
	if err != nil {
		return 0, err
	}
	defer func() { _ = own.Close() }()
	shared, _ := workload.recipe.For(baseline.Keys())
	base, err := start(ctx, baseline, recipe.Merge(shared, workload.Own(b.baseline())).Fixed, config)
	if err != nil {
		return 0, err
	}
	defer func() { _ = base.Close() }()
	return timeRatio(ctx, own, base, timedSteps(m.Steps, optimizer.RefreshCycle(m.Settings)))
}

func start(ctx context.Context, optimizer *plugin.Optimizer, settings map[string]string, config plugin.Config) (_ *plugin.Session, err error) {
	if config.Settings, err = optimizer.Resolve(settings); err != nil {
		return nil, err
	}
	return plugin.Start(ctx, optimizer, config)
}

// timedSteps is a whole number of cycles, unless the run is too short for that. The run's first step is not among them.
func timedSteps(runSteps, cycle int) int {
	least := max(int(timedShare*float64(runSteps)), leastTimedSteps)
	return min((least+cycle-1)/cycle*cycle, runSteps-1)
}

// timeRatio divides whole times, since a median of turns would leave out occasional work.
func timeRatio(ctx context.Context, own, base *plugin.Session, steps int) (_ float64, err error) {
	defer engine.Catch(&err)
	var spent [2]time.Duration
	take := func(steps int) error {
		for side, session := range []*plugin.Session{own, base} {
			progress, err := session.Run(ctx, steps)
			if err != nil {
				return err
			}
			if progress.Diverged {
				return errors.New("training diverged")
			}
			spent[side] += progress.Elapsed
		}
		return nil
	}
	if err := take(1); err != nil { // the first step pays for touching the memory
		return 0, err
	}
	clear(spent[:])
	for each := (steps + turns - 1) / turns; steps > 0; steps -= each {
		if err := take(min(each, steps)); err != nil {
			return 0, err
		}
	}
	return float64(spent[0]) / float64(spent[1]), nil
}
