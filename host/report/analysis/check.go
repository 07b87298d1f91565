package analysis

import (
	"cmp"
	"fmt"
	"math"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// NotRunReason ends the Reason of a check that lacks one of its rows.
const NotRunReason = " was not run"

// Check is one row set against another, or against a fixed Value, on one task.
type Check struct {
	Task, Row, Against string
	Value              *float64
	Metric             metric.Metric
	// At is the share of training at which a score is read, or 0 for its end.
	At float64
	// Effect is the row's value less the other's or, where Ratio is set, divided by it.
	// Its N counts seeds, or tuning trials for metric.StableRate.
	Effect stats.Summary
	Ratio  bool
	// Contended marks a timing taken beside other trials.
	Contended bool
	Verdict   Verdict
	// Absent names a row that was not run, and Untuned one that is untuned while the other is not. Neither check is decided.
	Absent, Untuned string
	// Reason says why there was too little to decide on.
	Reason string
	// Coverage sets the check beside its claim's scope.
	Coverage Coverage
}

// labels names the rows that the check is about.
func (c *Check) labels() []string {
	if c.Value != nil {
		return []string{c.Row}
	}
	return []string{c.Row, c.Against}
}

// centred is the Effect, with zero for no change.
func (c *Check) centred() stats.Summary {
	effect := c.Effect
	if c.Ratio {
		effect.Median, effect.Low, effect.High = effect.Median-1, effect.Low-1, effect.High-1
	}
	return effect
}

// Side is +1, 0 or −1 as the row's value is the higher, the same or the lower in the median.
func (c *Check) Side() (side int, significant bool) {
	effect := c.centred()
	return cmp.Compare(effect.Median, 0), effect.Sign() != 0
}

// Tied reports whether the whole interval is no change at all.
func (c *Check) Tied() bool {
	effect := c.centred()
	return effect.N > 0 && effect.Low == 0 && effect.High == 0
}

func (c *Check) decide(claim suite.Claim, task *Task) {
	c.Verdict = Undecided
	c.Ratio = claim.Factor > 0 || c.Metric == metric.StableRate && claim.Margin == 0
	seeds, failed := math.MaxInt, 0
	for _, label := range c.labels() {
		row := task.rowUnder(claim, label)
		switch {
		case row == nil:
			c.Absent, c.Reason = label, label+NotRunReason
			return
		case row.NotApplicable != "":
			c.Reason = label + " does not apply: " + row.NotApplicable
			return
		case c.Metric.IsTime():
			c.Contended = c.Contended || row.Contended()
		}
		seeds = min(seeds, row.Source.Seeds)
		if c.Metric != metric.StableRate && row.Failed(c.Metric) {
			failed++
		}
	}
	c.Untuned = c.untunedSide(task)
	if failed == 2 {
		c.Reason = "both failed, so they have no difference"
		if c.Metric.Is(metric.ToTarget) {
			c.Reason = "neither reached the target, so they have no difference"
		}
		return
	}

	// A failure is the worst loss, but neither the lowest nor the highest learned rate.
	pairs := pairing{task: task, measure: c.Metric, ratio: c.Ratio, unordered: !c.Metric.HasBetterSide() && claim.Relation != suite.Agree}
	margin, rounded := claim.Margin, false
	if c.Ratio {
		margin = math.Log(max(claim.Factor, 1))
	}
	if c.Metric == metric.StableRate {
		c.Effect = c.stableRateEffect(task, pairs.change)
	} else {
		row, against := task.Row(c.Row), task.Row(c.Against)
		c.Effect = WithTuningNoise(against, row, func(against, row *Row) stats.Summary { return pairs.effect(c.samples(against, row)) })
		rounded = pairs.rounded(c.samples(against, row))
	}

	switch {
	case c.Effect.N == 0:
		c.Reason = fmt.Sprintf("%s was not measured", c.Metric)
	case c.Untuned != "":
		c.Reason = c.Untuned + " is untuned and the other row is not, so the comparison decides nothing"
	case !c.Effect.Enough() && c.Metric == metric.StableRate:
		c.Reason = fmt.Sprintf("a verdict needs %d tuning trials", stats.EnoughSeeds)
	case !c.Effect.Enough() || seeds < stats.EnoughSeeds:
		c.Reason = fmt.Sprintf("a verdict needs %d seeds", stats.EnoughSeeds)
	default:
		c.Verdict = relate(claim.Relation, Direction(c.Metric), c.Effect, margin)
	}
	// With no margin to exceed, what rounding hides might have gone either way.
	if c.Verdict == Fails && margin == 0 && rounded && (c.Effect.Low == 0 || c.Effect.High == 0) {
		c.Verdict, c.Reason = Undecided, "a tie: float32 can't tell the two apart"
	}
	if c.Ratio && c.Effect.N > 0 {
		c.Effect.Median, c.Effect.Low, c.Effect.High = math.Exp(c.Effect.Median), math.Exp(c.Effect.Low), math.Exp(c.Effect.High)
	}
}

// untunedSide names the one of two rows that is untuned, if the other is not.
func (c *Check) untunedSide(task *Task) string {
	switch {
	case c.Value != nil || task.Row(c.Row).Untuned == task.Row(c.Against).Untuned:
		return ""
	case task.Row(c.Row).Untuned:
		return c.Row
	}
	return c.Against
}

// samples are the values that the check compares, for each seed.
func (c *Check) samples(against, row *Row) (base, other stats.Sample) {
	other = row.sampleAt(c.Metric, c.At)
	if c.Value == nil {
		return against.sampleAt(c.Metric, c.At), other
	}
	base = stats.Sample{}
	for seed := range other {
		base[seed] = *c.Value
	}
	return base, other
}

// stableRateEffect compares two limits, each known only to lie between two of the rates tried.
func (c *Check) stableRateEffect(task *Task, change func(base, other float64) float64) stats.Summary {
	limit := task.Row(c.Row).StableRate()
	base := stats.Summary{N: limit.N}
	if c.Value == nil {
		base = task.Row(c.Against).StableRate()
	} else {
		base.Median, base.Low, base.High = *c.Value, *c.Value, *c.Value
	}
	return stats.Summary{
		Median: change(base.Median, limit.Median),
		Low:    change(base.High, limit.Low),
		High:   change(base.Low, limit.High),
		N:      min(base.N, limit.N),
	}
}

// relate holds if the relation is true of the whole interval, and fails if it is true of none of it.
func relate(relation suite.Relation, better stats.Direction, effect stats.Summary, margin float64) Verdict {
	switch relation {
	case suite.Lower:
		better = stats.Lower
	case suite.Higher:
		better = stats.Higher
	}
	least := min(better.Gain(effect.Low), better.Gain(effect.High))
	most := max(better.Gain(effect.Low), better.Gain(effect.High))

	holds, fails := least > margin, most <= margin
	switch relation {
	case suite.NotWorse:
		holds, fails = least >= -margin, most < -margin
	case suite.Agree:
		holds, fails = least >= -margin && most <= margin, most < -margin || least > margin
	}
	switch {
	case holds:
		return Holds
	case fails:
		return Fails
	}
	return Undecided
}
