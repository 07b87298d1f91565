package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/study/slurm"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/hardware"
	"github.com/optzoo/optzoo/internal/tomlfile"
	"github.com/optzoo/optzoo/internal/usage"
)

// The values of --executor.
const (
	localExecutor = "local"
	slurmExecutor = "slurm"
)

// runFlags holds the flags of `bench run`.
type runFlags struct {
	study.Options
	trials, tuningSeed, jobs, untimedJobs int
	dryRun, watch                         bool
	out, executor                         string
	slurm                                 slurm.Executor
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	f.TaskFlag = "--task"
	cmd := &cobra.Command{
		Use:   "run SUITE|FILE.toml",
		Short: "Tune and compare the optimizers of a suite",
		Long: "Run tunes each optimizer of a suite with the same budget, trains each winner from fresh seeds,\n" +
			"and prints the tables. Running again into the same folder does only what is missing.",
		Example: "  bench run quick\n" +
			"  bench run uci --task uci-protein --opt adam --opt kfac:damping=0.01\n" +
			"  bench run cifar --full --executor slurm --partition cpu --time 2-00",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeNameOrFile(suite.Names),
	}
	cmd.RunE = working(func(ctx context.Context, args []string) error {
		if err := f.settle(cmd, args[0]); err != nil {
			return err
		}
		return a.run(ctx, args[0], f)
	})

	flags := cmd.Flags()
	flags.StringArrayVar(&f.Optimizers, "opt", nil, "run only this optimizer, in the suite or not; settings in the `SPEC` are not tuned (repeatable)")
	flags.StringArrayVar(&f.Tasks, "task", nil, "run only this task, by `NAME` or file, in the suite or not (repeatable)")
	countFlag(cmd, &f.Seeds, "seeds", 1, suite.MaxSeeds, "final trials for each row (default: the suite's)")
	countFlag(cmd, &f.Steps, "steps", 1, suite.MaxSteps, "steps of a final trial (default: the suite's)")
	countFlag(cmd, &f.Epochs, "epochs", 1, suite.MaxSteps, "passes over the training set in a final trial, in place of --steps")
	durationFlag(cmd, &f.TimeBudget, "time-budget", "train a final trial for this long on its clock, such as 30s; --steps is then only a cap")
	flags.IntSliceVar(&f.Batches, "batch", nil, "examples in a step; several `SIZES`, as in 32,128, each get a table at an equal number of examples")
	countFlag(cmd, &f.trials, "trials", 0, suite.MaxTrials, "each row's tuning budget, in trials of the suite's tuning_share; 0 runs the shipped settings (default: the suite's)")
	flags.StringVar((*string)(&f.Tuner), "tuner", "", "how the budget is spent: halton or refine (default: the suite's)")
	countFlag(cmd, &f.Studies, "studies", 1, suite.MaxStudies, "tune each row this many times, and share the final seeds out among the winners (default: the suite's)")
	flags.BoolVar(&f.Full, "full", false, "run every task at full length")
	flags.BoolVar(&f.watch, "watch", false, "record gradients, updates and sharpness at each evaluation of a final trial (default: the suite's)")
	flags.StringVar(&f.out, "out", "", "keep results in `DIR` (default: results/SUITE)")
	countFlag(cmd, &f.jobs, "jobs", 1, maxThreads, "trials to run side by side (default: tuning trials fill the cores and final ones run alone; no limit on Slurm)")
	countFlag(cmd, &f.Threads, "threads", 1, maxThreads, "threads for each trial (default: the cores shared among those that run at once; 1 on Slurm)")
	addPrecisionFlag(cmd, &f.Precision)
	addLimitFlags(cmd, &f.Limits)
	a.engines.addFlags(cmd)
	f.addShared(cmd)

	completeFlag(cmd, "opt", a.completeSpec)
	completeFlag(cmd, "task", completeNameOrFile(task.Names))
	completeChoices(cmd, "tuner", suite.Tuners())
	return cmd
}

// addShared adds the flags that `bench score` has too. The command must have --out.
func (f *runFlags) addShared(cmd *cobra.Command) {
	f.Limits.CheckpointEvery = 30 * time.Second
	countFlag(cmd, &f.tuningSeed, "tuning-seed", 0, suite.MaxTuningSeed, "draws the tuner's points and its trials' seeds (default: the suite's)")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print the trials and their estimated time, from a short timing of each row, and store nothing")
	choiceFlag(cmd, &f.executor, "executor", []string{localExecutor, slurmExecutor}, "where trials run")
	durationFlag(cmd, &f.Limits.CheckpointEvery, "checkpoint-every", "time between a trial's checkpoints; 0 keeps none")
	addSlurmFlags(cmd, &f.slurm)
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
}

// settle checks the flags, and fills in the defaults that depend on others.
func (f *runFlags) settle(cmd *cobra.Command, suiteName string) error {
	if err := f.checkTraining(cmd); err != nil {
		return err
	}
	if cmd.Flags().Changed("trials") {
		f.Trials = &f.trials
	}
	if cmd.Flags().Changed("watch") {
		f.Watch = &f.watch
	}
	name := tomlfile.Stem(suiteName)
	if f.Full {
		name += "-full"
	}
	return f.settleShared(cmd, name)
}

// settleShared is the part of settle that `bench score` needs too. Name is that of the default folder.
func (f *runFlags) settleShared(cmd *cobra.Command, name string) error {
	if cmd.Flags().Changed("tuning-seed") {
		f.TuningSeed = &f.tuningSeed
	}
	f.Folder = store.Folder(cmp.Or(f.out, filepath.Join("results", name)))

	if f.Remote = f.executor == slurmExecutor; f.Remote {
		f.Threads = cmp.Or(f.Threads, 1)
		return nil
	}
	if s := f.slurm; s.Partition != "" || s.Time != "" || s.Clusters != "" || s.ArraySize != 0 || len(s.Flags) > 0 {
		return usage.Errorf("--partition, --time, --clusters, --array-size and --sbatch need --executor slurm")
	}
	if f.jobs == 0 {
		f.jobs, f.UntimedThreads = 1, cmp.Or(f.Threads, 1)
		f.untimedJobs = hardware.Threads() / f.UntimedThreads
	}
	f.Threads = cmp.Or(f.Threads, max(1, hardware.Threads()/f.jobs))
	return nil
}

// checkTraining checks the flags that say how rows are tuned and trained.
func (f *runFlags) checkTraining(cmd *cobra.Command) error {
	if f.Steps > 0 && f.Epochs > 0 {
		return usage.Errorf("--steps and --epochs both give the number of steps; keep one")
	}
	if cmd.Flags().Changed("batch") {
		if err := suite.CheckBatches("--batch", f.Batches); err != nil {
			return usage.Errorf("%w", err)
		}
	}
	if cmd.Flags().Changed("tuner") {
		return f.Tuner.Check()
	}
	return nil
}

func (a *app) run(ctx context.Context, suiteName string, f runFlags) error {
	found, err := findSuite(suiteName)
	if err != nil {
		return err
	}
	if f.Catalog, err = a.catalog(); err != nil {
		return err
	}
	r, err := a.newRunner(ctx, found, f)
	if err != nil {
		return err
	}
	defer r.close()
	if f.dryRun {
		return r.dryRun(ctx)
	}
	run, err := r.run(ctx)
	if !r.study.Complete() {
		return err
	}

	tables := report.New(run)
	err = errors.Join(err, tables.Write(a.stdout, report.Brief), tables.Save(f.Folder.Path("bench.txt"), report.Benchfmt))
	a.meter.say(fmt.Sprintf("results are in %s; `bench report` shows more of them, and in other formats", f.Folder))
	return err
}
