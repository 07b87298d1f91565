package check

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/plugin"
)

// A hyperparameter may act only after many steps, or only on some layers. Most show in the first of these.
var searchTrials = []trial{
	{Example: classifier, steps: shortRun},
	{Example: convolutional, steps: shortRun},
	{Example: leastSquares, steps: 250},
}

// searchesMatter looks for hyperparameters that are searched, and leave the weights as they are at the defaults.
func searchesMatter(ctx context.Context, optimizer subject) error {
	var idle []plugin.Hyperparameter
	for _, h := range optimizer.Hyperparameters {
		if h.Search != nil {
			idle = append(idle, h)
		}
	}
	var failure error
	compared := false
	for _, t := range searchTrials {
		usual, err := t.run(ctx, optimizer)
		if err != nil {
			failure = err
			continue
		}
		compared = true
		idle = slices.DeleteFunc(idle, func(h plugin.Hyperparameter) bool { return t.shows(ctx, optimizer, h, usual) })
		if len(idle) == 0 {
			return nil
		}
	}
	if !compared {
		return &plugin.NotApplicable{Reason: "no run at its defaults came through: " + failure.Error()}
	}
	var names []string
	for _, h := range idle {
		names = append(names, fmt.Sprintf("%s, from %v to %v", h.Name, h.Search.Low, h.Search.High))
	}
	return fmt.Errorf("no weight depends on %s", strings.Join(names, ", nor on "))
}

// shows reports whether either end of a search changes the run. To break it counts as a change.
func (t trial) shows(ctx context.Context, optimizer subject, h plugin.Hyperparameter, usual *Outcome) bool {
	for _, end := range []float64{h.Search.Low, h.Search.High} {
		if h.Kind == plugin.Int {
			end = math.Round(end)
		}
		t.settings = map[string]string{h.Name: fmt.Sprint(end)}
		if outcome, err := t.run(ctx, optimizer); err != nil || !outcome.sameBits(usual) {
			return true
		}
	}
	return false
}
