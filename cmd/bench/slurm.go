package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/slurm"
	"github.com/optzoo/optzoo/internal/usage"
)

// addSlurmFlags adds those that go to sbatch.
func addSlurmFlags(cmd *cobra.Command, e *slurm.Executor) {
	flags := cmd.Flags()
	flags.StringVar(&e.Partition, "partition", "", "the Slurm partition, by `NAME`")
	flags.StringVar(&e.Time, "time", "", "Slurm's `LIMIT` on each trial's time, in sbatch's format")
	flags.StringVar(&e.Clusters, "clusters", "", "send trials to these Slurm clusters, a `LIST` with commas (default: this one)")
	flags.IntVar(&e.ArraySize, "array-size", 0, "the most trials in one Slurm job array (default: as many as the cluster takes)")
	flags.StringArrayVar(&e.Flags, "sbatch", nil, "pass a `FLAG` to sbatch, as in --sbatch=--mem=8G (repeatable)")
}

func (a *app) newSlurmExecutor(f runFlags) (*slurm.Executor, error) {
	e := &f.slurm
	if e.ArraySize < 0 {
		return nil, usage.Errorf("--array-size is %d; it can't be negative", e.ArraySize)
	}
	self, err := os.Executable()
	// A task may start in another folder than this one.
	absolute := func(path string) string {
		path, failure := filepath.Abs(path)
		err = errors.Join(err, failure)
		return path
	}
	e.Site = slurm.Site{Folder: store.Folder(absolute(string(f.Folder))), DataDir: absolute(f.Data.Dir)}
	for _, path := range a.pluginPaths {
		e.Plugins = append(e.Plugins, absolute(path))
	}
	e.Bench, e.Threads, e.Throttle = self, f.Threads, f.jobs
	e.Note, e.Warn = a.meter.say, a.meter.Warn
	return e, err
}

func (a *app) slurmTaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:    slurm.WorkerCommand + " DIR INDEX",
		Short:  "Run one task of a job array that `bench run` submitted",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: working(func(ctx context.Context, args []string) error {
			index, err := strconv.Atoi(args[1])
			if err != nil {
				return usage.Errorf("the task's index is %q; it must be a whole number", args[1])
			}
			sources, err := bundled()
			if err != nil {
				return err
			}
			return slurm.Work(ctx, args[0], index, sources, startEngine, a.meter.Warn)
		}),
	}
}
