package tune

import (
	"iter"
	"reflect"
	"slices"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// Search is one tuning of one row.
type Search struct {
	Trials []store.Trial
	// Winner indexes Trials. It is nil until the search ends, and if every point failed.
	Winner *int

	// The space is the given one, with any ranges that have grown.
	given, space Space
	// inherited is the trials of the search that this one builds on.
	inherited []store.Trial
	rounds    []store.Round

	// Next adds a round to Trials. The caller fills in its results before it asks for another. Ended is set once it has no more.
	Next  func() (round store.Round, more bool)
	Ended bool
	// Stop frees a search that is not to be taken to its end.
	Stop func()
}

// Start begins a search. Under suite.Refine it builds on an earlier one of the same space, which must have ended before the first call of Next.
func (p Plan) Start(space Space, earlier *Search) *Search {
	s := &Search{given: space, space: slices.Clone(space)}
	if earlier != nil && !reflect.DeepEqual(earlier.given.Dimensions(), space.Dimensions()) {
		earlier = nil
	}
	s.Next, s.Stop = iter.Pull(func(run func(store.Round) bool) {
		if p.Tuner == suite.Refine {
			p.refine(s, earlier, run)
		} else {
			p.halton(s, run)
		}
		s.Ended = true
	})
	return s
}

// Record writes a row's searches into it, one after the other.
func Record(row *store.Row, searches []*Search) {
	row.Space, row.Tuning, row.Rounds, row.Winner, row.OtherWinners, row.Edges = nil, nil, nil, nil, nil, nil
	var inherited []store.Trial
	for study, s := range searches {
		first := len(row.Tuning)
		inherited = append(inherited, s.inherited...)
		row.Space = union(row.Space, s.space.Dimensions())
		for _, trial := range s.Trials {
			trial.Study = study
			row.Tuning = append(row.Tuning, trial)
		}
		for _, round := range s.rounds {
			round.First += first
			row.Rounds = append(row.Rounds, round)
		}
		switch {
		case s.Winner == nil:
		case row.Winner == nil:
			row.Winner = new(first + *s.Winner)
		default:
			row.OtherWinners = append(row.OtherWinners, first+*s.Winner)
		}
	}
	if row.Winner != nil {
		row.Edges = edges(row.Space, slices.Concat(row.Tuning, inherited), *row.Winner)
	}
}

// union widens the ranges of b to take in those of a, which is of the same space or nil.
func union(a, b []store.Dimension) []store.Dimension {
	for i, d := range a {
		b[i].Low, b[i].High, b[i].Grown = min(b[i].Low, d.Low), max(b[i].High, d.High), b[i].Grown || d.Grown
	}
	return b
}

// edges marks the dimensions in which better values may lie outside the range:
// the winner is near an end, or no trial went further that way.
func edges(space []store.Dimension, trials []store.Trial, best int) []store.Edge {
	var marks []store.Edge
	for _, d := range space {
		if d.Choice || len(d.Values) == 1 {
			continue
		}
		value := trials[best].Point[d.Name]
		share := d.Share(value)
		high := share > 0.5
		further := slices.ContainsFunc(trials, func(other store.Trial) bool {
			return other.Point[d.Name] != value && (other.Point[d.Name] > value) == high
		})
		if !further || (d.Values == nil && min(share, 1-share) < edgeShare) {
			marks = append(marks, store.Edge{Name: d.Name, High: high})
		}
	}
	return marks
}

func endedWell(trial store.Trial) bool { return trial.Result != nil && trial.Result.Status == store.OK }
