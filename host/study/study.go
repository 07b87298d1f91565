// Package study runs a suite: it gives every row the same tuning budget, runs
// each winner on fresh seeds, and does only the trials that the result folder lacks.
package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/data"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/trial"
)

// Options narrows or widens a suite, and says what its trials run with.
type Options struct {
	// Optimizers are specs and Tasks are names or files. Each selects from the suite, or adds to it.
	Optimizers, Tasks []string
	// Seeds and Steps replace the suite's unless they are 0, and Trials unless it is nil.
	Seeds, Steps int
	Trials       *int
	Full         bool

	Threads int
	// Limits.TimeLimit replaces the suite's unless it is 0.
	Limits  trial.Limits
	Catalog *plugin.Catalog
	Data    data.Source
	Folder  store.Folder
	// Command is the command line, for the manifest.
	Command []string
}

// Observer follows a study. Its methods may be called from several goroutines at once.
type Observer interface {
	// Begin announces a phase of so many trials, of which some are already stored.
	Begin(phase store.Phase, trials, stored int)
	// Done reports the end of a trial that was not.
	Done(job *Job, outcome Outcome)
	// Warn reports a fault that the study survives.
	Warn(err error)
}

// Executor runs jobs somewhere.
type Executor interface {
	// Remote is true if jobs run on other machines, whose type of CPU is not known beforehand.
	Remote() bool
	// Execute calls done once for each job, from one goroutine at a time, unless it returns an error first.
	Execute(ctx context.Context, jobs []*Job, done func(*Job, Outcome)) error
}

// Study is a suite made ready to run: its data loaded, and every setting checked.
type Study struct {
	folder   store.Folder
	manifest store.Manifest
	// cells holds the rows of every task, as cells[task][row].
	cells [][]*cell
	// notes are warnings that arose in planning.
	notes []error
	// unsaved counts the files that could not be written.
	unsaved int
}

// Run carries the study out. It returns the run as far as it got, even beside an error,
// which may be ctx's, the executor's, or a count of crashed trials and unwritten files.
func (s *Study) Run(ctx context.Context, executor Executor, observer Observer) (*store.Run, error) {
	for _, note := range s.notes {
		observer.Warn(note)
	}
	if err := s.folder.Prepare(); err != nil {
		return nil, err
	}
	s.manifest.Started = time.Now().UTC().Truncate(time.Second)

	err := s.runPhase(ctx, store.Tuning, executor, observer)
	if err == nil {
		for _, c := range slices.Concat(s.cells...) {
			c.chooseWinner()
		}
		err = s.runPhase(ctx, store.Final, executor, observer)
	}
	s.manifest.Complete = err == nil
	if failure := s.folder.WriteManifest(&s.manifest); failure != nil {
		s.unsaved++
		observer.Warn(failure)
	}
	run := &store.Run{Manifest: s.manifest, Dir: string(s.folder)}
	crashed := 0
	for entry := range run.AllTrials() {
		if entry.Result == nil {
			run.Missing++
		} else if entry.Result.Status == store.Crashed {
			crashed++
		}
	}
	return run, cmp.Or(err, shortfall(crashed, s.unsaved))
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

// slot is a place in the manifest that a job's outcome fills.
type slot struct {
	cell  *cell
	entry *store.Trial
}

// runPhase runs those jobs of a phase whose results are not in the folder.
func (s *Study) runPhase(ctx context.Context, phase store.Phase, executor Executor, observer Observer) error {
	jobs, slots := s.jobs(phase)
	if len(jobs) == 0 {
		return nil
	}
	fill := func(job *Job, outcome Outcome) {
		for _, slot := range slots[job.Work] {
			slot.cell.row.NotApplicable = cmp.Or(slot.cell.row.NotApplicable, outcome.NotApplicable)
			if outcome.Result != nil {
				slot.entry.ID, slot.entry.Result = outcome.Result.Key.ID(), outcome.Result
			}
		}
	}
	stored, err := s.folder.IDsByWork()
	if err != nil {
		return err
	}
	var missing []*Job
	for _, job := range jobs {
		ids := stored[job.Work]
		if !executor.Remote() {
			ids = []string{job.trial.Key().ID()}
		}
		if result := job.stored(s.folder, ids, observer.Warn); result != nil {
			fill(job, Outcome{Result: result})
		} else {
			missing = append(missing, job)
		}
	}
	// This lets a report show the run so far. The last writing is the one that must not fail.
	if err := s.folder.WriteManifest(&s.manifest); err != nil {
		observer.Warn(err)
	}

	observer.Begin(phase, len(jobs), len(jobs)-len(missing))
	defer s.clearNotApplicable()
	if len(missing) == 0 {
		return nil
	}
	return executor.Execute(ctx, missing, func(job *Job, outcome Outcome) {
		if outcome.Unsaved != nil {
			s.unsaved++
			observer.Warn(outcome.Unsaved)
		}
		fill(job, outcome)
		observer.Done(job, outcome)
	})
}

// jobs lists a phase's distinct jobs, and by their Work the slots that each fills. Within a task
// the rows take turns, so that a machine whose speed drifts is unfair to none of them.
func (s *Study) jobs(phase store.Phase) ([]*Job, map[string][]slot) {
	var jobs []*Job
	slots := map[string][]slot{}
	for _, row := range s.cells {
		for turn := range max(s.manifest.Trials, s.manifest.Seeds) {
			for _, c := range row {
				job, entry := c.job(phase, turn)
				if job == nil {
					continue
				}
				if len(slots[job.Work]) == 0 {
					jobs = append(jobs, job)
				}
				slots[job.Work] = append(slots[job.Work], slot{c, entry})
			}
		}
	}
	return jobs, slots
}

func (s *Study) clearNotApplicable() {
	for _, c := range slices.Concat(s.cells...) {
		if row := c.row; row.NotApplicable != "" {
			row.Space, row.Tuning, row.Winner, row.Edges, row.Final = nil, nil, nil, nil, nil
		}
	}
}

// stored returns the first of these results that settles the job, if any does.
func (j *Job) stored(folder store.Folder, ids []string, warn func(error)) *store.Result {
	for _, id := range ids {
		result, err := folder.ReadResult(id)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			warn(fmt.Errorf("%w; its trial runs again", err))
		case j.Limits.Settles(result):
			return result
		}
	}
	return nil
}
