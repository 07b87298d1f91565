package surrogate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/optzoo/optzoo/host/store"
)

// leastRepeats is how many times points must have run again from a new seed, to show how much the seed matters.
const leastRepeats = 5

// contender is a point that has never failed, with its trial nearest to some length.
type contender struct {
	observation
	// These are its logError at that length, less the best of the reference. At the edge of chaos a good run
	// may be luck. So only its worst run counts toward what a point has proven, and a single run only if it was bad.
	promised, proven float64
}

// Promising ranks the points that never failed by their expected score at a length, and gives a trial of each.
func (m *Model) Promising(length store.Length) []int {
	return m.rank(length, func(a, b contender) int { return cmp.Compare(a.promised, b.promised) })
}

// Proven is like Promising, but those that have run nearest to that length come first.
func (m *Model) Proven(length store.Length) []int {
	return m.rank(length, func(a, b contender) int {
		return cmp.Or(cmp.Compare(a.distance(length), b.distance(length)), cmp.Compare(a.proven, b.proven))
	})
}

// rank gives a trial of each contender, the first by some order first. Those that the process was given no trial of
// come last, since it can expect much of a point that is known to be bad.
func (m *Model) rank(length store.Length, order func(a, b contender) int) (trials []int) {
	out, places := map[string]bool{}, map[string]int{}
	for _, o := range m.all {
		out[o.id] = out[o.id] || o.failed()
	}
	runs := m.runsAt(length)
	seedNoise := m.seedNoise(runs)
	var contenders []contender
	for _, o := range m.all {
		switch place, seen := places[o.id]; {
		case out[o.id]:
		case !seen:
			places[o.id] = len(contenders)
			contenders = append(contenders, m.judge(o, length, runs[o.id], seedNoise))
		case o.distance(length) <= contenders[place].distance(length):
			contenders[place].observation = o
		}
	}
	modelled := map[string]int{}
	for _, o := range m.observations {
		modelled[o.id] = 1
	}
	slices.SortStableFunc(contenders, func(a, b contender) int { return cmp.Or(modelled[b.id]-modelled[a.id], order(a, b)) })
	for _, c := range contenders {
		trials = append(trials, c.trial)
	}
	return trials
}

// runsAt gives each point's logErrors at a length, less the best of the reference. There are none unless that has the same length.
func (m *Model) runsAt(length store.Length) map[string][]float64 {
	runs := map[string][]float64{}
	for _, o := range m.all {
		if !o.failed() && o.distance(length) == 0 && o.logLength == m.reference.logLength {
			runs[o.id] = append(runs[o.id], o.logError-m.best)
		}
	}
	return runs
}

// seedNoise is the usual deviation of a point's logError from seed to seed. It is infinite while that is unknown.
// It takes in what a seed adds to all points alike, so where that is large, runs from different seeds are not trusted.
func (m *Model) seedNoise(runs map[string][]float64) float64 {
	if m.noiseless {
		return 0
	}
	var changes []float64
	for _, own := range runs {
		for i := range len(own) - 1 {
			changes = append(changes, math.Abs(own[i+1]-own[i]))
		}
	}
	if len(changes) < leastRepeats {
		return math.Inf(1)
	}
	slices.Sort(changes)
	return stat.Quantile(0.5, stat.Empirical, changes, nil) / distuv.Normal{Sigma: math.Sqrt2}.Quantile(0.75)
}

// judge weighs what the process expects of a point against the point's own runs. The process is smooth, and takes all
// else for noise. But as much of that as the seeds don't explain is roughness, which the point will show again.
func (m *Model) judge(o observation, length store.Length, own []float64, seedNoise float64) contender {
	y := m.mean(input{o.x, logLength(length)}) + m.offset(m.reference)
	smooth, noise := m.warp.gap(y), m.noise*m.warp.slope(y)
	roughness := noise*noise - seedNoise*seedNoise
	if len(own) == 0 || roughness <= 0 {
		return contender{o, smooth, smooth}
	}
	trust := roughness / (roughness + seedNoise*seedNoise/float64(len(own)))
	weighed := func(score float64) float64 { return (1-trust)*smooth + trust*score }
	if len(own) == 1 && !m.noiseless {
		return contender{o, weighed(own[0]), max(smooth, weighed(own[0]))}
	}
	return contender{o, weighed(stat.Mean(own, nil)), weighed(slices.Max(own))}
}
