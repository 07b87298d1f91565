package metric

import "strings"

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

// Split is the data set on which a score is measured.
func (m Metric) Split() Split {
	name, _, _ := strings.Cut(string(m), "_")
	return Split(name)
}

// TunedOn is the score that chooses a winner when m is the one reported. It is never a test score.
func (m Metric) TunedOn() Metric {
	if score, onTest := strings.CutPrefix(string(m), string(Test)); onTest {
		return Metric(string(Validation) + score)
	}
	return m
}
