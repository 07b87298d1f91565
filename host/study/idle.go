package study

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/store"
)

// Checking is what an Observer hears of the trials that look for idle hyperparameters. They are stored as tuning trials.
const Checking store.Phase = "checking"

// shortCheckSteps is enough for most hyperparameters to show in the weights.
const shortCheckSteps = 24

// findIdle warns of searched hyperparameters that change nothing. The winner runs beside twins that each
// differ from it in one: first for a few steps, and then, where the weights were the same, for its own length.
// The results have no part in choosing a winner.
func (r *runner) findIdle(ctx context.Context) error {
	var checks []*idleCheck
	for _, c := range r.cells() {
		if row := c.record(); row.Winner != nil {
			checks = append(checks, newIdleCheck(c, row))
		}
	}
	for _, mostSteps := range []int{shortCheckSteps, math.MaxInt} {
		var orders []order
		for _, check := range checks {
			own, err := check.orders(mostSteps)
			if err != nil {
				return err
			}
			orders = append(orders, own...)
		}
		if err := r.runOrders(ctx, Checking, orders); err != nil {
			return err
		}
		for _, check := range checks {
			check.clearSuspects()
		}
	}
	for _, check := range checks {
		row := &check.cell.row
		for _, name := range slices.Sorted(maps.Keys(check.suspects)) {
			row.Idle = append(row.Idle, name)
			r.observer.Warn(fmt.Errorf("%s, %s: %s is searched, but changes nothing: two values of it gave the same weights after %d steps",
				check.cell.table.Name, row.Label, name, check.winner.Result.Steps))
		}
	}
	return nil
}

// idleCheck looks at one row.
type idleCheck struct {
	cell   *cell
	tried  []store.Trial
	winner store.Trial
	// suspects holds the twin for each hyperparameter that has not yet been seen to matter.
	suspects map[string]store.Trial
	// trials are the winner, and then the twins of the suspects in the order of their names.
	trials []store.Trial
}

func newIdleCheck(c *cell, row store.Row) *idleCheck {
	check := &idleCheck{cell: c, tried: row.Tuning, winner: row.Tuning[*row.Winner], suspects: map[string]store.Trial{}}
	for _, d := range row.Space {
		if twin, found := check.twin(d); found && !check.matters(d.Name) {
			check.suspects[d.Name] = twin
		}
	}
	return check
}

// twin is the winner, but for the value of one dimension that was tried furthest from its own.
func (k *idleCheck) twin(d store.Dimension) (twin store.Trial, found bool) {
	twin = store.Trial{Seed: k.winner.Seed, Point: maps.Clone(k.winner.Point), Choices: maps.Clone(k.winner.Choices)}
	distance := func(t store.Trial) float64 { return math.Abs(t.Point[d.Name] - k.winner.Point[d.Name]) }
	for _, other := range k.tried {
		switch {
		case other.Choices[d.Name] != k.winner.Choices[d.Name]:
			twin.Choices[d.Name], found = other.Choices[d.Name], true
		case distance(other) > distance(twin):
			twin.Point[d.Name], found = other.Point[d.Name], true
		}
	}
	return twin, found
}

// matters reports whether tuning has already shown that, as it does in a search of one dimension.
func (k *idleCheck) matters(name string) bool {
	won := k.winner.Result
	return slices.ContainsFunc(k.tried, func(other store.Trial) bool {
		if other.Result == nil || other.Seed != k.winner.Seed || other.Result.Steps != won.Steps || other.Result.Weights == won.Weights {
			return false
		}
		settings := maps.Clone(other.Result.Key.Settings)
		settings[name] = won.Key.Settings[name]
		return other.Result.Status == store.OK && maps.Equal(settings, won.Key.Settings)
	})
}

func (k *idleCheck) orders(mostSteps int) ([]order, error) {
	k.trials = nil
	if len(k.suspects) == 0 {
		return nil, nil
	}
	k.trials = []store.Trial{{Seed: k.winner.Seed, Point: k.winner.Point, Choices: k.winner.Choices}}
	for _, name := range slices.Sorted(maps.Keys(k.suspects)) {
		k.trials = append(k.trials, k.suspects[name])
	}
	return k.cell.tuningOrders(k.trials, store.Length{Steps: min(mostSteps, k.winner.Result.Steps)})
}

// clearSuspects keeps only those whose twins ended well, with the winner's very weights.
func (k *idleCheck) clearSuspects() {
	for i, name := range slices.Sorted(maps.Keys(k.suspects)) {
		own, twin := k.trials[0].Result, k.trials[1+i].Result
		if own == nil || twin == nil || twin.Status != store.OK || twin.Weights != own.Weights {
			delete(k.suspects, name)
		}
	}
}
