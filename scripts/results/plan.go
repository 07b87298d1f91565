package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/internal/spec"
)

// plan is an experiment as one run of a suite. What it leaves at zero is the suite's own.
type plan struct {
	Name  string
	Tests string

	suite         string
	full          bool
	tasks, rows   []string
	steps, trials int
	seeds         int
	// shipped runs the tasks' shipped settings, and tunes nothing.
	shipped bool
	// fixed is settings for every row. Such a variant has a folder of its own.
	fixed string
}

var (
	conditioningRows = []string{"sgdm", "adam", "kfac", "shampoo", "apo-precond"}
	uciRows          = []string{"sgdm", "adam", "shampoo", "kfac", "apo-precond"}
	languageRows     = []string{"adamw", "muon", "soap", "shampoo", "kfac", "apo-precond"}
)

// plans lists the experiments in the order of the pages. One that has no stored report is shown as not tested.
var plans = []plan{
	{Name: "quick", Tests: "The README's first run", suite: "quick"},
	{
		Name: "language", Tests: "Matrix preconditioners against AdamW on a small transformer",
		suite: "language", tasks: []string{"ptb-small"}, rows: languageRows, steps: 1000,
	},
	{
		Name: "pendulums", Tests: "Moreau: M-GD swings a pendulum up at a lower cost",
		suite: "moreau", tasks: []string{"pendulum-50", "pendulum"}, trials: 400,
	},
	{
		Name: "moreau-narrow", Tests: "Moreau: M-SGD on a CIFAR-10 MLP at a tenth of the width",
		suite: "moreau", tasks: []string{"cifar10-mlp-narrow"}, rows: []string{"sgd", "m-sgd"}, steps: 10530, shipped: true,
	},
	{
		Name: "moreau-one-rate", Tests: "Moreau: the same, with one rate for both",
		suite: "moreau", tasks: []string{"cifar10-mlp-narrow"}, rows: []string{"sgd", "m-sgd"}, fixed: "lr=1.26", steps: 10530, shipped: true,
	},
	{
		Name: "moreau-mlp", Tests: "Moreau: M-SGD on that MLP at the paper's width, from one seed",
		suite: "moreau", full: true, tasks: []string{"cifar10-mlp"}, rows: []string{"sgd:lr=1.26", "m-sgd:lr=1.26,sigma=0.175"}, shipped: true, seeds: 1,
	},
	{Name: "proximal-step", Tests: "APO: what each term does to one step", suite: "proximal-step"},
	{
		Name: "conditioning", Tests: "APO: the preconditioner on two small problems of bad conditioning",
		suite: "conditioning", full: true, tasks: []string{"rosenbrock", "ill-conditioned"}, rows: conditioningRows, trials: 48,
	},
	{
		Name: "lenet-float16", Tests: "APO: LeNet in float16 reaches 77.25%, beside SGDm's 75.65% and KFAC's 74.95%",
		suite: "lenet-float16", shipped: true,
	},
	{
		Name: "uci-two", Tests: "APO: the preconditioner on Protein and Parkinsons",
		suite: "uci", full: true, tasks: []string{"uci-protein", "uci-parkinsons"}, trials: 20,
	},
	{
		Name: "uci-decayed", Tests: "APO: the same on Parkinsons, when every rate falls to zero",
		suite: "uci", full: true, tasks: []string{"uci-parkinsons"}, rows: uciRows, fixed: "schedule=linear", trials: 20,
	},
	{
		Name: "resnet8", Tests: "APO: a learned rate on a small network with batch-norm",
		suite: "lr-batch-norm", shipped: true, seeds: 1,
		rows: []string{"sgdm:lr=0.01", "sgdm:lr=0.03", "sgdm-decay:lr=0.2", "apo-defaults", "apo:fsd=0.1,wsd=12", "apo-slow:lr=0.2,meta_lr=0.02"},
	},
	{
		Name: "resnet32-decay", Tests: "APO: its baseline on ResNet-32, step decay for 200 epochs, from one seed",
		suite: "lr-adaptation", full: true, tasks: []string{"cifar10-resnet32"}, rows: []string{"sgdm-decay:lr=0.2,weight_decay=5e-4"}, shipped: true, seeds: 1,
	},
	{Name: "mnist-rates", Tests: "APO: a learned rate on a small MNIST network", suite: "lr-adaptation"},
	{Name: "mnist-first-rates", Tests: "APO: the same from six first rates", suite: "lr-robustness"},
	{Name: "mnist-horizon", Tests: "APO: the same with a fresh batch in the lookahead", suite: "short-horizon"},
	{Name: "uci", Tests: "APO: the preconditioner converges faster on most of three UCI sets", suite: "uci", full: true},
	{
		Name: "autoencoder", Tests: "APO: how the preconditioner does on a deep autoencoder, the third of the ill-conditioned problems",
		suite: "conditioning", full: true, rows: conditioningRows, trials: 48,
	},
	{Name: "cifar", Tests: "APO: it generalizes as well or better on CIFAR, and its step costs less than EKFAC's", suite: "cifar", full: true},
	{Name: "low-precision", Tests: "APO: it stays stable in 16 bits, where KFAC suffers", suite: "low-precision", full: true},
	{Name: "lr-adaptation", Tests: "APO: the learned rate beats the best fixed one, and comes near step decay", suite: "lr-adaptation", full: true},
	{
		Name: "resnet32", Tests: "APO: the same on ResNet-32 alone",
		suite: "lr-adaptation", full: true, tasks: []string{"cifar10-resnet32"},
	},
	{Name: "lr-robustness", Tests: "APO: it finds one schedule from any initial learning rate", suite: "lr-robustness", full: true},
	{Name: "short-horizon", Tests: "APO: a fresh batch in the lookahead collapses the rate", suite: "short-horizon", full: true},
	{
		Name: "moreau-networks", Tests: "Moreau: M-SGD is ahead on a CIFAR-10 MLP; M-Adam trains All-CNN faster, and generalizes worse",
		suite: "moreau", full: true, tasks: []string{"cifar10-mlp", "cifar10-allcnn"}, trials: 64,
	},
	{
		Name: "language-gpt", Tests: "Matrix preconditioners beat AdamW on `shakespeare-small` and `shakespeare-gpt`",
		suite: "language", full: true, rows: languageRows,
	},
}

// Command runs the experiment.
func (p plan) Command() string {
	words := []string{"bench", "run", p.suite}
	if p.full {
		words = append(words, "--full")
	}
	for _, task := range p.tasks {
		words = append(words, "--task", task)
	}
	if p.steps > 0 {
		words = append(words, "--steps", strconv.Itoa(p.steps))
	}
	if p.trials > 0 || p.shipped {
		words = append(words, "--trials", strconv.Itoa(p.trials))
	}
	if p.seeds > 0 {
		words = append(words, "--seeds", strconv.Itoa(p.seeds))
	}
	for _, row := range p.rows {
		words = append(words, "--opt", strings.TrimSuffix(row+":"+p.fixed, ":"))
	}
	if len(p.rows) != 1 || p.seeds != 1 { // a lone trial takes both cores
		words = append(words, "--jobs", "2")
	}
	if p.fixed != "" {
		words = append(words, "--out", "results/"+p.Name)
	}
	return strings.Join(words, " ")
}

func (p plan) takesTask(entry suite.Task) bool {
	if p.tasks != nil {
		return slices.Contains(p.tasks, entry.Name)
	}
	return entry.Only == "" || (entry.Only == suite.Full) == p.full
}

// entrants lists the rows that run, with a baseline's reruns.
func (p plan) entrants(s *suite.Suite) []suite.Row {
	rows := slices.DeleteFunc(slices.Clone(s.Rows), func(row suite.Row) bool {
		if row.Rerun != nil {
			row.Label = row.Rerun.Of
		}
		return p.rows != nil && !slices.Contains(p.rows, row.Label)
	})
	for _, name := range p.rows {
		if !slices.Contains(s.Labels(), name) {
			rows = append(rows, suite.Row{Label: name, Parsed: spec.Spec{Name: name}})
		}
	}
	return rows
}
