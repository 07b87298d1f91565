// Package trial trains one model with one optimizer from one seed. It owns the
// loop: it grants steps, evaluates between grants and so off the clock, keeps
// checkpoints, and turns whatever happens into a result.
package trial

import (
	"context"
	"errors"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
)

// Trial describes one training run.
type Trial struct {
	Problem   *task.Problem
	Optimizer *plugin.Optimizer
	Engine    engine.Provider
	Plan
	Limits
	Sharing
	// Probe is set for a trial that pictures a step, in place of training from scratch.
	Probe *Probe

	// RoughHistory scores only small samples along the way, for a trial that is not stored.
	RoughHistory bool
	// RoughTrainScore lets a short run score only a sample of the training set at its end. It is not in
	// the key, and so is only for a trial that is shown once, with its result's TrainSample.
	RoughTrainScore bool
	// Skipped, unless nil, makes the trial a rehearsal, whose scores are worthless. It scores only
	// the first batches of each sample, and tells how long the rest would have taken.
	Skipped func(time.Duration)

	// Folder keeps the checkpoints. When it is empty, there are none.
	Folder store.Folder
	// Init replaces the first weights, and Save is given the last of a trial that ends well.
	Init, Save func(params, buffers []float32) error
	// Trained is lent the model and the last weights of a trial that ends well.
	Trained func(engine.Predictor, engine.Weights) error
	// Progress hears of each grant, and Warn of each fault that the trial survives.
	Progress func(step int, meanLoss float64)
	Warn     func(error)
	// Recorded sees the unfinished result after each point of its history, and must not keep it.
	Recorded func(*store.Result)

	// clock, in tests, stands in for the time that some steps took.
	clock func(from, to int) time.Duration
}

// Plan holds the choices that determine a trial's result.
type Plan struct {
	// Settings are resolved: complete, and in canonical text.
	Settings map[string]string `json:"settings"`
	Seed     uint64            `json:"seed"`
	Steps    int               `json:"steps"`
	Points   int               `json:"points"`
	Tracked  metric.Split      `json:"tracked"`
	Phase    store.Phase       `json:"phase"`
	Threads  int               `json:"threads"`
	// TimeBudget, unless it is 0, ends the trial well when its clock is spent. Steps is then only a cap.
	TimeBudget time.Duration `json:"time_budget,omitempty"`
	// Watch measures gradients, updates and sharpness at each point.
	Watch bool `json:"watch,omitempty"`
}

// Limits holds the lengths of time that bound a trial. Zero means none, or for Patience the default.
type Limits struct {
	// TimeLimit bounds the optimizer's clock, even inside a step.
	TimeLimit time.Duration `json:"time_limit"`
	// Patience is the silence after which a plugin counts as hung.
	Patience        time.Duration `json:"patience"`
	CheckpointEvery time.Duration `json:"checkpoint_every"`
}

// Sharing says how a trial shares its machine with others.
type Sharing struct {
	// Contended marks its timings.
	Contended bool
	// MemoryLimit is its share in bytes, or 0 for all that the process may use.
	MemoryLimit int64
	// Spares, unless nil, passes plugins' processes from one trial to the next.
	Spares *plugin.Spares
}

// Key gathers all that determines the trial's result on this machine.
func (t *Trial) Key() store.Key {
	return store.Key{
		Problem:           t.Problem.Fingerprint,
		Optimizer:         t.Optimizer.Name,
		Settings:          t.Settings,
		Seed:              t.Seed,
		Steps:             t.Steps,
		TimeBudget:        t.TimeBudget.Seconds(),
		Points:            t.points(),
		Tracked:           t.Tracked,
		Phase:             t.Phase,
		Probe:             t.Probe.describe(),
		Threads:           t.Threads,
		Watch:             t.Watch,
		HostNumerics:      machine.Numerics,
		OptimizerNumerics: t.Optimizer.Numerics,
		Engine:            t.Engine.Describe().Key,
		CPU:               t.machine().Type(),
	}
}

func (t *Trial) machine() store.Machine {
	m, provider := ThisMachine(), t.Engine.Describe()
	m.Engine, m.GPU = provider.Key, provider.GPU
	return m
}

func (p Plan) points() int { return min(p.Points, p.Steps) }

// Settles reports whether a stored result makes it needless to run under these limits.
// A crash never does, and a timeout doesn't once the trial is given longer. Nor does an ok that its own history belies,
// or one whose watching failed.
func (l Limits) Settles(result *store.Result) bool {
	switch result.Status {
	case store.OK:
		return checkRise(result) == nil && !watchFailed(result)
	case store.Crashed:
		return false
	case store.Timeout:
		return l.TimeLimit > 0 && l.TimeLimit.Seconds() <= result.TimeLimit
	default:
		return true
	}
}

// Run trains, from the trial's checkpoint if it has one. Divergence, a timeout and
// the crash of a plugin or an engine are results. The error is ctx's, a *plugin.NotApplicable,
// a usage error from a task's own code, or the host's own.
func (t *Trial) Run(ctx context.Context) (*store.Result, error) {
	r := &run{Trial: t, state: state{Result: t.Blank()}, trainedOn: t.Problem, init: t.Init}
	err := r.probeOrTrain(ctx)
	if unclean := r.closeSession(); unclean != nil && err == nil {
		r.Result.Warnings = append(r.Result.Warnings, "after its last step: "+unclean.Error())
	}
	return r.conclude(ctx, err)
}

func (r *run) probeOrTrain(ctx context.Context) (err error) {
	defer engine.Catch(&err)
	if r.Probe != nil {
		return r.probe(ctx)
	}
	return r.train(ctx)
}

// Blank is the result of the trial before its first step.
func (t *Trial) Blank() *store.Result {
	result := &store.Result{
		Key:       t.Key(),
		Status:    store.OK,
		Context:   t.Problem.Layout().Context,
		Memory:    store.Memory{Uncounted: t.Optimizer.ExternalState},
		Machine:   t.machine(),
		Contended: t.Contended,
	}
	if t.Watch {
		result.Watch = new(store.Watch)
	}
	return result
}

// ending is an error that ends a trial early, with a result.
type ending struct {
	status store.Status
	cause  string
}

func (e *ending) Error() string { return e.cause }

// conclude turns the way that training ended into a status.
func (r *run) conclude(ctx context.Context, err error) (*store.Result, error) {
	result := r.Result
	if err != nil && ctx.Err() != nil {
		// Ctrl-C reaches the plugin too, and its death is then no crash.
		return nil, ctx.Err()
	}
	if early, ok := errors.AsType[*ending](err); ok {
		result.Status, result.Cause = early.status, early.cause
	} else if crash, ok := errors.AsType[*plugin.Crash](err); ok {
		result.Status, result.Cause, result.Stderr = store.Crashed, crash.Cause.Error(), crash.Stderr
	} else if lost, ok := errors.AsType[*engine.Failure](err); ok {
		result.Status, result.Cause, result.Stderr = store.Crashed, lost.Cause, lost.Stderr
	} else if err != nil {
		return nil, err
	}
	if result.Status != store.OK {
		result.Final, result.Weights = nil, ""
	}
	result.TimeLimit = r.TimeLimit.Seconds()
	result.Finished = time.Now().UTC().Truncate(time.Second)
	return result, nil
}

func (t *Trial) warn(err error) {
	if t.Warn != nil {
		t.Warn(err)
	}
}
