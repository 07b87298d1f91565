// Package study runs a suite: it gives every row the same tuning budget, runs
// each winner on fresh seeds, and does only the trials that the result folder lacks.
package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/tune"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/trial"
)

// Options narrows or widens a suite, and says what its trials run with.
type Options struct {
	// Optimizers are specs and Tasks are names or files. Each selects from the suite, or adds to it.
	Optimizers, Tasks []string
	// These replace the suite's, unless they are zero. Epochs stands in for Steps.
	Seeds, Studies, Steps, Epochs int
	Trials, TuningSeed            *int
	Tuner                         suite.Tuner
	TimeBudget                    time.Duration
	// Batches replaces each task's batch size, or with several sizes makes a series of it.
	Batches []int
	// Precision replaces each task's, unless it is empty. A row that has its own keeps it.
	Precision string
	Full      bool
	// Watch replaces the suite's, unless it is nil.
	Watch *bool
	// NoShipped keeps the tasks' shipped settings even from rows that are not tuned.
	NoShipped bool

	Threads int
	// UntimedThreads, unless it is 0, replaces Threads in the tuning trials whose timings count for nothing.
	UntimedThreads int
	// Limits.TimeLimit replaces the suite's unless it is 0.
	Limits  trial.Limits
	Catalog *plugin.Catalog
	Engines engine.Chooser
	Data    data.Source
	Folder  store.Folder
	// Remote says that trials run on other machines, whose type of CPU is not known beforehand. A stored result from any type then counts.
	Remote bool
	// Command is the command line, for the manifest.
	Command []string
	// TaskFlag is the flag that gives Tasks, for messages.
	TaskFlag string
}

// Observer follows a study. Its methods may be called from several goroutines at once.
type Observer interface {
	// Begin announces so many trials of a phase, of which some are already stored. Tuning has many such rounds.
	Begin(phase store.Phase, trials, stored int)
	// Done reports the end of a trial that was not.
	Done(job *Job, outcome Outcome)
	// TimeLeft guesses how long the whole study will still take. It is only a bound while some row has not been timed.
	TimeLeft(left time.Duration, atLeast bool)
	// Warn reports a fault that the study survives.
	Warn(err error)
}

// Executor runs jobs somewhere.
type Executor interface {
	// Execute calls done once for each job, from one goroutine at a time, unless it returns an error first.
	Execute(ctx context.Context, jobs []*Job, done func(*Job, Outcome)) error
}

// Study is a suite made ready to run: its data loaded, and every setting checked.
type Study struct {
	suite   *suite.Suite
	options Options
	// seeds and studies count each row's final trials and its searches.
	seeds, studies int
	tables         []*table
	// tuning is what the tables' plans have in common.
	tuning tune.Plan
	// notes are warnings that arose in planning.
	notes    []error
	complete bool
}

// Run carries the study out, once. It returns the folder's run as far as it got, even beside an error,
// which may be ctx's, the executor's, or a count of crashed trials and unwritten files.
func (s *Study) Run(ctx context.Context, executor Executor, observer Observer) (*store.Run, error) {
	for _, note := range s.notes {
		observer.Warn(note)
	}
	if err := s.options.Folder.Prepare(); err != nil {
		return nil, err
	}
	r := &runner{
		Study: s, executor: executor, observer: observer, warned: map[string]bool{},
		machine: trial.ThisMachine(), started: time.Now().UTC().Truncate(time.Second), countdown: countdown{began: time.Now()},
	}
	err := r.tune(ctx)
	if err == nil {
		err = r.runFinals(ctx)
	}
	s.complete = err == nil
	joined, failure := r.publish()
	if failure != nil {
		r.unsaved++
		observer.Warn(failure)
	}
	run := &store.Run{Manifest: joined, Dir: string(s.options.Folder)}
	for entry := range run.AllTrials() {
		if entry.Result == nil {
			run.Missing++
		}
	}
	crashed, own := 0, r.manifest()
	for entry := range own.AllTrials() {
		if entry.Result != nil && entry.Result.Status == store.Crashed {
			crashed++
		}
	}
	return run, cmp.Or(err, errors.Join(r.mistake, shortfall(crashed, r.unsaved)))
}

// Complete reports whether Run has been through all of the study's own trials. Another run's rows may have more to come.
func (s *Study) Complete() bool { return s.complete }

// Close frees the searches that have not ended.
func (s *Study) Close() {
	for _, c := range s.cells() {
		c.stopTuning()
	}
}

func shortfall(crashed, unsaved int) error {
	var faults []error
	if crashed > 0 {
		faults = append(faults, fmt.Errorf("%d of the trials crashed; the same command tries them again", crashed))
	}
	if unsaved > 0 {
		faults = append(faults, fmt.Errorf("%d of the files could not be written; the same command does that work again", unsaved))
	}
	return errors.Join(faults...)
}
