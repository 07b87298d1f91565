package tune

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/usage"
)

var (
	rate     = store.Dimension{Name: "lr", Low: 1e-8, High: 1, Log: true, Rate: true}
	momentum = store.Dimension{Name: "momentum", Low: 0, High: 0.9}
)

func TestPointsCoverEachRangeEvenlyAndOnlyGrow(t *testing.T) {
	space := Space{{Dimension: rate}, {Dimension: momentum}}
	points := space.spread(72, 0)
	var decades [8]int
	var ninths [9]int
	for _, point := range points {
		decades[int(math.Log10(point[0])+8)]++
		ninths[int(point[1]*10)]++
	}
	if decades != [8]int{9, 9, 9, 9, 9, 9, 9, 9} || ninths != [9]int{8, 8, 8, 8, 8, 8, 8, 8, 8} {
		t.Errorf("the decades of lr hold %v, and the ninths of momentum %v", decades, ninths)
	}
	if fewer := space.spread(5, 0); !reflect.DeepEqual(fewer, points[:5]) {
		t.Errorf("a smaller budget tries %v, not the start of %v", fewer, points[:5])
	}
}

func TestRoundingKeepsAPointInItsRangeAndNearItsPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low, width := rapid.Float64Range(-10, 10).Draw(t, "low"), rapid.Float64Range(1e-6, 100).Draw(t, "width")
		share := rapid.Float64Range(0, 1).Draw(t, "share")
		d := dimension{Dimension: store.Dimension{Low: low, High: low + width}}
		if value := d.at(share); value < d.Low || value > d.High || math.Abs((value-low)/width-share) > 0.006 {
			t.Errorf("got %v", value)
		}
	})
	whole := dimension{Dimension: store.Dimension{Low: 0.5, High: 3.5}, whole: true}
	if low, high := whole.at(0), whole.at(1); low != 1 || high != 3 {
		t.Errorf("the whole numbers run from %v to %v", low, high)
	}
}

func TestSearchSpace(t *testing.T) {
	optimizer := &plugin.Optimizer{Hyperparameters: []plugin.Hyperparameter{
		{Name: "momentum", Kind: plugin.Float, Search: &plugin.Search{High: 0.9}},
		{Name: "lr", Kind: plugin.Float, Role: plugin.Rate, Search: &plugin.Search{Low: 1e-8, High: 1, Log: true}},
		{Name: "iters", Kind: plugin.Int},
		{Name: "base", Kind: plugin.Choice},
	}}
	iters := dimension{Dimension: store.Dimension{Name: "iters", Low: 1, High: 9}, whole: true}
	ranges := map[string]recipe.Range{"iters": {Low: 1, High: 9}}
	for _, c := range []struct {
		tune   []string
		ranges map[string]recipe.Range
		fixed  map[string]string
		want   Space
	}{
		{want: Space{{Dimension: rate}, {Dimension: momentum}}},
		{fixed: map[string]string{"lr": "1"}, want: Space{{Dimension: momentum}}},
		{tune: []string{"lr"}, ranges: ranges, want: Space{{Dimension: rate}, iters}},
		{tune: []string{}, ranges: ranges, fixed: map[string]string{"iters": "1"}},
	} {
		if got, err := NewSpace(optimizer, c.tune, c.ranges, c.fixed); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v gave %v, %v", c, got, err)
		}
	}
	if _, err := NewSpace(optimizer, nil, map[string]recipe.Range{"base": {High: 1}}, nil); !usage.Is(err) {
		t.Errorf("a range of words gave %v", err)
	}
	if _, err := NewSpace(optimizer, []string{"iters"}, nil, nil); !usage.Is(err) {
		t.Errorf("tuning without a range gave %v", err)
	}
}

func TestEdges(t *testing.T) {
	var trials []store.Trial
	for _, lr := range []float64{1e-6, 1e-4, 0.5, 0.9} {
		trials = append(trials, store.Trial{Point: map[string]float64{"lr": lr}})
	}
	for best, want := range [][]store.Edge{
		{{Name: "lr"}}, // well inside the range, but nothing lower was tried
		nil,
		{{Name: "lr", High: true}},
		{{Name: "lr", High: true}},
	} {
		if got := edges([]store.Dimension{rate}, trials, best); !reflect.DeepEqual(got, want) {
			t.Errorf("%v has the edges %v, want %v", trials[best].Point, got, want)
		}
	}
}

func TestWinner(t *testing.T) {
	scored := func(accuracy, loss float64) store.Trial {
		final := map[metric.Metric]float64{metric.ValidationAccuracy: accuracy, metric.ValidationLoss: loss}
		return store.Trial{Result: &store.Result{Status: store.OK, Final: final}}
	}
	failed := []store.Trial{{}, {Result: &store.Result{Status: store.Diverged}}}
	trials := append(failed, scored(0.8, 0.1), scored(0.9, 0.3), scored(0.9, 0.2), scored(0.9, 0.2))
	for measure, want := range map[metric.Metric]int{metric.ValidationLoss: 2, metric.ValidationAccuracy: 4} {
		if got := *bestScore(trials, measure); got != want {
			t.Errorf("on %s the winner is %d, want %d", measure, got, want)
		}
	}
	if bestScore(failed, metric.ValidationLoss) != nil {
		t.Error("a failed trial won")
	}
}
