package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/optzoo/optzoo/host/study"
)

const (
	// fileDelay is how long a shared file system may take to show one node's file to another.
	fileDelay = 90 * time.Second
	// firstLook is how long the scheduler may put off a new job.
	firstLook = 5 * time.Second
)

// watched is a task that is followed until it has an outcome.
type watched struct {
	job   *study.Job
	array *array
	index int
	// seen is when the task was last known to be in the queue, and ended when it was first known not to be.
	seen, ended time.Time
	// reason is Slurm's for the task's state, which it has given since then.
	reason string
	since  time.Time
}

func (r *round) watch(job *study.Job, a *array, index int) {
	r.tasks = append(r.tasks, &watched{job: job, array: a, index: index, seen: time.Now()})
}

// settle reports the tasks that have an outcome, and watches them no more.
func (r *round) settle(records queue) {
	r.tasks = slices.DeleteFunc(r.tasks, func(task *watched) bool {
		outcome, over := r.outcome(task, records.find(task.array, task.index))
		if over {
			r.done(task.job, outcome)
		}
		return over
	})
}

// diagnose tells why tasks wait. It returns an error if one can never start, or its node lacks a path.
func (r *round) diagnose(records queue) error {
	waiting := map[string]int{}
	for _, task := range r.tasks {
		now := records.find(task.array, task.index)
		if now.reason != task.reason {
			task.reason, task.since = now.reason, time.Now()
		}
		if now.reason == "PartitionConfig" && time.Since(task.since) < 2*r.config.cycle+firstLook {
			continue // until the scheduler has looked at it, a job has this reason even for a partition that is only down
		}
		if obstacle := now.obstacle(); obstacle != "" {
			return fmt.Errorf("the trials of Slurm job %s can never start (%s)", task.array.name, obstacle)
		}
		if err := r.missingPath(now); err != nil {
			return err
		}
		if now.state == pending && now.reason != "None" {
			waiting[now.reason]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		r.noteWait(reason, fmt.Sprintf("%d trials wait in the queue: %s", waiting[reason], reason))
	}
	return nil
}

// outcome gives what came of a task, once that is known. A task that left the queue with no result is lost.
func (r *round) outcome(task *watched, now record) (outcome study.Outcome, over bool) {
	outcome, err := r.collect(task)
	if err == nil {
		return outcome, true
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return r.lose(task, err.Error()), true
	}
	if r.missingPath(now) != nil {
		return outcome, false // that is no crash of the trial's, and ends the round
	}
	if now.alive() {
		task.seen, task.ended = time.Now(), time.Time{} // it may have been requeued
		return outcome, false
	}
	task.ended = cmp.Or(task.ended, time.Now())
	state := now.state
	if state == "" && task.ended.Sub(task.seen) < r.config.memory {
		state = "CANCELLED before it started" // only then is it forgotten at once
	}
	if (state == completed || state == "") && time.Since(task.ended) < fileDelay {
		return outcome, false
	}
	if state == "FAILED" {
		state += " on " + now.node + ", " + now.reason
	}
	return r.lose(task, fmt.Sprintf("task %d of Slurm job %s was lost: it left the queue with no result (%s)",
		task.index, task.array.name, cmp.Or(state, "state unknown"))), true
}

// lose stores a crash for a task, unless it was stopped between its result and its receipt.
func (r *round) lose(task *watched, cause string) study.Outcome {
	if result := task.job.Stored(r.Folder, r.Warn); result != nil {
		return study.Outcome{Result: result}
	}
	log := task.array.endOfLog(task.index)
	if _, said, found := strings.Cut("\n"+log, "\nbench: "); found {
		first, _, _ := strings.Cut(said, "\n")
		cause += ": " + first
	}
	return task.job.Fail(r.Folder, cause, log)
}

func (r *round) collect(task *watched) (study.Outcome, error) {
	var done receipt
	if err := readJSON(task.array.receiptPath(task.index), &done); err != nil {
		return study.Outcome{}, err
	}
	if done.NotApplicable != "" {
		return study.Outcome{NotApplicable: done.NotApplicable}, nil
	}
	result, err := r.Folder.ReadResult(done.ID)
	return study.Outcome{Result: result}, err
}
