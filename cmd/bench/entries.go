package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/spec"
)

type optimizerEntry struct {
	heading
	Plugin          string                `json:"plugin"`
	Equations       string                `json:"equations,omitempty"`
	ExternalState   bool                  `json:"external_state,omitempty"`
	HandsOverState  bool                  `json:"hands_over_state,omitempty"`
	Numerics        string                `json:"numerics"`
	Hyperparameters []hyperparameterEntry `json:"hyperparameters"`
}

type hyperparameterEntry struct {
	Name    string       `json:"name"`
	Type    plugin.Kind  `json:"type"`
	Default string       `json:"default"`
	Allowed string       `json:"allowed"`
	Choices []string     `json:"choices,omitempty"`
	Search  *searchEntry `json:"search,omitempty"`
	Help    string       `json:"help"`
}

type searchEntry struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Log  bool    `json:"log"`
}

func (s *searchEntry) String() string {
	switch {
	case s == nil:
		return "-"
	case s.Log:
		return fmt.Sprintf("%g to %g, log", s.Low, s.High)
	default:
		return fmt.Sprintf("%g to %g", s.Low, s.High)
	}
}

func newOptimizerEntry(o *plugin.Optimizer) optimizerEntry {
	e := optimizerEntry{
		heading: heading{optimizerKind, o.Name, o.Summary}, Plugin: o.Plugin, Equations: o.Equations,
		ExternalState: o.ExternalState, HandsOverState: o.HandsOverState,
		Numerics: o.Numerics, Hyperparameters: []hyperparameterEntry{},
	}
	for _, h := range o.Hyperparameters {
		e.Hyperparameters = append(e.Hyperparameters, hyperparameterEntry{
			Name: h.Name, Type: h.Kind, Default: h.Default, Allowed: h.Allowed(),
			Choices: h.Choices, Search: (*searchEntry)(h.Search), Help: h.Help,
		})
	}
	return e
}

func (e optimizerEntry) details(w io.Writer) {
	if equations := strings.Trim(e.Equations, "\n"); equations != "" {
		fmt.Fprintf(w, "  %s\n\n", strings.ReplaceAll(equations, "\n", "\n  "))
	}
	fmt.Fprintln(w, "  key\tdefault\ttakes\ttuned over\tmeaning")
	for _, h := range e.Hyperparameters {
		fmt.Fprintf(w, "  %s\t%s\t%s\t%v\t%s\n", h.Name, h.Default, h.Allowed, h.Search, oneLine(h.Help))
	}
	switch {
	case e.ExternalState && e.HandsOverState:
		fmt.Fprintln(w, "\n  It keeps state outside the host: checkpoints hold it, but its memory is not counted.")
	case e.ExternalState:
		fmt.Fprintln(w, "\n  It keeps state outside the host: a broken trial starts over, and its memory is not counted.")
	}
}

type taskEntry struct {
	heading
	Dataset   string   `json:"dataset"`
	Data      string   `json:"data"`
	Loss      string   `json:"loss"`
	Batch     int      `json:"batch"`
	Steps     int      `json:"steps"`
	FullSteps int      `json:"full_steps"`
	Layers    []string `json:"layers"`
	Recipe    []string `json:"recipe,omitempty"`
	Torch     string   `json:"torch,omitempty"`
	// Shipped holds the settings that --opt starts from, by optimizer.
	Shipped map[string]map[string]string `json:"shipped"`
	// Blocks are given only for a task that is asked for by name.
	Blocks []blockEntry `json:"blocks,omitempty"`

	task *task.Task
}

func newTaskEntry(t *task.Task) *taskEntry {
	e := &taskEntry{
		heading: heading{taskKind, t.Name, t.Summary}, Dataset: t.Data.Dataset, Loss: t.LossName(), Batch: t.Batch,
		Steps: t.Steps, FullSteps: max(t.FullSteps, t.Steps), Layers: t.Layers, Recipe: t.Recipe.Lines(), Shipped: map[string]map[string]string{},
		Data: t.Data.Describe(), Torch: t.Build, task: t,
	}
	for _, name := range t.ShippedNames() {
		e.Shipped[name] = t.Shipped(name)
	}
	return e
}

func (e taskEntry) details(w io.Writer) {
	fmt.Fprintf(w, "  data\t%s\n  loss\t%s\n  batch\t%d\n", oneLine(e.Data), oneLine(e.Loss), e.Batch)
	fmt.Fprintf(w, "  steps\t%d", e.Steps)
	if e.FullSteps > e.Steps {
		fmt.Fprintf(w, ", or %d at full length", e.FullSteps)
	}
	fmt.Fprintln(w)
	if e.Torch != "" {
		fmt.Fprintf(w, "  model\tthe PyTorch module of %s\n", oneLine(e.Torch))
	}
	printList(w, "layers", e.Layers)
	printList(w, "recipe", e.Recipe)
	var shipped []string
	for _, name := range slices.Sorted(maps.Keys(e.Shipped)) {
		shipped = append(shipped, spec.Spec{Name: name, Settings: e.Shipped[name]}.String())
	}
	printList(w, "shipped", shipped)
	printBlocks(w, e.Blocks)
}

type suiteEntry struct {
	heading
	Metric      metric.Metric `json:"metric"`
	Seeds       int           `json:"seeds"`
	Trials      int           `json:"trials"`
	FullTrials  int           `json:"full_trials"`
	TuningShare float64       `json:"tuning_share"`
	Tasks       []string      `json:"tasks"`
	FullTasks   []string      `json:"full_tasks"`
	Rows        []string      `json:"rows"`
	Recipe      []string      `json:"recipe,omitempty"`
	// EveryOptimizer says that there is a row for each optimizer, whether or not it is in Rows.
	EveryOptimizer bool     `json:"every_optimizer,omitempty"`
	Claims         []string `json:"claims,omitempty"`
}

func newSuiteEntry(s *suite.Suite) suiteEntry {
	e := suiteEntry{
		heading: heading{suiteKind, s.Name, s.Summary}, Metric: s.Metric, Seeds: s.Seeds, Trials: s.Trials,
		FullTrials: s.FullTrials, TuningShare: s.TuningShare, Rows: s.Labels(), Recipe: s.Recipe.Lines(), EveryOptimizer: s.EveryOptimizer,
		Tasks: suite.NamesOf(s.TasksOfRun(false)), FullTasks: suite.NamesOf(s.TasksOfRun(true)),
	}
	for _, claim := range s.Claims {
		e.Claims = append(e.Claims, claim.Text)
	}
	return e
}

func (e suiteEntry) details(w io.Writer) {
	rows := strings.Join(e.Rows, ", ")
	if e.EveryOptimizer {
		rows = "every optimizer"
	}
	fmt.Fprintf(w, "  rows\t%s\n  metric\t%s\n", rows, e.Metric)
	fmt.Fprintf(w, "  tasks\t%s\n  with --full\t%s\n", strings.Join(e.Tasks, ", "), strings.Join(e.FullTasks, ", "))
	fmt.Fprintf(w, "  each row\ta tuning budget of %.4g full runs (%.4g with --full), then %d seeds\n",
		float64(e.Trials)*e.TuningShare, float64(e.FullTrials)*e.TuningShare, e.Seeds)
	printList(w, "recipe", e.Recipe)
	printList(w, "claims", e.Claims)
}

// printList writes a line for each item, with the title on the first.
func printList(w io.Writer, title string, items []string) {
	for _, item := range items {
		fmt.Fprintf(w, "  %s\t%s\n", title, item)
		title = ""
	}
}
