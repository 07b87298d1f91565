// Package journal keeps the account of a trial's grants: their time, losses, work, curves and warnings.
package journal

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/optzoo/optzoo/internal/finite"
)

// MaxWarnings is how many of a trial's warnings are kept.
const MaxWarnings = 20

// Diverged is the rule for training that has broken down: a loss that is not finite, or a million times the first.
func Diverged(first, loss float64) bool {
	return !finite.Is(loss) || (first > 0 && loss >= 1e6*first)
}

// EndedHigher is the rule for training that ran its course and did harm: the loss at least doubled, and rose by at least 1.
// A ratio alone would fail a model that starts near zero. 1 is a nat, or the variance of a standardized target.
func EndedHigher(first, last float64) bool { return last-first >= max(math.Abs(first), 1) }

// Progress tells what a grant did.
type Progress struct {
	Steps     int                // steps that were completed
	Elapsed   time.Duration      // from the grant to the end of its last command
	Loading   time.Duration      // spent waiting for data, and left out of Elapsed
	MeanLoss  float64            // over the steps' own batches; 0 if no step took a loss
	Gradients float64            // derivative passes, each counted by its share of the parameters
	Diverged  bool               // a step's loss broke the rule of Diverged
	Curves    map[string]float64 // the last value of each curve so far
	Warnings  []string           // each warning so far, once
}

// Journal is one trial's. A loss or a curve's value is announced where the plugin asks for it, and
// is filled in when the engine has computed it. What was announced after a divergence never happened.
type Journal struct {
	// These three go into a checkpoint.
	FirstLoss float64 // the first that was above zero
	Curves    map[string]float64
	Warnings  []string

	awaited  []entry
	diverged bool
	granted  time.Time
	loading  time.Duration
	work
	losses  int
	lossSum float64
}

// work is counted from the start of a grant.
type work struct {
	steps     int
	gradients float64
}

// entry is a value to come: a curve's, or else a loss.
type entry struct {
	curve    string
	first    bool // of its curve
	work     work
	warnings int
}

// New returns an empty journal.
func New() *Journal { return &Journal{Curves: map[string]float64{}} }

// Grant starts the clock, and the counts afresh.
func (j *Journal) Grant() {
	j.granted, j.loading, j.work, j.losses, j.lossSum = time.Now(), 0, work{}, 0, 0
}

// Discount takes time off the grant's clock.
func (j *Journal) Discount(spent time.Duration) { j.granted = j.granted.Add(spent) }

// CountLoading moves time from the grant's clock to that of waiting for data.
func (j *Journal) CountLoading(spent time.Duration) {
	j.Discount(spent)
	j.loading += spent
}

// CountStep counts a step that is complete.
func (j *Journal) CountStep() { j.steps++ }

// CountDerivative counts a pass through a share of the parameters.
func (j *Journal) CountDerivative(share float64) { j.gradients += share }

// Warn keeps a warning, unless it is known or there are too many.
func (j *Journal) Warn(text string) {
	if len(j.Warnings) < MaxWarnings && !slices.Contains(j.Warnings, text) {
		j.Warnings = append(j.Warnings, text)
	}
}

// AwaitLoss announces a step's own loss.
func (j *Journal) AwaitLoss() {
	j.awaited = append(j.awaited, entry{work: j.work, warnings: len(j.Warnings)})
}

// AwaitCurve announces a value of a curve, which is NaN until its first has come.
func (j *Journal) AwaitCurve(name string) {
	_, known := j.Curves[name]
	if !known {
		j.Curves[name] = math.NaN()
	}
	j.awaited = append(j.awaited, entry{curve: name, first: !known})
}

// Fill takes the values of the earliest announcements.
func (j *Journal) Fill(values []float64) {
	for i, value := range values {
		switch e := j.awaited[i]; {
		case j.diverged && e.first:
			delete(j.Curves, e.curve)
		case j.diverged:
		case e.curve != "":
			j.Curves[e.curve] = value
		default:
			j.noteLoss(value, e)
		}
	}
	j.awaited = slices.Delete(j.awaited, 0, len(values))
}

func (j *Journal) noteLoss(loss float64, at entry) {
	if j.FirstLoss == 0 {
		j.FirstLoss = loss
	}
	j.lossSum += loss
	j.losses++
	if j.diverged = Diverged(j.FirstLoss, loss); j.diverged {
		j.work, j.Warnings = at.work, j.Warnings[:at.warnings]
	}
}

// Diverged reports whether a loss that has come broke the rule.
func (j *Journal) Diverged() bool { return j.diverged }

// Progress tells what the grant has done until now.
func (j *Journal) Progress() Progress {
	return Progress{
		Steps:     j.steps,
		Elapsed:   time.Since(j.granted),
		Loading:   j.loading,
		MeanLoss:  j.lossSum / float64(max(j.losses, 1)),
		Gradients: j.gradients,
		Diverged:  j.diverged,
		Curves:    maps.Clone(j.Curves),
		Warnings:  slices.Clone(j.Warnings),
	}
}
