package surrogate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/optzoo/optzoo/host/store"
)

// rival is a position set against the leader: the posterior of f(leader) − f(x), which is positive where x is better.
type rival struct {
	input
	gain, variance float64
	// explained has what each observation, and each rival chosen since, tells of that difference.
	explained []float64
	// withLeader is the prior covariance of the two.
	withLeader float64
}

func (r rival) deviation() float64 { return math.Sqrt(max(r.variance, 1e-12)) }

// contest sets positions against a leader at its length.
func (p *process) contest(leader input, positions []Position) []rival {
	if len(positions) == 0 {
		return nil
	}
	n := len(p.observations)
	toLeader := make([]float64, n)
	for j, o := range p.observations {
		toLeader[j], _ = p.at(leader, o.input)
	}
	rivals, cross := make([]rival, len(positions)), mat.NewDense(len(positions), n, nil)
	for i, x := range positions {
		r := rival{input: input{x, leader.logLength}, explained: cross.RawRowView(i)[:n:n]}
		for j, o := range p.observations {
			covariance, _ := p.at(r.input, o.input)
			r.explained[j] = toLeader[j] - covariance
		}
		r.gain = p.bowl(leader.x) - p.bowl(x) + floats.Dot(r.explained, p.weights.RawVector().Data)
		r.withLeader, _ = p.at(r.input, leader)
		rivals[i] = r
	}
	blas64.Trsm(blas.Right, blas.NoTrans, 1, p.factor.RawU().(*mat.TriDense).RawTriangular(), cross.RawMatrix())
	for i := range rivals {
		rivals[i].variance = p.covariance(rivals[i], rivals[i])
	}
	return rivals
}

// covariance is that of two rivals' differences from their leader.
func (p *process) covariance(a, b rival) float64 {
	between, _ := p.at(a.input, b.input)
	return p.signal*p.signal - a.withLeader - b.withLeader + between - floats.Dot(a.explained, b.explained)
}

// believe narrows the rivals as a trial of the chosen one will, whatever its result.
func (p *process) believe(chosen rival, rivals []rival) {
	deviation := math.Sqrt(chosen.variance + p.noise*p.noise)
	for i := range rivals {
		r := &rivals[i]
		told := p.covariance(*r, chosen) / deviation
		r.explained, r.variance = append(r.explained, told), r.variance-told*told
	}
}

// Request says what kind of points are wanted.
type Request struct {
	Count  int
	Length store.Length
	// Leader is the best point so far, and Pending those that will run beside the new ones.
	Leader  Position
	Pending []Position
	// Daring scales the uncertainty. At 1 the choice is by expected improvement, and near 0 by the expected score.
	Daring float64
	// Spacing is the distance, in the kernel's scales, that the new points keep from the Taken ones and from each other if they can.
	// With few trials the model is too sure of itself, and would spend them all on one spot.
	Spacing float64
	Taken   []Position
	// Snap moves a position to the nearest that can be run, unless that is not to be.
	Snap   func(Position) (Position, bool)
	Random *rand.Rand
}

// Propose chooses the points with the greatest expected improvement on the leader. There are fewer if the space runs out.
func (m *Model) Propose(r Request) (chosen []Position) {
	improvement := func(c rival) float64 {
		deviation := r.Daring * c.deviation()
		z := c.gain / deviation
		return c.gain*distuv.UnitNormal.CDF(z) + deviation*distuv.UnitNormal.Prob(z)
	}
	leader := input{r.Leader, logLength(r.Length)}
	rivals := append(m.contest(leader, r.Pending), m.survey(leader, improvement, r.Snap, r.Random)...)
	for range r.Pending {
		m.believe(rivals[0], rivals[1:])
		rivals = rivals[1:]
	}
	taken := slices.Clone(r.Taken)
	spaced := func(c rival) float64 {
		if slices.ContainsFunc(taken, func(x Position) bool { return m.squaredDistance(x, c.x) < r.Spacing*r.Spacing }) {
			return 1e-6 * improvement(c)
		}
		return improvement(c)
	}
	for len(chosen) < r.Count && len(rivals) > 0 {
		next := rivals[best(rivals, spaced)]
		taken = append(taken, next.x)
		chosen = append(chosen, next.x)
		rivals = slices.DeleteFunc(rivals, func(c rival) bool { return slices.Equal(c.x, next.x) })
		m.believe(next, rivals)
	}
	return chosen
}

func best(rivals []rival, merit func(rival) float64) int {
	merits := make([]float64, len(rivals))
	for i, r := range rivals {
		merits[i] = merit(r)
	}
	return floats.MaxIdx(merits)
}

// survey looks for high merit: all over the space, then near the leader, and then ever nearer the best so far.
func (m *Model) survey(leader input, merit func(rival) float64, snap func(Position) (Position, bool), random *rand.Rand) (rivals []rival) {
	draws := 12 * (len(m.space) + 1)
	centre := leader.x
	for pass, reach := range []float64{math.Inf(1), 0.25, 0.1, 0.1, 0.03} {
		if pass > 2 && len(rivals) > 0 {
			centre = rivals[best(rivals, merit)].x
		}
		var positions []Position
		for range draws {
			if x, allowed := snap(m.near(centre, reach, random)); allowed {
				positions = append(positions, x)
			}
		}
		rivals = append(rivals, m.contest(leader, positions)...)
	}
	return rivals
}

// near draws a position around another. Reach is the deviation, as a share of each dimension's scale.
func (m *Model) near(centre Position, reach float64, random *rand.Rand) Position {
	x := slices.Clone(centre)
	for i, d := range m.space {
		switch {
		case d.Choice && random.Float64() < reach:
			x[i] = float64(random.IntN(len(d.Values)))
		case d.Choice:
		case math.IsInf(reach, 1):
			x[i] = random.Float64()
		default:
			x[i] = min(max(x[i]+reach*min(m.scales[i], 1)*random.NormFloat64(), 0), 1)
		}
	}
	return x
}
