package tune

import (
	"github.com/optzoo/optzoo/host/report/surrogate"
	"github.com/optzoo/optzoo/host/store"
)

const (
	// The first points keep so far from the ends of the range, give or take the jitter. A learning rate is mostly useless at both.
	usualMargin, rateMargin, jitter = 0.1, 0.22, 0.04
	// lastDaring is that of a search's last round, whose results can teach nothing and can only win.
	lastDaring = 0.3
)

// picker chooses the points of one stage, none of them twice.
type picker struct {
	*refiner
	// The stage has count trials of this length.
	length store.Length
	count  int
	taken  map[string]point
}

func (k picker) free(p point) bool { return k.space.allows(p) && k.taken[p.id()] == nil }

// take gives the first n of some points that are free.
func (k picker) take(n int, offered []point) (points []point) {
	for _, p := range offered {
		if len(points) < n && k.free(p) {
			points, k.taken[p.id()] = append(points, p), p
		}
	}
	return points
}

// explore gives the optimizer's defaults and points across the space, or ever more of those while every trial fails.
func (k picker) explore(n int) []point {
	if len(k.known) > 0 {
		if rate := &k.space[0]; rate.Rate {
			rate.growAround(rate.Low) // most likely the steps are too long
		}
		for _, trial := range k.known {
			k.taken[k.space.pointOf(trial).id()] = k.space.pointOf(trial)
		}
		return k.take(n, k.space.spread(len(k.known)+n, k.Seed))
	}
	offered := []point{k.space.start()}
	for _, shares := range k.latinHypercube(n - 1) {
		offered = append(offered, k.space.at(shares))
	}
	return k.take(n, append(offered, k.space.spread(4*n, k.Seed)...)) // in a list, those may have met
}

// latinHypercube gives each dimension n levels, from near one end of its range to near the other, and pairs them at random.
// The model can't suspect a gain at an end that no trial has come near.
func (k picker) latinHypercube(n int) [][]float64 {
	rows := make([][]float64, n)
	for _, d := range k.space {
		margin := usualMargin
		if d.Rate {
			margin = rateMargin
		}
		for row, level := range k.random.Perm(n) {
			share := margin + (1-2*margin)*float64(level)/float64(max(n-1, 1))
			rows[row] = append(rows[row], share+jitter*(2*k.random.Float64()-1))
		}
	}
	return rows
}

// improve gives n points: those that the model expects to improve the most on the leaders. In a stage's first round, half are the leaders.
func (k picker) improve(leaders []point, n int, first, last bool) (points []point) {
	if first {
		points = k.take(max(n/2, 1), leaders)
	}
	request := surrogate.Request{
		Count: n - len(points), Length: k.length, Leader: k.space.position(leaders[0]),
		Daring: 1, Spacing: 1 / float64(k.count), Random: k.random,
		Snap: func(x surrogate.Position) (surrogate.Position, bool) {
			p := k.space.nearest(x)
			return k.space.position(p), k.free(p)
		},
	}
	if last {
		request.Daring = lastDaring
	}
	for _, p := range k.taken {
		request.Taken = append(request.Taken, k.space.position(p))
	}
	for _, p := range points {
		request.Pending = append(request.Pending, k.space.position(p))
	}
	var proposed []point
	for _, x := range k.model.Propose(request) {
		proposed = append(proposed, k.space.nearest(x))
	}
	return append(points, k.take(len(proposed), proposed)...)
}
