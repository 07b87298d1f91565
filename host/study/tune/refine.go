package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/optzoo/optzoo/host/report/surrogate"
	"github.com/optzoo/optzoo/host/store"
)

const (
	// leastAgreement is the correlation with the longest trials under which a rung is left out.
	leastAgreement = 0.7
	// leastLead is the deviations by which a range's end must be better than a point further in, for the range to grow.
	leastLead = 1.5
)

// refiner is a Bayesian optimization that climbs from short trials to full runs.
type refiner struct {
	Plan
	*Search
	random *rand.Rand
	// run carries a round out. It returns false if the search is to stop.
	run     func(store.Round) bool
	stopped bool
	// known is the trials of the earlier search, and then this one's. The model is of them, and nil until one has ended well.
	known []store.Trial
	model *surrogate.Model
	// budget and what is left of it are counted in trials of the length top.
	top          store.Length
	budget, left float64
	seeds        int
}

func (p Plan) refine(s, earlier *Search, run func(store.Round) bool) {
	r := &refiner{Plan: p, Search: s, run: run, top: p.longest(), random: rand.New(rand.NewPCG(1+uint64(p.Seed), 2))}
	r.budget = ratio(p.Budget(), r.top)
	r.left = r.budget
	// The order in which an optimizer declares its hyperparameters must not change its luck.
	slices.SortFunc(r.space, func(a, b dimension) int {
		return cmp.Or(cmp.Compare(a.precedence(), b.precedence()), cmp.Compare(a.Name, b.Name))
	})
	if earlier != nil {
		r.space, r.inherited, r.known = slices.Clone(earlier.space), earlier.Trials, slices.Clone(earlier.Trials)
		r.learn()
	}
	r.climb()
	r.searchAtTheTop()
	r.screen()
	if leader, found := r.leader(); found && !r.stopped {
		s.Winner = &leader
	}
}

// climb searches at each rung whose trials still say enough of the longest.
func (r *refiner) climb() {
	short := 0.0
	for _, rung := range rungs {
		short += rung.budget
	}
	kept := float64(floor((1 - short) * r.budget))
	for _, rung := range rungs {
		each := r.part(r.top, rung.length)
		share := rung.budget / short
		short -= rung.budget
		count := floor(share * (r.left - kept - r.screening()) / ratio(each, r.top))
		count = min(count, r.space.mostAtARung())
		if each == r.top || count < 2 || r.model != nil && r.model.Agreement(each, r.top) < leastAgreement {
			continue
		}
		first := len(r.known) == 0
		r.stage(each, count, false)
		if first {
			r.repeatLeader(each, 1) // which shows whether the seed matters
		}
	}
}

// searchAtTheTop spends all that screening leaves. Several stages let the leaders meet from several seeds.
func (r *refiner) searchAtTheTop() {
	count := floor(r.left - r.screening())
	const leastSize, mostStages = 6, 4
	stages := min(max(count/leastSize, 1), mostStages)
	if r.noiseless() {
		stages = 1
	}
	for ; stages > 0; stages-- {
		size := count / stages
		r.stage(r.top, size, stages == 1)
		count -= size
	}
}

func (r *refiner) noiseless() bool { return r.model != nil && r.model.Noiseless() }

// screening is the budget to keep for screen, which is needed only where some trial has failed.
func (r *refiner) screening() float64 {
	if r.noiseless() || !slices.ContainsFunc(r.known, func(t store.Trial) bool { return !endedWell(t) }) {
		return 0
	}
	const share = 0.04
	return min(share*r.budget, screenRounds*screenSeeds*screenLength)
}

// screen tries the leader from many seeds, and the next if it fails. The best points lie near
// the edge of stability, and most of those beyond it diverge early, from some seeds.
func (r *refiner) screen() {
	for range screenRounds {
		if r.screening() > 0 {
			r.repeatLeader(r.part(r.top, screenLength), screenSeeds)
		}
	}
}

// repeatLeader tries it from at most so many new seeds.
func (r *refiner) repeatLeader(each store.Length, count int) {
	leader, found := r.leader()
	if count = min(count, r.affordable(each)); !found || count == 0 {
		return
	}
	var trials []store.Trial
	for range count {
		trials = append(trials, r.space.trial(r.space.pointOf(r.Search.Trials[leader]), r.newSeed()))
	}
	r.carryOut(store.Screen, each, trials)
}

// leader is the one of this search's own trials that would win now.
func (r *refiner) leader() (trial int, found bool) {
	earlier := len(r.known) - len(r.Search.Trials)
	if r.model != nil {
		for _, i := range r.model.Proven(r.top) {
			if i >= earlier {
				return i - earlier, true
			}
		}
	}
	return 0, false
}

func (r *refiner) affordable(each store.Length) int { return floor(r.left / ratio(each, r.top)) }

func (r *refiner) newSeed() uint64 {
	r.seeds++
	return r.trialSeed(r.seeds)
}

// stage runs trials of one length from one seed, so that their scores differ by their settings alone.
// Its rounds have a size that no executor changes. The first brings back the leaders of earlier stages.
func (r *refiner) stage(each store.Length, count int, last bool) {
	const mostRounds = 4
	seed, pick := r.newSeed(), picker{r, each, count, map[string]point{}}
	batch := max(2, (count+mostRounds-1)/mostRounds)
	for left := count; left > 0 && r.affordable(each) > 0; {
		stage, size, points := store.Refine, min(batch, left), []point(nil)
		if leaders := r.promising(each); len(leaders) > 0 {
			points = pick.improve(leaders, size, left == count, last && size == left)
		} else {
			stage, points = store.Explore, pick.explore(min(left, max(batch, 3+len(r.space)/2)))
		}
		if len(points) == 0 {
			return
		}
		var trials []store.Trial
		for _, p := range points {
			trials = append(trials, r.space.trial(p, seed))
		}
		if r.carryOut(stage, each, trials); stage == store.Refine {
			r.grow(each)
		}
		left -= len(trials)
	}
}

// promising ranks the points that have never failed, by their expected score at a length.
func (r *refiner) promising(length store.Length) (points []point) {
	if r.model != nil {
		for _, i := range r.model.Promising(length) {
			points = append(points, r.space.pointOf(r.known[i]))
		}
	}
	return points
}

func (r *refiner) carryOut(stage store.Stage, each store.Length, trials []store.Trial) {
	s := r.Search
	round := store.Round{Stage: stage, First: len(s.Trials), Count: len(trials), Each: each}
	s.Trials, s.rounds = append(s.Trials, trials...), append(s.rounds, round)
	r.left -= float64(len(trials)) * ratio(each, r.top)
	if !r.run(round) {
		r.left, r.stopped = 0, true
	}
	r.known = append(r.known, s.Trials[round.First:]...)
	r.learn()
}

func (r *refiner) learn() {
	r.model = surrogate.Fit(r.space.Dimensions(), r.known, r.Metric, r.top, surrogate.Centred)
}

// grow widens each range at whose end the leader lies, if the model holds it clearly better there than further in.
func (r *refiner) grow(each store.Length) {
	leaders, grown := r.promising(each), false
	if len(leaders) == 0 {
		return
	}
	leader := r.space.position(leaders[0])
	for i := range r.space {
		inward := slices.Clone(leader)
		inward[i] -= math.Copysign(growthShare, leader[i]-0.5)
		if r.model.Lead(leader, inward, each) > leastLead {
			grown = r.space[i].growAround(leaders[0][i]) || grown
		}
	}
	if grown {
		r.learn()
	}
}
