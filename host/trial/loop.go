package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/machine/journal"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/trial/watch"
	"github.com/optzoo/optzoo/internal/finite"
)

const (
	// A grant lasts about grantTime, so that progress shows and checkpoints come
	// when due. Until a step has been timed, it is firstGrant steps long.
	grantTime  = time.Second
	firstGrant = 8
)

// run is a trial under way.
type run struct {
	*Trial
	state
	budget
	// trainedOn gives the batches, and init the first weights. They are the trial's own, except in a probe.
	trainedOn *task.Problem
	init      func(params, buffers []float32) error
	session   *plugin.Session
	watcher   *watch.Watcher
	saved     time.Time // of the last checkpoint, or of the start
}

// state is the trial's own part of a checkpoint.
type state struct {
	Result *store.Result `json:"result"`
	// Latest holds the last value of each curve, until the next evaluation takes it.
	Latest map[string]float64 `json:"latest"`
}

// start begins a session for so many steps, in place of one that failed to restore or had another total.
func (r *run) start(ctx context.Context, total int) (err error) {
	_ = r.closeSession()
	r.told = total
	r.session, err = plugin.Start(ctx, r.Optimizer, plugin.Config{
		Problem: r.trainedOn, Engine: r.Engine.Open, Threads: r.Threads, Settings: r.Settings,
		Seed: r.Seed, Steps: total, Patience: r.Patience, MemoryLimit: r.MemoryLimit, Spares: r.Spares, Init: r.init,
	})
	return err
}

// train takes the trial's steps, and scores them along the way and at the end.
func (r *run) train(ctx context.Context) error {
	if err := r.startOrResume(ctx); err != nil {
		return err
	}
	if err := r.pilot(ctx); err != nil {
		return err
	}
	r.saved = time.Now()
	r.watcher = &watch.Watcher{Open: r.Engine.Open, Problem: r.trainedOn, Threads: r.Threads, MemoryLimit: r.MemoryLimit}
	defer func() { _ = r.watcher.Close() }() // its measurements are complete

	for point := len(r.Result.History.Steps); point <= r.points(); point++ {
		if err := r.stepTo(ctx, point); err != nil {
			return err
		}
		if err := r.recordPoint(ctx); err != nil {
			return err
		}
		if err := r.watchPoint(ctx); err != nil {
			return err
		}
		if r.Recorded != nil {
			r.Recorded(r.Result)
		}
	}
	r.noteDrift()
	if err := checkRise(r.Result); err != nil {
		return err
	}
	return r.finish(ctx)
}

// stepTo grants the steps before a point of the history.
func (r *run) stepTo(ctx context.Context, point int) (err error) {
	for target := r.stepAt(point); r.Result.Steps < target; {
		steps := min(r.grantSize(), target-r.Result.Steps)
		if r.TimeBudget > 0 {
			if steps, err = r.fitToBudget(ctx, point, steps); steps == 0 {
				return err
			}
		}
		r.checkpointIfDue(ctx)
		grant := r.grant
		// Under a time budget, any grant may turn out to be the last before the point.
		if r.watching() && (r.Result.Steps+steps == target || r.TimeBudget > 0) {
			grant = r.grantWatched
		}
		if err := grant(ctx, steps); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) closeSession() error {
	session := r.session
	if session == nil {
		return nil
	}
	r.session = nil
	return session.Close()
}

// stepAt spreads the points evenly from step 0 to the last.
func (r *run) stepAt(point int) int {
	if point == 0 {
		return 0
	}
	return int(int64(point) * int64(r.Steps) / int64(r.points()))
}

// grantSize depends on timings, which is harmless: where grants end changes no bits.
func (r *run) grantSize() int {
	perStep := r.Result.TimePerStep()
	if perStep == 0 {
		return firstGrant
	}
	perStep += r.Result.DataSeconds / float64(r.Result.Steps)
	length := grantTime
	if r.checkpoints() {
		length = min(length, r.CheckpointEvery)
	}
	return 1 + int(min(length.Seconds()/perStep, suite.MaxSteps))
}

// grant lets the optimizer take some steps, within what is left of the time limit.
func (r *run) grant(ctx context.Context, steps int) error {
	if r.TimeLimit > 0 {
		spent := time.Duration(r.Result.Seconds * float64(time.Second))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.TimeLimit-spent)
		defer cancel()
	}
	progress, err := r.take(ctx, steps)
	r.account(progress)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return &ending{store.Timeout, fmt.Sprintf("it reached the time limit of %v", r.TimeLimit)}
	case err != nil:
		return err
	case progress.Diverged:
		return r.diverged(progress.MeanLoss)
	}
	if r.Progress != nil {
		r.Progress(r.Result.Steps, progress.MeanLoss)
	}
	return nil
}

func (r *run) take(ctx context.Context, steps int) (journal.Progress, error) {
	from := r.session.Machine().Step()
	progress, err := r.session.Run(ctx, steps)
	if r.clock != nil {
		progress.Elapsed = r.clock(from, from+progress.Steps)
	}
	return progress, err
}

// diverged tells a NaN or an infinity, which may be a fault of the optimizer's, from steps that were only too long.
func (r *run) diverged(loss float64) error {
	was := "a million times the first"
	if !finite.Is(loss) {
		was = fmt.Sprint(loss)
	}
	return &ending{store.Diverged, fmt.Sprintf("by step %d the loss was %s", r.Result.Steps, was)}
}

func (r *run) account(progress journal.Progress) {
	result := r.Result
	result.Steps += progress.Steps
	result.Seconds += progress.Elapsed.Seconds()
	result.DataSeconds += progress.Loading.Seconds()
	result.Gradients += progress.Gradients

	kept, scratch := r.session.Machine().Memory()
	result.Memory.Kept = max(result.Memory.Kept, kept)
	result.Memory.Scratch = max(result.Memory.Scratch, scratch)

	for name, value := range progress.Curves {
		if r.Latest == nil {
			r.Latest = map[string]float64{}
		}
		r.Latest[name] = value
		if !finite.Is(value) {
			delete(r.Latest, name)
		}
	}
	for _, warning := range progress.Warnings {
		if len(result.Warnings) < journal.MaxWarnings && !slices.Contains(result.Warnings, warning) {
			result.Warnings = append(result.Warnings, warning)
		}
	}
}
