package reporttest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/suite/probe"
)

// Example is a small run that has one of everything that a report can show.
func Example() *store.Run {
	sgdm := Tuned(Row("sgdm", 0.100, 0.110, 0.105, 0.095, 0.120, 0.115), 0.16, 0.125, 0.108, 0.1, Diverged, Diverged)
	kfac := Tuned(Slowed(Row("kfac", 0.050, 0.052, 0.049, 0.047, 0.061, 0.055), 3), 1.8, 1.2, 0.6, 0.2, 0.1, 0.05)
	kfac.Final[0].Result.Seconds = 3.06
	kfac.Edges = []store.Edge{{Name: "lr", High: true}}
	apo := With(Row("apo-lr", 0.098, 0.112, 0.101, 0.099, 0.118, 0.110), learnRate)
	flaky := Row("flaky", 0.030, Diverged, 0.031, Crashed, 0.032, 0.033)
	stuck := Row("stuck", Diverged, TimedOut, Diverged, Diverged, 0.001, Diverged)
	external := With(Row("external", 0.2, 0.21, 0.22, 0.2, 0.23, 0.21), func(result *store.Result) {
		result.Memory.Uncounted, result.Contended = true, true
		result.Warnings = []string{"an eigendecomposition failed"}
	})
	external.Untuned, external.Lacks = true, []string{"clip_grad", "schedule"}
	moreau := store.Row{Label: "moreau", Optimizer: "moreau", NotApplicable: "the model has only one stage"}
	digits := Task("digits", sgdm, moreau, stuck, kfac, apo, flaky, external)
	digits.Summary, digits.Metric, digits.FullSteps = "a small classifier", metric.TestAccuracy, 20*Steps

	valley := Task("valley",
		With(Row("sgdm", 1e-3, 2e-3, 4e-2, 1e-3, 3e-3, 2e-3), withProbe(4)),
		With(Slowed(Row("kfac", 1e-9, 3e-9, 2e-9, 8e-10, 1e-9, 4e-9), 2), withProbe(0.3)),
		Row("apo-lr", 1e-4, 3e-4, 2e-4),
	)
	valley.Rows[1].Final[0].Result.Seconds = 2.04
	valley.Target = new(0.01)

	run := Run(digits, valley)
	run.Summary = "made-up results"
	beats := func(row, other string) []suite.Comparison {
		return []suite.Comparison{{Row: row, Against: []string{other}}}
	}
	run.Claims = []suite.Claim{
		{Text: "kfac ends better than sgdm", Relation: suite.Better, On: suite.All, Compare: beats("kfac", "sgdm")},
		{
			Text: "a step of kfac costs little more", Metric: metric.TimePerStep,
			Relation: suite.NotWorse, Factor: 1.5, On: suite.All, Compare: beats("kfac", "sgdm"),
		},
		{Text: "apo-lr ends better than sgdm", Relation: suite.Better, On: suite.Most, Compare: beats("apo-lr", "sgdm")},
	}
	run.Published = []suite.Published{
		{Source: "An example paper", Task: "digits", Metric: metric.TestAccuracy, Values: map[string]float64{"sgdm": 0.9415, "kfac": 0.9272}},
		{Source: "An example paper", Task: "photos", Metric: metric.TestAccuracy, Values: map[string]float64{"sgdm": 0.7353}},
	}
	return run
}

func learnRate(result *store.Result) {
	curve := store.Curve{Steps: result.History.Steps}
	for _, step := range curve.Steps {
		curve.Values = append(curve.Values, round(float64(step+10)*math.Exp(-float64(step)/200)/float64(1000+50*result.Key.Seed)))
	}
	result.Curves = map[string]store.Curve{"lr": curve}
}

// withProbe lifts a sine by a bump of the given width.
func withProbe(width float64) func(*store.Result) {
	return func(result *store.Result) {
		result.Probe = &probe.Picture{ExampleY: 1, Figures: map[string]float64{"far_change": width}}
		for i := -30; i <= 30; i++ {
			x := float64(i) / 10
			result.Probe.X = append(result.Probe.X, x)
			result.Probe.Before = append(result.Probe.Before, round(math.Sin(x)))
			result.Probe.After = append(result.Probe.After, round(math.Sin(x)+0.8*math.Exp(-x*x/width/width)))
		}
	}
}

var optimizers = []string{
	"sgdm", "adam", "adamw", "rmsprop", "apo-lr", "apo-precond", "kfac", "ekfac", "shampoo", "soap", "muon", "schedule-free-adamw",
}

// Zoo is a run of twelve optimizers on many tasks, with 50 points in each
// history. Only its timings depend on the noise, as those of two real runs would.
func Zoo(tasks, seeds, trials int, noise uint64) *store.Run {
	luck, clock := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(noise, 3))
	made := make([]store.Task, tasks)
	for t := range made {
		var rows []store.Row
		for i, label := range optimizers {
			level := 0.3 * math.Pow(10, -2*luck.Float64())
			losses := make([]float64, seeds)
			for seed := range losses {
				losses[seed] = level * (1 + 0.25*luck.Float64())
			}
			next := Slowed(row(label, 50, losses), float64(1+i/2)*(1+0.3*clock.Float64()))
			if label == "apo-lr" {
				next = With(next, learnRate)
			}
			if trials > 0 {
				next = Tuned(next, bowl(level, trials, luck)...)
			}
			rows = append(rows, next)
		}
		made[t] = Task(fmt.Sprintf("task-%d", t+1), rows...)
	}
	return Run(made...)
}

// bowl is losses that fall to level as the rate rises, climb again, and then diverge.
func bowl(level float64, trials int, luck *rand.Rand) []float64 {
	losses := make([]float64, trials)
	best := 0.4 + 0.4*luck.Float64()
	for i := range losses {
		off := float64(i)/float64(trials) - best
		losses[i] = level * (1 + 60*off*off) * (1 + 0.3*luck.Float64())
		if off > 0.25 {
			losses[i] = Diverged
		}
	}
	return losses
}

// Hostile is text that is markup, a formula, a command or a path to each of the programs that read reports.
const Hostile = "=1+1;@x <script>alert(1)</script> ../a|b \\input{c}$%&#_^~ [d](e)\x1b[2J\u202e\nBenchmarkFake 1 2 sec/op σ"

// Named is a run in which every name and message is the given text.
func Named(text string) *store.Run {
	named := Tuned(With(Row(text, 0.1, 0.2, 0.1, Crashed, 0.1, 0.2), func(result *store.Result) {
		result.Curves, result.Key.Settings = map[string]store.Curve{text: {Steps: []int{0}, Values: []float64{-1}}}, map[string]string{text: text}
		result.Cause, result.Stderr, result.Warnings, result.Machine.CPU = text, text, []string{text}, text
	}), 0.3, 0.1)
	named.Space[0].Name, named.Settings, named.Edges = text, map[string]string{text: text}, []store.Edge{{Name: text}}
	for _, trial := range named.Tuning {
		trial.Point[text] = trial.Point["lr"]
	}
	named.Lacks, named.Precision = []string{text}, text
	task := Task(text, named, Row("plain", 1, 1, 1, 1, 1, 1), store.Row{Label: "absent", NotApplicable: text})
	task.Summary = text

	run := Run(task)
	run.Suite, run.Summary, run.Command = text, text, []string{"bench", "run", text}
	run.Claims = []suite.Claim{{Text: text, Relation: suite.Better, Compare: []suite.Comparison{{Row: text, Against: []string{"absent", "plain"}}}}}
	run.Published = []suite.Published{{Source: text, Task: text, Metric: metric.TrainLoss, Values: map[string]float64{text: 1}}}
	return run
}
