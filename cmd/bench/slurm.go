package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/slurm"
	"github.com/optzoo/optzoo/internal/usage"
)

// slurmFlags holds the flags of `bench run` that go to sbatch.
type slurmFlags struct {
	partition, time, clusters string
	arraySize                 int
	others                    []string
}

func (f *slurmFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.partition, "partition", "", "the Slurm partition, by `NAME`")
	flags.StringVar(&f.time, "time", "", "Slurm's `LIMIT` on each trial's time, in sbatch's format")
	flags.StringVar(&f.clusters, "clusters", "", "send trials to these Slurm clusters, a `LIST` with commas (default: this one)")
	flags.IntVar(&f.arraySize, "array-size", 0, "the most trials in one Slurm job array (default: as many as the cluster takes)")
	flags.StringArrayVar(&f.others, "sbatch", nil, "pass a `FLAG` to sbatch, as in --sbatch=--mem=8G (repeatable)")
}

func (f *slurmFlags) given() bool {
	return f.partition != "" || f.time != "" || f.clusters != "" || f.arraySize != 0 || len(f.others) > 0
}

func (a *app) newSlurmExecutor(f runFlags, progress *studyProgress) (*slurm.Executor, error) {
	if f.slurm.arraySize < 0 {
		return nil, usage.Errorf("--array-size is %d; it can't be negative", f.slurm.arraySize)
	}
	self, err := os.Executable()
	// A task may start in another folder than this one.
	absolute := func(path string) string {
		path, failure := filepath.Abs(path)
		err = errors.Join(err, failure)
		return path
	}
	site := slurm.Site{Folder: store.Folder(absolute(string(f.Folder))), DataDir: absolute(f.Data.Dir)}
	for _, path := range a.pluginPaths {
		site.Plugins = append(site.Plugins, absolute(path))
	}
	return &slurm.Executor{
		Site: site, Bench: self, Threads: f.Threads, Throttle: f.jobs, ArraySize: f.slurm.arraySize,
		Partition: f.slurm.partition, Time: f.slurm.time, Clusters: f.slurm.clusters, Flags: f.slurm.others,
		Note: progress.say, Warn: progress.Warn,
	}, err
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
			return slurm.Work(ctx, args[0], index, sources, startEngine, func(err error) { fmt.Fprintln(a.stderr, "warning:", err) })
		}),
	}
}
