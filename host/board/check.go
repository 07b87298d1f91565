package board

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/internal/usage"
)

// Check says why the board can't take an entry or a reference: it is malformed, breaks a rule, or is stale.
func (b *Board) Check(e *Entry) error {
	if err := cmp.Or(b.checkRules(e), b.checkNumerics(e)); err != nil {
		return err
	}
	lengths := []float64{1}
	if e.Track == reference {
		lengths = b.lengths()
	}
	for _, workload := range b.Workloads {
		if err := b.checkWorkload(e, workload, lengths); err != nil {
			return fmt.Errorf("on %s, %w", workload.Name, err)
		}
	}
	if len(e.Measurements) != len(lengths)*len(b.Suite.Tasks) {
		return errors.New("its workloads are not those of the whole board")
	}
	return nil
}

func (b *Board) checkRules(e *Entry) error {
	switch budget := b.budget(e.Track); {
	case e.Board != b.Suite.Name || e.BoardVersion != Version:
		return fmt.Errorf("it is for version %d of %s, and this is version %d of %s", e.BoardVersion, usage.Quote(e.Board), Version, usage.Quote(b.Suite.Name))
	case e.Name == "" || e.Optimizer == "" || e.Numerics == "" || len(e.Machines) == 0:
		return errors.New("it lacks its name, optimizer, numerics or machines")
	case e.Track == reference && (e.Name != b.baseline().Label || e.Budget < budget):
		return fmt.Errorf("the reference is %s with a tuning budget of at least %d; found %s with %d", b.baseline().Label, budget, usage.Quote(e.Name), e.Budget)
	case e.Track == reference:
		return nil
	case !slices.Contains(Tracks(), e.Track):
		return usage.Among("track", Tracks(), e.Track)
	case e.Budget != budget:
		return fmt.Errorf("its tuning budget is %d, and that of the track %s is %d", e.Budget, e.Track, budget)
	case e.Track == Tuned && e.TuningSeed != b.Suite.TuningSeed:
		return fmt.Errorf("its tuning seed is %d, and the board's is %d", e.TuningSeed, b.Suite.TuningSeed)
	}
	return nil
}

// checkNumerics can't know whether a third party's optimizer has changed.
func (b *Board) checkNumerics(e *Entry) error {
	if e.HostNumerics != machine.Numerics {
		return fmt.Errorf("it is stale: the host's numerics version is %d, and was %d", machine.Numerics, e.HostNumerics)
	}
	if i := slices.IndexFunc(b.bundled, func(o *plugin.Optimizer) bool { return o.Name == e.Optimizer }); i >= 0 {
		return e.checkOptimizer(b.bundled[i])
	}
	return nil
}

func (e *Entry) checkOptimizer(optimizer *plugin.Optimizer) error {
	if optimizer.Numerics != e.Numerics {
		return fmt.Errorf("it is stale: the numerics version of %s is %s, and was %s", optimizer.Name, optimizer.Numerics, usage.Quote(e.Numerics))
	}
	return nil
}

func (b *Board) checkWorkload(e *Entry, workload *Workload, lengths []float64) error {
	measurements := e.On(workload.Name)
	if !slices.EqualFunc(measurements, lengths, func(m *Measurement, length float64) bool { return m.Length == length }) {
		return fmt.Errorf("it needs one measurement at each of the lengths %v", lengths)
	}
	for _, m := range measurements {
		switch timed := e.Track != reference && m.firstSuccess() >= 0; {
		case m.Definition != workload.definition():
			return errors.New("it is stale: the workload has changed")
		case !slices.Equal(m.Row, b.Own(e, workload.Name).Lines()):
			return errors.New("it is stale: the suite has other settings or ranges for it")
		case m.Steps < 1 || m.Length == 1 && m.Steps != workload.Steps || len(m.Scores) != b.Suite.Seeds:
			return fmt.Errorf("it has %d scores after %d steps, and a run of the workload has %d seeds and %d steps", len(m.Scores), m.Steps, b.Suite.Seeds, workload.Steps)
		case m.TuningNoise < 0 || m.TuningNoise > 1:
			return fmt.Errorf("its tuning noise is %v; that is a share, from 0 to 1", m.TuningNoise)
		case m.StepCost < 0 || timed != (m.StepCost > 0):
			return fmt.Errorf("its step cost is %v; that is above 0 if an entry's trial ended well, and otherwise absent", m.StepCost)
		}
	}
	for i := range b.Suite.Seeds {
		if e.Track == reference && !slices.ContainsFunc(measurements, func(m *Measurement) bool { return m.Scores[i] != nil }) {
			return fmt.Errorf("seed %d failed at every length", i+1)
		}
	}
	return nil
}
