package study

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/probe"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/usage"
)

// Job is one trial of a study. As JSON it can be sent to another machine, where Load makes it ready to run.
type Job struct {
	// Work is the trial's Key.Work.
	Work string `json:"work"`
	// Task and Row are the suite's names for them.
	Task      string         `json:"task"`
	Row       string         `json:"row"`
	Variant   Variant        `json:"variant"`
	Optimizer string         `json:"optimizer"`
	Probe     *probe.Spec    `json:"probe,omitempty"`
	Engine    engine.Choice  `json:"engine"`
	Likeness  *task.Likeness `json:"likeness,omitempty"`
	Plan      trial.Plan     `json:"plan"`
	Limits    trial.Limits   `json:"limits"`

	trial trial.Trial
	// progress, unless nil, hears of each of the trial's grants.
	progress func(step int, meanLoss float64)
	// seconds is a guess at its time, and mayWait says that a larger share of the memory can be had later.
	seconds float64
	mayWait bool
}

// untimed reports whether nothing hangs on the job's clock, and it needs no GPU to itself.
func (j *Job) untimed() bool {
	return j.Plan.Phase == store.Tuning && j.Plan.TimeBudget == 0 && j.Limits.TimeLimit == 0 && j.Engine.Device == "cpu"
}

// Variant is a task as a suite alters it.
type Variant struct {
	// Source is a built-in task's name, or the absolute path of a task file.
	Source    string         `json:"source"`
	Overrides task.Overrides `json:"overrides"`
}

func (v Variant) find() (*task.Task, error) {
	found, err := task.Find(v.Source)
	if err != nil {
		return nil, err
	}
	return found.With(v.Overrides)
}

// Outcome is what came of a job: a result, or the reason why its optimizer doesn't apply.
type Outcome struct {
	Result        *store.Result
	NotApplicable string
	// Unsaved is why the result is not in the folder.
	Unsaved error
	// Mistake is an error in the task's own code, which the result has as a crash.
	Mistake error

	outOfMemory bool // it was not run, for want of memory
	// overhead is the seconds that it spent off the clock, if it ran in this process.
	overhead float64
}

// String names the job in messages.
func (j *Job) String() string {
	if j.Plan.Phase == store.Tuning {
		return fmt.Sprintf("%s, %s, tuning trial %s", j.Task, j.Row, j.Work)
	}
	return fmt.Sprintf("%s, %s, seed %d", j.Task, j.Row, j.Plan.Seed)
}

// Load starts the job's engine, finds its task and optimizer on this machine, and makes sure that they are those it was planned with.
func (j *Job) Load(ctx context.Context, catalog *plugin.Catalog, source data.Source, start engine.Starter) error {
	found, err := j.Variant.find()
	if err != nil {
		return err
	}
	provider, err := start(ctx, j.Engine)
	if err != nil {
		return err
	}
	j.trial = trial.Trial{Engine: provider, Plan: j.Plan, Limits: j.Limits}
	if j.trial.Problem, err = provider.Load(ctx, found, source); err != nil {
		return err
	}
	j.trial.Problem = j.trial.Problem.As(j.Likeness)
	if j.trial.Optimizer, err = catalog.Find(ctx, j.Optimizer); err != nil {
		return err
	}
	if j.Probe != nil {
		if j.trial.Probe, err = trial.NewProbe(ctx, *j.Probe, j.trial.Problem, catalog); err != nil {
			return err
		}
	}
	if j.trial.Key().Work() != j.Work {
		return fmt.Errorf("%v: the task, its data, the plugin, PyTorch or bench itself has changed since the job was submitted", j)
	}
	return nil
}

// Unload ends the engine that Load started, if it did.
func (j *Job) Unload() {
	if j.trial.Engine != nil {
		j.trial.Engine.Close()
	}
}

// Run runs the trial and stores its result. The only error is ctx's: any other costs this trial alone.
func (j *Job) Run(ctx context.Context, folder store.Folder, sharing trial.Sharing, warn func(error)) (Outcome, error) {
	j.trial.Folder, j.trial.Sharing, j.trial.Warn = folder, sharing, warn
	tracker := folder.Track(j.Work, j.Task, j.Row)
	defer tracker.Close()
	j.trial.Recorded = tracker.Recorded
	j.trial.Progress = func(step int, meanLoss float64) {
		tracker.Progress(step, meanLoss)
		if j.progress != nil {
			j.progress(step, meanLoss)
		}
	}
	began := time.Now()
	result, err := j.trial.Run(ctx)
	if unfit, ok := errors.AsType[*plugin.NotApplicable](err); ok {
		return Outcome{NotApplicable: unfit.Reason}, nil
	}
	switch _, short := errors.AsType[*engine.Shortage](err); {
	case err == nil:
		outcome := j.keep(folder, result)
		outcome.overhead = max(time.Since(began).Seconds()-result.Seconds, 0)
		return outcome, nil
	case ctx.Err() != nil:
		return Outcome{}, ctx.Err()
	case short && j.mayWait:
		return Outcome{outOfMemory: true}, nil
	case usage.Is(err) && j.trial.Problem.Module != nil:
		cause, traceback, _ := strings.Cut(err.Error(), "\n")
		outcome := j.Fail(folder, cause, traceback)
		outcome.Mistake = err
		return outcome, nil
	default:
		return j.Fail(folder, err.Error(), ""), nil
	}
}

// Fail stores a crash for a job that could give no result of its own, so that it stays in the tables.
func (j *Job) Fail(folder store.Folder, cause, stderr string) Outcome {
	result := j.trial.Blank()
	result.Status, result.Cause, result.Stderr = store.Crashed, cause, stderr
	result.Finished = time.Now().UTC().Truncate(time.Second)
	return j.keep(folder, result)
}

// keep stores a result. The checkpoint stays for as long as the trial may be run again.
func (j *Job) keep(folder store.Folder, result *store.Result) Outcome {
	result.Task, result.Row = j.Task, j.Row
	err := folder.WriteResult(result)
	if err == nil && (result.Status == store.OK || result.Status == store.Diverged) {
		folder.RemoveCheckpoint(result.Key.ID())
	}
	return Outcome{Result: result, Unsaved: err}
}
