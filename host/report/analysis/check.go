package analysis

import (
	"fmt"
	"math"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite"
)

// Check is one row set against another, or against a fixed Value, on one task.
type Check struct {
	Task, Row, Against string
	Value              *float64
	Metric             suite.Metric
	// Effect is the row's value less the other's or, where Ratio is set, divided by it.
	// Its N counts seeds, or tuning trials for suite.StableRate.
	Effect stats.Summary
	Ratio  bool
	// Contended marks a timing taken beside other trials.
	Contended bool
	Verdict   Verdict
	// Reason says why there was too little to decide on.
	Reason string
}

func (c *Check) decide(claim suite.Claim, task *Task, seeds int) {
	c.Verdict = Undecided
	c.Ratio = claim.Factor > 0 || c.Metric == suite.StableRate && claim.Margin == 0
	labels := []string{c.Row, c.Against}
	if c.Value != nil {
		labels = labels[:1]
	}
	for _, label := range labels {
		switch row := task.Row(label); {
		case row == nil:
			c.Reason = label + " was not run"
			return
		case row.NotApplicable != "":
			c.Reason = label + " does not apply: " + row.NotApplicable
			return
		case c.Metric == suite.TimePerStep || c.Metric == suite.SecondsToTarget:
			c.Contended = c.Contended || row.Contended()
		}
	}

	// A ratio is judged by its logarithm, so that both kinds of effect are symmetric about zero.
	change, margin := stats.Difference, claim.Margin
	if c.Ratio {
		change, margin = logRatio, math.Log(max(claim.Factor, 1))
	}
	if c.Metric == suite.StableRate {
		c.Effect = c.stableRateEffect(task, change)
	} else {
		c.Effect = c.pairedEffect(task, claim.Relation, change)
	}

	switch {
	case c.Effect.N == 0:
		c.Reason = fmt.Sprintf("%s was not measured", c.Metric)
	case !c.Effect.Enough() && c.Metric == suite.StableRate:
		c.Reason = fmt.Sprintf("a verdict needs %d tuning trials", stats.EnoughSeeds)
	case !c.Effect.Enough() || seeds < stats.EnoughSeeds:
		c.Reason = fmt.Sprintf("a verdict needs %d seeds", stats.EnoughSeeds)
	default:
		c.Verdict = relate(claim.Relation, Direction(c.Metric), c.Effect, margin)
	}
	if c.Ratio && c.Effect.N > 0 {
		c.Effect.Median, c.Effect.Low, c.Effect.High = math.Exp(c.Effect.Median), math.Exp(c.Effect.Low), math.Exp(c.Effect.High)
	}
}

// pairedEffect summarizes the change on each seed. A seed on which it can't be
// known, as when both sides failed, widens the interval both ways.
func (c *Check) pairedEffect(task *Task, relation suite.Relation, change func(base, other float64) float64) stats.Summary {
	sample, base := task.Row(c.Row).Sample(c.Metric), stats.Sample{}
	if c.Value == nil {
		base = task.Row(c.Against).Sample(c.Metric)
	} else {
		for seed := range sample {
			base[seed] = *c.Value
		}
	}

	// A failure is the worst loss, but neither the lowest nor the highest learned rate.
	_, curve := c.Metric.Curve()
	_, probe := c.Metric.Probe()
	unordered := (curve || probe) && relation != suite.Agree

	assuming := func(unknown float64) stats.Summary {
		return stats.Paired(base, sample, func(from, to float64) float64 {
			effect := change(from, to)
			bothFailed := !stats.Finite(from) && !stats.Finite(to)
			oneFailed := !stats.Finite(from) || !stats.Finite(to)
			if bothFailed || oneFailed && unordered || math.IsNaN(effect) {
				return unknown
			}
			return effect
		})
	}
	effect := assuming(0)
	effect.Low, effect.High = assuming(math.Inf(-1)).Low, assuming(math.Inf(1)).High
	return effect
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

// logRatio is NaN for values of opposite signs.
func logRatio(base, other float64) float64 {
	if base == other || !stats.Finite(base) || !stats.Finite(other) {
		return stats.Difference(base, other)
	}
	return math.Log(other / base)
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
