// Package metric describes each figure by which optimizers are ranked or a claim is judged.
package metric

import (
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// Metric names a figure by which rows are ranked or a claim is judged.
type Metric string

// The scores of a model, measured at a trial's last step. An accuracy is a fraction of 1.
const (
	TrainLoss          Metric = "train_loss"
	TrainAccuracy      Metric = "train_accuracy"
	ValidationLoss     Metric = "validation_loss"
	ValidationAccuracy Metric = "validation_accuracy"
	TestLoss           Metric = "test_loss"
	TestAccuracy       Metric = "test_accuracy"
)

// The costs of a trial. Those "to target" are read where its history first crosses the task's target.
const (
	TimePerStep       Metric = "time_per_step"
	Memory            Metric = "memory"
	StepsToTarget     Metric = "steps_to_target"
	GradientsToTarget Metric = "gradients_to_target"
	SecondsToTarget   Metric = "seconds_to_target"
)

// StableRate is the largest lr among a row's tuning trials that ended well, at
// a lower training loss than they began with. A row has one, not one for each seed.
const StableRate Metric = "stable_rate"

const (
	curvePrefix = "curve:"
	probePrefix = "probe:"
)

var (
	scores = []Metric{TrainLoss, TrainAccuracy, ValidationLoss, ValidationAccuracy, TestLoss, TestAccuracy}
	costs  = []Metric{TimePerStep, Memory, StepsToTarget, GradientsToTarget, SecondsToTarget}
)

// Scores lists the losses and accuracies.
func Scores() []Metric { return slices.Clone(scores) }

// Curve reports whether m is "curve:NAME", the last value of a curve that the optimizer records.
func (m Metric) Curve() (name string, ok bool) { return strings.CutPrefix(string(m), curvePrefix) }

// Probe reports whether m is "probe:NAME", a figure that the suite's probe measures.
func (m Metric) Probe() (name string, ok bool) { return strings.CutPrefix(string(m), probePrefix) }

// IsAccuracy reports whether m is one of the three accuracies.
func (m Metric) IsAccuracy() bool {
	return m == TrainAccuracy || m == ValidationAccuracy || m == TestAccuracy
}

// Perplexity reports whether m is a split's perplexity, and gives the loss of which that is the exponential.
func (m Metric) Perplexity() (loss Metric, ok bool) {
	return m.Split().Loss(), m == m.Split().Perplexity()
}

// HigherIsBetter is true of accuracies and of StableRate. Curves and probe
// figures have no better side: claims about them say lower, higher or agree.
func (m Metric) HigherIsBetter() bool { return m.IsAccuracy() || m == StableRate }

// TunedOn is the score that chooses a winner when m is the one reported. It is never a test score.
func (m Metric) TunedOn() Metric {
	switch m {
	case TestLoss:
		return ValidationLoss
	case TestAccuracy:
		return ValidationAccuracy
	default:
		return m
	}
}

// HasBetterSide is false of figures that are only descriptions.
func (m Metric) HasBetterSide() bool {
	_, curve := m.Curve()
	_, probe := m.Probe()
	return !curve && !probe
}

// CheckScore refuses all but a loss or an accuracy.
func (m Metric) CheckScore() error {
	if slices.Contains(scores, m) {
		return nil
	}
	return usage.Unknown("metric", string(m), texts(scores))
}

// Check refuses a metric that no claim can be about.
func (m Metric) Check() error {
	known := slices.Concat(scores, costs, []Metric{StableRate})
	if slices.Contains(known, m) || !m.HasBetterSide() {
		return nil
	}
	return usage.Unknown("metric", string(m), append(texts(known), curvePrefix+"NAME", probePrefix+"NAME"))
}

func texts[T ~string](values []T) []string {
	plain := make([]string, len(values))
	for i, value := range values {
		plain[i] = string(value)
	}
	return plain
}

// Split names one of a task's three data sets.
type Split string

// The splits.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

// Loss is the metric of the loss on this split.
func (s Split) Loss() Metric { return Metric(s + "_loss") }

// Accuracy is the metric of the accuracy on this split.
func (s Split) Accuracy() Metric { return Metric(s + "_accuracy") }

// Perplexity is the metric that reports show beside a text's loss on this split.
func (s Split) Perplexity() Metric { return Metric(s + "_perplexity") }

// Splits lists the splits.
func Splits() []Split { return []Split{Train, Validation, Test} }

// Split is the data set on which a score is measured.
func (m Metric) Split() Split {
	name, _, _ := strings.Cut(string(m), "_")
	return Split(name)
}
