package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/perf/benchunit"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/hardware"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// trainFlags holds the flags of `bench train`.
type trainFlags struct {
	precision string
	trial.Plan
	limits                trial.Limits
	optimizer, init, save string
	batch, epochs, sample int
	json                  bool
}

func (a *app) trainCommand() *cobra.Command {
	f := trainFlags{Plan: trial.Plan{Phase: store.Final, Tracked: metric.Train, Points: 10}}
	cmd := &cobra.Command{
		Use:   "train TASK|FILE.toml --opt SPEC",
		Short: "Train one model with one optimizer",
		Long: "Train runs one trial and prints its scores. A SPEC is NAME or NAME:key=value,key=value;\n" +
			"the settings that it leaves out are the task's for that optimizer, or else the optimizer's defaults.",
		Example: "  bench train mnist-mlp --opt sgdm --steps 1200\n" +
			"  bench train houses.toml --opt adam:lr=3e-3 --save houses.safetensors --json\n" +
			"  bench train shakespeare-small --opt muon --sample 300",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeNameOrFile(task.Names),
	}
	cmd.RunE = working(func(ctx context.Context, args []string) error {
		found, err := findTask(args[0])
		if err != nil {
			return err
		}
		if found, err = found.With(task.Overrides{Batch: f.batch, Precision: f.precision}); err != nil {
			return err
		}
		if err := checkSavePath(f.save, found); err != nil {
			return err
		}
		if f.sample > 0 && !found.Data.IsText() {
			return usage.Errorf("--sample has a language model write, but task %s has no text", found.Name)
		}
		switch {
		case cmd.Flags().Changed("steps"):
		case f.TimeBudget > 0:
			f.Steps = suite.MaxSteps
		default:
			f.Steps = found.Steps
		}
		if !f.json && f.TimeBudget == 0 && !cmd.Flags().Changed("points") {
			f.Points = 1 // nothing shows the history, and its ends tell whether the trial diverged
		}
		f.Threads = cmp.Or(f.Threads, hardware.Threads())
		return a.train(ctx, found, f)
	})

	flags := cmd.Flags()
	flags.StringVar(&f.optimizer, "opt", "", "the optimizer, as a `SPEC`")
	countFlag(cmd, &f.Steps, "steps", 0, suite.MaxSteps, "steps to take; 0 only scores the first weights (default: the task's)")
	countFlag(cmd, &f.epochs, "epochs", 1, suite.MaxSteps, "passes over the training set, in place of --steps")
	countFlag(cmd, &f.batch, "batch", 1, task.MaxBatch, "examples in a batch (default: the task's)")
	durationFlag(cmd, &f.TimeBudget, "time-budget", "train for this long on the optimizer's clock, such as 30s; steps are then only a cap")
	cmd.MarkFlagsMutuallyExclusive("steps", "epochs")
	flags.Uint64Var(&f.Seed, "seed", study.FirstSeed, "the seed of the first weights and the batches")
	countFlag(cmd, &f.Threads, "threads", 1, maxThreads, "threads to use (default: the cores)")
	countFlag(cmd, &f.Points, "points", 1, suite.MaxPoints, "evaluations along the way, for the history in --json")
	flags.BoolVar(&f.Watch, "watch", false, "record gradients, updates and sharpness at each evaluation, and print the last")
	flags.StringVar(&f.init, "init", "", "start from the weights in a safetensors `FILE`")
	flags.StringVar(&f.save, "save", "", "write the last weights, and how the data was scaled and encoded, to a safetensors `FILE`")
	countFlag(cmd, &f.sample, "sample", 1, trial.MaxSample, "print this many bytes of text from the trained language model")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON, with every score over its whole split (but for a large training Dataset)")
	addPrecisionFlag(cmd, &f.precision)
	addLimitFlags(cmd, &f.limits)
	a.engines.addFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("opt"))
	completeFlag(cmd, "opt", a.completeSpec)
	return cmd
}

func (a *app) train(ctx context.Context, found *task.Task, f trainFlags) error {
	t, err := a.newTrial(ctx, found, f)
	if err != nil {
		return err
	}
	var sample string
	if f.sample > 0 {
		t.Trained = func(model engine.Predictor, _ engine.Weights) error {
			text, err := trial.Sample(ctx, t.Problem, model, f.sample, t.Seed)
			sample = printable(string(text))
			return err
		}
	}
	follow(t, a.meter)
	result, err := t.Run(ctx)
	a.meter.stop()
	if err != nil {
		return err
	}
	result.Task, result.Row = found.Name, t.Optimizer.Name

	for _, warning := range result.Warnings {
		a.meter.say("warning: " + warning)
	}
	if f.save != "" && result.Status != store.OK {
		a.meter.say("warning: no weights were saved to " + f.save)
	}
	show := printResult
	if f.json {
		show = printResultJSON
	}
	if err := show(a.stdout, result, sample); err != nil {
		return err
	}
	if result.Status == store.Crashed || result.Status == store.Timeout {
		return fmt.Errorf("%s: %s", result.Status, describeCrash(result))
	}
	return nil
}

// follow shows a trial's steps, or under a time budget its evaluations, which are evenly spread over that.
func follow(t *trial.Trial, progress *meter) {
	if t.TimeBudget > 0 {
		var remark string
		t.Recorded = func(*store.Result) { progress.advance(1, remark) }
		t.Progress = func(step int, meanLoss float64) {
			remark = fmt.Sprintf("step %d, loss %.4g", step, meanLoss)
			progress.advance(0, remark)
		}
		progress.start("evaluation", min(t.Points, t.Steps)+1)
		return
	}
	shown := 0
	t.Progress = func(step int, meanLoss float64) {
		progress.advance(step-shown, fmt.Sprintf("loss %.4g", meanLoss))
		shown = step
	}
	progress.start("step", t.Steps)
}

func (a *app) newTrial(ctx context.Context, found *task.Task, f trainFlags) (*trial.Trial, error) {
	catalog, err := a.catalog()
	if err != nil {
		return nil, err
	}
	t := &trial.Trial{Plan: f.Plan, Limits: f.limits, RoughHistory: true, RoughTrainScore: !f.json}
	if t.Optimizer, t.Settings, err = trial.Untuned(ctx, f.optimizer, found, catalog); err != nil {
		return nil, err
	}
	warnings, err := trial.CheckShipped(ctx, found, catalog, t.Optimizer.Name)
	if err != nil {
		return nil, err
	}
	if err := trial.CheckRecipe(ctx, found.Recipe, catalog); err != nil {
		return nil, fmt.Errorf("%s: %w", found.Origin, err)
	}
	if _, lacks := (recipe.Recipe{Fixed: found.Recipe.Fixed}).For(t.Optimizer.Keys()); lacks != nil {
		warnings = append(warnings, fmt.Errorf("%s runs without these keys of the task's recipe, which it lacks: %s", t.Optimizer.Name, strings.Join(lacks, ", ")))
	}
	for _, warning := range warnings {
		a.meter.Warn(warning)
	}
	if t.Engine, err = a.engines.choose(ctx, found); err != nil {
		return nil, err
	}
	if t.Problem, err = t.Engine.Load(ctx, found, a.dataSource()); err != nil {
		return nil, err
	}
	if f.epochs > 0 {
		_, perEpoch, _ := t.Problem.Batches(t.Seed).Layout()
		if t.Steps = f.epochs * perEpoch; t.Steps > suite.MaxSteps {
			return nil, usage.Errorf("--epochs %d makes %d steps; the limit is %d", f.epochs, t.Steps, suite.MaxSteps)
		}
	}
	return t, a.connectWeights(t, f.init, f.save)
}

func printResult(w io.Writer, result *store.Result, sample string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(name, format string, args ...any) {
		fmt.Fprintf(table, "%s\t%s\n", oneLine(name), oneLine(fmt.Sprintf(format, args...)))
	}
	line("task", "%s", result.Task)
	line("optimizer", "%v", spec.Spec{Name: result.Key.Optimizer, Settings: result.Key.Settings})
	if result.Machine.Engine != "" {
		line("engine", "%s (%s)", result.Machine.Engine, cmp.Or(result.Machine.GPU, result.Machine.CPU))
	}
	line("status", "%s", result.Status)
	if result.Cause != "" {
		line("cause", "%s", result.Cause)
	}
	line("steps", "%d", result.Steps)
	for _, measure := range append(metric.Of(metric.Score), result.OwnScores()...) {
		extent := ""
		if measure.Split() == metric.Train && result.TrainSample > 0 {
			extent = fmt.Sprintf("(on a sample of %.2g%%)", 100*result.TrainSample)
		}
		if value, scored := result.Final[measure]; scored && measure.IsAccuracy() {
			line(string(measure), "%.2f%% %s", 100*value, extent)
		} else if scored {
			line(string(measure), "%.5g %s", value, extent)
			if perplexity, ofText := result.Score(measure.Split().Perplexity()); ofText && result.Context > 0 {
				line(string(measure.Split().Perplexity()), "%.5g %s", perplexity, extent)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(result.Curves)) {
		values := result.Curves[name].Values
		line("last "+name, "%.4g", values[len(values)-1])
	}
	perStep := time.Duration(result.TimePerStep() * float64(time.Second))
	line("time", "%.3gs, %v a step", result.Seconds, perStep.Round(100*time.Nanosecond))
	if result.DataSeconds > 0 {
		line("waiting for data", "%.3gs more", result.DataSeconds)
	}
	if result.Memory.Uncounted {
		line("optimizer memory", "not counted")
	} else {
		line("optimizer memory", "%s kept, %s scratch", byteCount(result.Memory.Kept), byteCount(result.Memory.Scratch))
	}
	if err := cmp.Or(table.Flush(), printWatched(w, result)); err != nil || sample == "" {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s\n", sample)
	return err
}

func byteCount(bytes int64) string { return benchunit.Scale(float64(bytes), benchunit.Binary) + "B" }

// printResultJSON prints the stored form of a result, with the final scores at the top level too.
func printResultJSON(w io.Writer, result *store.Result, sample string) error {
	score := func(measure metric.Metric) *float64 {
		if value, scored := result.Score(measure); scored {
			return &value
		}
		return nil
	}
	return json.NewEncoder(w).Encode(struct {
		TrainLoss          *float64 `json:"train_loss"`
		TrainAccuracy      *float64 `json:"train_accuracy,omitempty"`
		ValidationLoss     *float64 `json:"validation_loss,omitempty"`
		ValidationAccuracy *float64 `json:"validation_accuracy,omitempty"`
		TestLoss           *float64 `json:"test_loss,omitempty"`
		TestAccuracy       *float64 `json:"test_accuracy,omitempty"`

		TrainPerplexity      *float64 `json:"train_perplexity,omitempty"`
		ValidationPerplexity *float64 `json:"validation_perplexity,omitempty"`
		TestPerplexity       *float64 `json:"test_perplexity,omitempty"`
		Sample               string   `json:"sample,omitempty"`
		*store.Result
	}{
		score(metric.TrainLoss), score(metric.TrainAccuracy),
		score(metric.ValidationLoss), score(metric.ValidationAccuracy),
		score(metric.TestLoss), score(metric.TestAccuracy),
		score(metric.Train.Perplexity()), score(metric.Validation.Perplexity()), score(metric.Test.Perplexity()),
		sample, result,
	})
}
