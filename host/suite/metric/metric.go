// Package metric describes each figure by which optimizers are ranked or a claim is judged.
package metric

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// Metric is a metric's name, as suite files and stored results write it.
type Metric string

// The metrics that code refers to by name.
const (
	TrainLoss          Metric = "train_loss"
	TrainAccuracy      Metric = "train_accuracy"
	ValidationLoss     Metric = "validation_loss"
	ValidationAccuracy Metric = "validation_accuracy"
	TestLoss           Metric = "test_loss"
	TestAccuracy       Metric = "test_accuracy"
	TimePerStep        Metric = "time_per_step"
	Memory             Metric = "memory"
	StepsToTarget      Metric = "steps_to_target"
	GradientsToTarget  Metric = "gradients_to_target"
	SecondsToTarget    Metric = "seconds_to_target"
	// StableRate is the largest learning rate at which a tuning trial lowered the training loss.
	StableRate Metric = "stable_rate"
)

// table has every metric but those of the kind Diagnostic. Reports list them in this order.
var table = []Description{
	{TrainLoss, Score, Number, Lower, "train loss", "train-loss"},
	{TrainAccuracy, Score, Fraction, Higher, "train accuracy", "train-accuracy"},
	{ValidationLoss, Score, Number, Lower, "validation loss", "validation-loss"},
	{ValidationAccuracy, Score, Fraction, Higher, "validation accuracy", "validation-accuracy"},
	{TestLoss, Score, Number, Lower, "test loss", "test-loss"},
	{TestAccuracy, Score, Fraction, Higher, "test accuracy", "test-accuracy"},
	{Train.Perplexity(), Perplexity, Number, Lower, "train perplexity", "train-perplexity"},
	{Validation.Perplexity(), Perplexity, Number, Lower, "validation perplexity", "validation-perplexity"},
	{Test.Perplexity(), Perplexity, Number, Lower, "test perplexity", "test-perplexity"},
	{TimePerStep, Resource, Seconds, Lower, "time/step", "sec/step"},
	{Memory, Resource, Bytes, Lower, "memory", "optimizer-bytes"},
	{StepsToTarget, ToTarget, Count, Lower, "steps to target", "steps-to-target"},
	{GradientsToTarget, ToTarget, Count, Lower, "gradient evaluations to target", "gradients-to-target"},
	{SecondsToTarget, ToTarget, Seconds, Lower, "seconds to target", "sec-to-target"},
	{StableRate, OfTuning, Number, Higher, "stable rate", ""},
}

// Description is all that suites and reports know of a metric, apart from how to measure it.
type Description struct {
	Metric Metric
	Kind   Kind
	Unit   Unit
	Better Side
	// Title heads a column or an axis. BenchUnit is the unit in the Go benchmark format, if that has the metric.
	Title, BenchUnit string
}

// Kind says where a metric's values come from.
type Kind int

// The kinds.
const (
	Score      Kind = iota + 1 // a loss or an accuracy of the model, which can rank a task's optimizers
	Perplexity                 // the exponential of a loss on a text
	Resource                   // what a trial used, if it did not fail
	ToTarget                   // what a trial had spent when it first reached the task's target
	OfTuning                   // one value from all of an optimizer's tuning trials, and not one for each seed
	Diagnostic                 // "curve:NAME" or "probe:NAME"
)

// Unit is what a value counts. It decides how reports format the value.
type Unit int

// The units.
const (
	Number   Unit = iota // 0.1234
	Fraction             // 12.34%
	Count                // 1234
	Seconds              // 12.34ms
	Bytes                // 1.234MiB
)

// Side says which values are better.
type Side int

// The sides. A claim about a metric with Neither says lower, higher or agree.
const (
	Lower Side = iota
	Higher
	Neither
)

const (
	curvePrefix = "curve:"
	probePrefix = "probe:"
)

// Describe looks the metric up. An unknown one has no Kind.
func (m Metric) Describe() Description {
	for _, known := range table {
		if known.Metric == m {
			return known
		}
	}
	words := func(name string) string { return strings.ReplaceAll(name, "_", " ") }
	if name, ok := m.Curve(); ok {
		return Description{m, Diagnostic, Number, Neither, "last " + words(name), ""}
	}
	if name, ok := m.Probe(); ok {
		return Description{m, Diagnostic, Number, Neither, words(name), ""}
	}
	if m.IsOwn() {
		return m.describeOwn(words(string(m)))
	}
	return Description{Metric: m, Title: words(string(m))}
}

// Of lists the metrics of these kinds.
func Of(kinds ...Kind) (metrics []Metric) {
	for _, known := range table {
		if slices.Contains(kinds, known.Kind) {
			metrics = append(metrics, known.Metric)
		}
	}
	return metrics
}

// Is reports whether m is of this kind.
func (m Metric) Is(kind Kind) bool { return m.Describe().Kind == kind }

// Title is the metric's name in a heading.
func (m Metric) Title() string { return m.Describe().Title }

// IsAccuracy reports whether m is a share of the examples.
func (m Metric) IsAccuracy() bool { return m.Describe().Unit == Fraction }

// IsTime reports whether m is read off a clock, and so suffers when trials share a machine.
func (m Metric) IsTime() bool { return m.Describe().Unit == Seconds }

// HigherIsBetter is false of a metric that has no better side, too.
func (m Metric) HigherIsBetter() bool { return m.Describe().Better == Higher }

// HasBetterSide is false of figures that only describe.
func (m Metric) HasBetterSide() bool { return m.Describe().Better != Neither }

// Curve reports whether m is "curve:NAME", the last value of a curve that the optimizer records.
func (m Metric) Curve() (name string, ok bool) { return strings.CutPrefix(string(m), curvePrefix) }

// Probe reports whether m is "probe:NAME", a figure that the suite's probe measures.
func (m Metric) Probe() (name string, ok bool) { return strings.CutPrefix(string(m), probePrefix) }

// Check refuses a metric of any other kind than these.
func (m Metric) Check(kinds ...Kind) error {
	if slices.Contains(kinds, m.Describe().Kind) {
		return nil
	}
	var names []string
	for _, known := range Of(kinds...) {
		names = append(names, string(known))
	}
	if slices.Contains(kinds, Diagnostic) {
		names = append(names, curvePrefix+"NAME", probePrefix+"NAME")
	}
	err := usage.Unknown("metric", string(m), names)
	if m.IsOwn() {
		return fmt.Errorf("%w; a loss function's own score must end in _loss, _error, _accuracy or _score", err)
	}
	return err
}
