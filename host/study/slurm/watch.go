package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
)

const (
	// Looks at the queue begin often and grow rare, to spare the controller.
	firstPause = 250 * time.Millisecond
	lastPause  = 30 * time.Second
	// fileDelay is how long a shared file system may take to show one node's file to another.
	fileDelay = 90 * time.Second
	// outage is how long the controller may fail to answer.
	outage = 15 * time.Minute
)

// watch follows tasks until each has an outcome.
type watch struct {
	config config
	folder store.Folder
	done   func(*study.Job, study.Outcome)
	warn   func(error)

	arrays []*array
	tasks  []*watched
}

type watched struct {
	job   *study.Job
	array *array
	index int
	// seen is when the task was last known to be in the queue, and ended when it was first known not to be.
	seen, ended time.Time
}

func (w *watch) add(job *study.Job, a *array, index int) {
	if !slices.Contains(w.arrays, a) {
		w.arrays = append(w.arrays, a)
	}
	w.tasks = append(w.tasks, &watched{job: job, array: a, index: index, seen: time.Now()})
}

func (w *watch) wait(ctx context.Context) error {
	answered := time.Now()
	for pause := firstPause; len(w.tasks) > 0; pause = min(pause+pause/10, lastPause) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		// The queue is read before the receipts, so that a task that ends between the two is not taken for lost.
		states, err := readQueue(ctx, w.arrays)
		if err != nil {
			if ctx.Err() != nil || time.Since(answered) > outage {
				return err
			}
			w.warn(err)
			continue
		}
		answered = time.Now()
		w.tasks = slices.DeleteFunc(w.tasks, func(task *watched) bool {
			outcome, over := w.outcome(task, states)
			if over {
				w.done(task.job, outcome)
			}
			return over
		})
	}
	return nil
}

// outcome gives what came of a task, once that is known. A task that left the queue with no result is lost.
func (w *watch) outcome(task *watched, states queue) (outcome study.Outcome, over bool) {
	outcome, err := w.collect(task)
	if err == nil {
		return outcome, true
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return w.lose(task, err.Error()), true
	}
	state, alive := states.state(place{task.array.name, task.index})
	if alive {
		task.seen, task.ended = time.Now(), time.Time{} // it may have been requeued
		return outcome, false
	}
	task.ended = cmp.Or(task.ended, time.Now())
	if state == "" && task.ended.Sub(task.seen) < w.config.memory {
		state = "CANCELLED before it started" // only then is it forgotten at once
	}
	if (state == completed || state == "") && time.Since(task.ended) < fileDelay {
		return outcome, false
	}
	return w.lose(task, fmt.Sprintf("task %d of Slurm job %s was lost: it left the queue with no result (%s)",
		task.index, task.array.name, cmp.Or(state, "state unknown"))), true
}

// lose stores a crash for a task, unless it was stopped between its result and its receipt.
func (w *watch) lose(task *watched, cause string) study.Outcome {
	if result := task.job.Stored(w.folder, w.warn); result != nil {
		return study.Outcome{Result: result}
	}
	return task.job.Fail(w.folder, cause, task.array.endOfLog(task.index))
}

func (w *watch) collect(task *watched) (study.Outcome, error) {
	var done receipt
	if err := readJSON(task.array.receiptPath(task.index), &done); err != nil {
		return study.Outcome{}, err
	}
	if done.NotApplicable != "" {
		return study.Outcome{NotApplicable: done.NotApplicable}, nil
	}
	result, err := w.folder.ReadResult(done.ID)
	return study.Outcome{Result: result}, err
}
