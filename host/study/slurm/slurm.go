// Package slurm runs a study's trials as Slurm job arrays, over a result folder that all nodes share.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/internal/interrupt"
)

const (
	// Looks at the queue begin often and grow rare, to spare the controller.
	firstPause = 250 * time.Millisecond
	lastPause  = 30 * time.Second
	// outage is how long the controller may fail to answer.
	outage = 15 * time.Minute
)

// Executor is a study.Executor.
type Executor struct {
	Site
	// Bench is the path of this program on the nodes.
	Bench string
	// Partition, Time, Clusters and Flags go to sbatch as they are.
	Partition, Time, Clusters string
	Flags                     []string
	Threads                   int
	// ArraySize is the most tasks of an array, and Throttle the most of them that run at once. 0 sets no limit.
	ArraySize, Throttle int
	// Note hears of jobs as they are submitted, attached to, kept waiting and cancelled, and Warn of faults that pass.
	Note func(string)
	Warn func(error)

	// These last from one call of Execute to the next.
	config config
	// own names the arrays that this run has submitted, whose logs it keeps.
	own []string
	// causes are those of waiting that Note has heard.
	causes []string
}

// round is one call of Execute.
type round struct {
	*Executor
	done func(*study.Job, study.Outcome)
	// unqueued holds the jobs that have no task yet, and tasks those that have no outcome yet.
	unqueued []*study.Job
	tasks    []*watched
	// maybeQueued is an array that sbatch failed on, and yet may have queued.
	maybeQueued *array
	refused     refusal
}

// Execute implements study.Executor. It attaches to the jobs that an earlier run left in
// the queue, submits the rest as there is room, and cancels them all if ctx ends.
func (e *Executor) Execute(ctx context.Context, jobs []*study.Job, done func(*study.Job, study.Outcome)) error {
	defer interrupt.Hold()()
	r := &round{Executor: e, done: done, unqueued: slices.Clone(jobs)}
	err := r.run(ctx)
	if ctx.Err() != nil {
		r.cancel(ctx, allTasks, r.arrays()...)
		return ctx.Err()
	}
	if _, ok := errors.AsType[permanentError](err); ok {
		r.cancel(ctx, waitingTasks, r.arrays()...) // those that run may yet finish
	} else if err != nil && len(r.tasks) > 0 {
		return fmt.Errorf("%w\n%d trials stay in the queue; the same command attaches to them", err, len(r.tasks))
	}
	return err
}

// permanentError is a fault in how the tasks were submitted, which no waiting mends.
type permanentError struct{ error }

func (r *round) run(ctx context.Context) (err error) {
	if r.config == (config{}) {
		if r.config, err = readConfig(ctx, r.clusters()); err != nil {
			return err
		}
	}
	if err := r.attach(ctx); err != nil {
		return err
	}
	if err := r.feed(ctx); err != nil {
		return err
	}
	answered := time.Now()
	for pause := firstPause; len(r.tasks)+len(r.unqueued) > 0; pause = min(pause+pause/10, lastPause) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		// The queue is read before the receipts, so that a task that ends between the two is not taken for lost.
		records, err := readQueue(ctx, r.arrays())
		if err != nil {
			if ctx.Err() != nil || time.Since(answered) > outage {
				return err
			}
			r.Warn(err)
			continue
		}
		answered = time.Now()
		r.settle(records)
		if err := r.diagnose(records); err != nil {
			return permanentError{err}
		}
		if err := r.feed(ctx); err != nil {
			return err
		}
	}
	return nil
}

// arrays lists those that may have a task of this round in the queue.
func (r *round) arrays() []*array {
	var arrays []*array
	for _, task := range r.tasks {
		arrays = append(arrays, task.array)
	}
	if r.maybeQueued != nil {
		arrays = append(arrays, r.maybeQueued)
	}
	return slices.Compact(arrays) // an array's tasks are added together
}

// noteWait tells of a cause of waiting, the first time that the run meets it.
func (e *Executor) noteWait(cause, message string) {
	if !slices.Contains(e.causes, cause) {
		e.causes = append(e.causes, cause)
		e.Note(message)
	}
}
