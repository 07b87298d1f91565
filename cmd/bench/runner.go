package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite"
)

// runner carries a study out where the flags say, and shows its progress.
type runner struct {
	app      *app
	flags    runFlags
	study    *study.Study
	progress *studyProgress
	local    study.Local
}

// newRunner plans the study and loads its data. The flags must have their Catalog.
func (a *app) newRunner(ctx context.Context, s *suite.Suite, f runFlags) (*runner, error) {
	f.Engines, a.engines.elsewhere = a.engines.choose, f.Remote
	f.Data, f.Command = a.dataSource(), append([]string{"bench"}, a.args...)
	planned, err := study.New(ctx, s, f.Options)
	if err != nil {
		return nil, err
	}
	progress := &studyProgress{meter: a.meter}
	local := study.Local{
		Folder: f.Folder, Jobs: f.jobs, UntimedJobs: f.untimedJobs, Spares: new(plugin.Spares), Warn: progress.Warn, Progress: progress.Step,
	}
	return &runner{app: a, flags: f, study: planned, progress: progress, local: local}, nil
}

func (r *runner) close() {
	r.study.Close()
	r.local.Spares.Close()
}

// run returns what study.Run does.
func (r *runner) run(ctx context.Context) (run *store.Run, err error) {
	var executor study.Executor = r.local
	if r.flags.Remote {
		if executor, err = r.app.newSlurmExecutor(r.flags); err != nil {
			return nil, err
		}
		defer r.progress.watch(r.flags.Folder)()
	}
	run, err = r.study.Run(ctx, executor, r.progress)
	r.progress.stop()
	if errors.Is(err, context.Canceled) {
		r.progress.say(fmt.Sprintf("what is done is in %s; the same command goes on from there", r.flags.Folder))
	}
	return run, err
}
