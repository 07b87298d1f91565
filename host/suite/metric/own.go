package metric

import (
	"regexp"
	"slices"
	"strings"
)

// ownScore matches the metric of a number that a task's loss function returns, such as "test_f1_score".
var ownScore = regexp.MustCompile(`^(?:train|validation|test)_[a-z][a-z0-9_]*$`)

// Score is the metric of a score on this split.
func (s Split) Score(name string) Metric { return Metric(string(s) + "_" + name) }

// ScoreName is a score's name without its split.
func (m Metric) ScoreName() string { return strings.TrimPrefix(string(m), string(m.Split())+"_") }

// IsOwn reports whether m is a score that only a task's loss function can give.
func (m Metric) IsOwn() bool {
	return !slices.ContainsFunc(table, func(known Description) bool { return known.Metric == m }) && ownScore.MatchString(string(m))
}

// describeOwn takes the better side from the last word, as scikit-learn does. Without one, a score has no Kind, and ranks nothing.
func (m Metric) describeOwn(title string) Description {
	unit := strings.ReplaceAll(string(m), "_", "-")
	switch m[strings.LastIndex(string(m), "_")+1:] {
	case "loss", "error":
		return Description{m, Score, Number, Lower, title, unit}
	case "accuracy", "score":
		return Description{m, Score, Fraction, Higher, title, unit}
	}
	return Description{Metric: m, Better: Neither, Title: title, BenchUnit: unit}
}
