package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
)

func (r *Row) repeats(original *Row) bool { return r.Repeats(original.Row) }

// setRerunsApart leaves a rerun among the ranked rows only if the run lacks the row that it repeats.
func (t *Task) setRerunsApart() {
	all := t.Ranked
	t.Ranked = nil
	for _, row := range all {
		if slices.ContainsFunc(all, row.repeats) {
			t.Reruns = append(t.Reruns, row)
		} else {
			t.Ranked = append(t.Ranked, row)
		}
	}
}

// idealLadder is the Ladder as perfect tuning might have left it.
func (t *Task) idealLadder() (ladder []*Row) {
	for _, rung := range t.Ladder {
		ladder = append(ladder, rung.Ideal())
	}
	return ladder
}

func (t *Task) findLadder() []*Row {
	base := t.Row(t.Baseline)
	if base == nil {
		return nil
	}
	ladder := slices.DeleteFunc(slices.Clone(t.Reruns), func(row *Row) bool { return !row.repeats(base) })
	if len(ladder) == 0 {
		return nil
	}
	ladder = append(ladder, base)
	slices.SortFunc(ladder, func(a, b *Row) int { return cmp.Compare(a.Rerun.Stretch(), b.Rerun.Stretch()) })
	return ladder
}

// Bracket holds a figure that on some seeds is known only to lie past a bound. Least and Most
// summarize the least and the most that it can be on each, and are equal if there are no such seeds.
type Bracket struct{ Least, Most stats.Summary }

// Exactly is the Bracket of a figure that is known on every seed.
func Exactly(figure stats.Summary) Bracket { return Bracket{figure, figure} }

// Interval holds the true median at least as surely as a Summary's does.
func (b Bracket) Interval() stats.Summary {
	return stats.Summary{Median: b.Least.Median, Low: b.Least.Low, High: b.Most.High, N: b.Least.N}
}

// Failed reports whether the figure is 0 in the median, as a speed-up is if the trials failed.
func (b Bracket) Failed() bool { return b.Most.Median == 0 }

// between widens the interval down to that of one bracket, and up to that of another.
func (b Bracket) between(least, most Bracket) Bracket {
	widen := func(own, low, high stats.Summary) stats.Summary {
		return own.Covering(stats.Summary{Low: low.Low, High: high.High})
	}
	return Bracket{widen(b.Least, least.Least, most.Least), widen(b.Most, least.Most, most.Most)}
}

// SpeedUp is what the baseline takes to end at a row's score, over what the row took. A failed trial has 0.
type SpeedUp struct {
	Steps, Seconds Bracket
	// Above and Below count the seeds that ended better than all the baseline's runs, and worse than its shortest.
	Above, Below int
	// Stalled counts the seeds on which the baseline's longest run was not its best, as when it overfits.
	Stalled int
}

// SpeedUp compares each of the row's trials with the Ladder's on the same seed, if there are any such pairs.
func (r *Row) SpeedUp() (speedUp SpeedUp, ok bool) {
	ladder := r.Task.Ladder
	if slices.Contains(ladder, r) {
		return speedUp, false
	}
	speedUp, ok = r.speedUpOver(ladder)
	least, _ := r.speedUpOver(r.Task.idealLadder())
	most, _ := r.Ideal().speedUpOver(ladder)
	speedUp.Steps, speedUp.Seconds = speedUp.Steps.between(least.Steps, most.Steps), speedUp.Seconds.between(least.Seconds, most.Seconds)
	return speedUp, ok
}

func (r *Row) speedUpOver(ladder []*Row) (speedUp SpeedUp, ok bool) {
	var steps, seconds bounds
	for _, result := range r.Results {
		rungs := rungsOf(ladder, result.Key.Seed)
		if len(rungs) == 0 {
			continue
		}
		if r.Task.bestRung(rungs) < len(rungs)-1 {
			speedUp.Stalled++
		}
		if result.Status != store.OK {
			steps.add(0, inRange)
			seconds.add(0, inRange)
			continue
		}
		if result.Steps == 0 || result.Seconds == 0 {
			continue
		}
		needed, side := r.Task.effortFor(result.Final[r.Task.Metric], rungs)
		steps.add(needed.steps/float64(result.Steps), side)
		seconds.add(needed.seconds/result.Seconds, side)
		switch side {
		case aboveRange:
			speedUp.Above++
		case belowRange:
			speedUp.Below++
		}
	}
	speedUp.Steps, speedUp.Seconds = steps.bracket(), seconds.bracket()
	return speedUp, len(steps.least) > 0
}

// rungsOf lists a ladder's trials of one seed that ended well.
func rungsOf(ladder []*Row, seed uint64) (rungs []*store.Result) {
	for _, row := range ladder {
		for _, result := range row.Results {
			if result.Key.Seed == seed && result.Status == store.OK && result.Steps > 0 {
				rungs = append(rungs, result)
			}
		}
	}
	return rungs
}

type effort struct{ steps, seconds float64 }

// side says where a score lies beside those of a ladder.
type side int

const (
	inRange side = iota
	aboveRange
	belowRange
)

// effortFor finds the first of the rungs that ends at a score or better, and interpolates from the one before,
// with the logarithm of the effort linear in the score. Outside their range it gives that of the best, or the shortest.
func (t *Task) effortFor(score float64, rungs []*store.Result) (effort, side) {
	of := func(rung int) effort { return effort{float64(rungs[rung].Steps), rungs[rung].Seconds} }
	after := slices.IndexFunc(rungs, func(rung *store.Result) bool { return Direction(t.Metric).Gain(rung.Final[t.Metric]-score) >= 0 })
	switch {
	case after < 0:
		return of(t.bestRung(rungs)), aboveRange
	case rungs[after].Final[t.Metric] == score:
		return of(after), inRange
	case after == 0:
		return of(0), belowRange
	}
	from, to := rungs[after-1].Final[t.Metric], rungs[after].Final[t.Metric]
	part := (score - from) / (to - from)
	mix := func(a, b float64) float64 { return math.Pow(a, 1-part) * math.Pow(b, part) }
	return effort{mix(of(after-1).steps, of(after).steps), mix(of(after-1).seconds, of(after).seconds)}, inRange
}

func (t *Task) bestRung(rungs []*store.Result) (best int) {
	for i, rung := range rungs {
		if Direction(t.Metric).Gain(rung.Final[t.Metric]-rungs[best].Final[t.Metric]) > 0 {
			best = i
		}
	}
	return best
}

// bounds gathers a Bracket, seed by seed.
type bounds struct{ least, most []float64 }

func (b *bounds) add(ratio float64, lies side) {
	least, most := ratio, ratio
	switch lies {
	case aboveRange:
		most = math.Inf(1)
	case belowRange:
		least = 0
	}
	b.least, b.most = append(b.least, least), append(b.most, most)
}

func (b *bounds) bracket() Bracket { return Bracket{stats.Summarize(b.least), stats.Summarize(b.most)} }
