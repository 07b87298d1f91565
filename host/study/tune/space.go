package tune

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/report/surrogate"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/usage"
)

// Space is all that is searched for one row.
type Space []dimension

// NewSpace lists what is tuned: the dimensions that the optimizer declares,
// or those of them in tune, then the suite's own, less all that is fixed.
func NewSpace(optimizer *plugin.Optimizer, tune []string, ranges map[string]recipe.Range, fixed map[string]string) (Space, error) {
	if err := checkNames(optimizer, tune, ranges); err != nil {
		return nil, err
	}
	var space Space
	for _, h := range optimizer.Hyperparameters {
		r, searched := ranges[h.Name]
		if !searched && h.Search != nil && (tune == nil || slices.Contains(tune, h.Name)) {
			r, searched = recipe.Range{Low: h.Search.Low, High: h.Search.High, Log: h.Search.Log}, true
		}
		switch _, held := fixed[h.Name]; {
		case !searched || held:
		case r.Values != nil:
			values, err := canonical(optimizer, h.Name, r.Values)
			if err != nil {
				return nil, err
			}
			space = append(space, newList(h, values))
		default:
			bounds := store.Dimension{Name: h.Name, Low: r.Low, High: r.High, Log: r.Log, Rate: h.Role == plugin.Rate}
			space = append(space, dimension{Dimension: bounds, whole: h.Kind == plugin.Int, limits: h.Range, preset: h.Default})
		}
	}
	// A Halton sequence covers its first dimension best, and the rate matters most.
	slices.SortStableFunc(space, func(a, b dimension) int { return cmp.Compare(a.precedence(), b.precedence()) })
	return space, nil
}

func (d dimension) precedence() int {
	if d.Rate {
		return 0
	}
	return 1
}

func checkNames(optimizer *plugin.Optimizer, tune []string, ranges map[string]recipe.Range) error {
	var all, numeric, declared []string
	for _, h := range optimizer.Hyperparameters {
		all = append(all, h.Name)
		if isNumber(h) {
			numeric = append(numeric, h.Name)
		}
		if h.Search != nil {
			declared = append(declared, h.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		switch listed := ranges[name].Values != nil; {
		case listed && !slices.Contains(all, name):
			return usage.Unknown("hyperparameter", name, all)
		case listed || slices.Contains(numeric, name):
		case slices.Contains(all, name):
			return usage.Errorf("%s is no number, and has no range; list its values, as in search.%[1]s = { values = [...] }", name)
		default:
			return usage.Unknown("numeric hyperparameter", name, numeric)
		}
	}
	for _, name := range tune {
		if _, ranged := ranges[name]; !ranged && !slices.Contains(declared, name) {
			return usage.Unknown("tunable hyperparameter", name, declared)
		}
	}
	return nil
}

func canonical(optimizer *plugin.Optimizer, name string, values recipe.Values) ([]string, error) {
	var texts []string
	for _, value := range values.Texts() {
		resolved, err := optimizer.Resolve(map[string]string{name: value})
		if err != nil {
			return nil, fmt.Errorf("in the search space: %w", err)
		}
		if slices.Contains(texts, resolved[name]) {
			return nil, usage.Errorf("search.%s lists %s twice", name, resolved[name])
		}
		texts = append(texts, resolved[name])
	}
	return texts, nil
}

// Dimensions describes the space for a manifest.
func (s Space) Dimensions() []store.Dimension {
	described := make([]store.Dimension, len(s))
	for i, d := range s {
		described[i] = d.Dimension
	}
	return described
}

// GridSize is the number of points in a space made only of lists, and otherwise 0.
func (s Space) GridSize() float64 {
	size := 1.0
	for _, d := range s {
		size *= float64(len(d.listed))
	}
	return size
}

// point has a value in each of a space's dimensions.
type point []float64

// id is the same for equal points.
func (p point) id() string { return surrogate.Position(p).ID() }

func (s Space) trial(p point, seed uint64) store.Trial {
	trial := store.Trial{Seed: seed, Point: map[string]float64{}, Choices: map[string]string{}}
	for i, d := range s {
		if d.Choice {
			trial.Choices[d.Name] = d.Values[int(p[i])]
		} else {
			trial.Point[d.Name] = p[i]
		}
	}
	return trial
}

func (s Space) allows(p point) bool {
	for i, d := range s {
		if !d.allows(p[i]) {
			return false
		}
	}
	return true
}

// each makes a point, or a position, from a function of each dimension.
func (s Space) each(value func(i int, d dimension) float64) []float64 {
	values := make([]float64, len(s))
	for i, d := range s {
		values[i] = value(i, d)
	}
	return values
}

// pointOf is the inverse of trial.
func (s Space) pointOf(trial store.Trial) point {
	return s.each(func(_ int, d dimension) float64 {
		if d.Choice {
			return float64(slices.Index(d.Values, trial.Choices[d.Name]))
		}
		return trial.Point[d.Name]
	})
}

func (s Space) position(p point) surrogate.Position {
	return s.each(func(i int, d dimension) float64 {
		if d.Choice {
			return p[i]
		}
		return d.Share(p[i])
	})
}

func (s Space) nearest(x surrogate.Position) point {
	return s.each(func(i int, d dimension) float64 { return d.nearest(x[i]) })
}

func (s Space) at(shares []float64) point {
	return s.each(func(i int, d dimension) float64 { return d.at(shares[i]) })
}

func (s Space) start() point {
	return s.each(func(_ int, d dimension) float64 { return d.start() })
}

// spread returns n points that cover the space evenly, or all those of a grid
// that has no more. A larger n only adds points to those of a smaller.
func (s Space) spread(n, seed int) []point {
	switch size := s.GridSize(); {
	case size == 0:
		return s.sequence(n, seed)
	case size <= float64(n):
		return s.grid()
	}
	// On a grid the sequence repeats itself, so more is drawn than is kept.
	const surplus = 16
	var points []point
	seen := map[string]bool{}
	for _, p := range s.sequence(surplus*n, seed) {
		if len(points) < n && !seen[p.id()] {
			points, seen[p.id()] = append(points, p), true
		}
	}
	return points
}

// sequence is the start of a scrambled Halton sequence. Its shares of the ranges are the same for every row.
func (s Space) sequence(n, seed int) (points []point) {
	unit := mat.NewDense(n, len(s), nil)
	samplemv.Halton{
		Kind: samplemv.Owen,
		Q:    distmv.NewUnitUniform(len(s), nil),
		Src:  rand.NewPCG(1+uint64(seed), 1),
	}.Sample(unit)
	for i := range n {
		points = append(points, s.at(unit.RawRowView(i)))
	}
	return points
}

func (s Space) grid() (points []point) {
	var sizes []int
	for _, d := range s {
		sizes = append(sizes, len(d.listed))
	}
	for _, places := range combin.Cartesian(sizes) {
		points = append(points, s.each(func(i int, d dimension) float64 { return d.listed[places[i]] }))
	}
	return points
}
