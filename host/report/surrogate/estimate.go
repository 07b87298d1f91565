package surrogate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/optzoo/optzoo/host/store"
)

// reach is the deviations to each end of a 95% interval.
var reach = distuv.UnitNormal.Quantile(0.975)

// Estimate is the score that a position is expected to have at the length that the model was asked about, with its 95% interval.
type Estimate struct {
	Score, Best, Worst float64
	// Fails is true if the nearest trial did. The model then knows only that the position is bad.
	Fails bool
}

// Estimates gives those of some positions. The intervals are of their differences from the leader.
func (m *Model) Estimates(leader Position, positions ...Position) []Estimate {
	at := input{leader, m.reference.logLength}
	level := m.mean(at) + m.offset(m.reference)
	score := func(gain float64) float64 { return m.measure.scoreOf(m.best + m.warp.gap(level-gain)) }
	var estimates []Estimate
	for _, r := range m.contest(at, positions) {
		e := Estimate{Score: score(r.gain), Best: score(r.gain + reach*r.deviation()), Worst: score(r.gain - reach*r.deviation())}
		nearest := slices.MinFunc(m.all, func(a, b observation) int {
			return cmp.Compare(m.squaredDistance(a.x, r.x), m.squaredDistance(b.x, r.x))
		})
		e.Fails = nearest.failed()
		estimates = append(estimates, e)
	}
	return estimates
}

// Lead is by how many deviations one position is expected to be better than another, in runs of a length.
func (m *Model) Lead(leader, other Position, length store.Length) float64 {
	r := m.contest(input{leader, logLength(length)}, []Position{other})[0]
	return -r.gain / r.deviation()
}

// Shortfall bounds how far the winner may be from the best point of its space:
// the logarithm of the factor by which that one's loss, or error rate, may be lower.
func (m *Model) Shortfall(winner Position) float64 {
	hope := func(r rival) float64 {
		if m.noiseless && !slices.Equal(r.x, winner) { // then what looks like noise belongs to the point, and a search can gain from it
			r.variance += 2 * m.noise * m.noise
		}
		return r.gain + reach*r.deviation()
	}
	at := input{winner, m.reference.logLength}
	rivals := m.survey(at, hope, m.allowed, rand.New(rand.NewPCG(1, 1)))
	// The warp admits no score much below the best one seen, so the gain is measured as a loss of the same size.
	return m.warp.slope(m.mean(at)+m.offset(m.reference)) * math.Expm1(max(hope(rivals[best(rivals, hope)]), 0))
}

// allowed moves a position onto the values of each list of numbers. It stretches ranges, as the best may lie beyond a winner at an end.
func (m *Model) allowed(x Position) (Position, bool) {
	for i, d := range m.space {
		switch {
		case d.Choice:
		case d.Values != nil:
			x[i] = d.Share(d.Nearest(x[i]))
		default:
			x[i] = 0.5 + 1.1*(x[i]-0.5)
		}
	}
	return x, true
}
