package moreau_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/plugins/moreau"
)

// shift is the stage x′ = x + w. Its pull returns λ itself, which Gradient must not overwrite.
func shift(w, x []float64) ([]float64, func([]float64) (dw, dx []float64)) {
	return floats.AddTo(make([]float64, len(x)), x, w), func(lambda []float64) (dw, dx []float64) { return lambda, lambda }
}

var curvatures = []float64{0.2, 1, 5}

func bowl(x []float64) (float64, []float64) {
	gradient := floats.MulTo(make([]float64, len(x)), curvatures, x)
	return floats.Dot(gradient, x) / 2, gradient
}

// Along an axis of curvature c, the Moreau gradient is αcw / (1 + αc). Through a shift, ibp divides that by 1 + γ.
func TestGradientOfAQuadratic(t *testing.T) {
	const alpha = 2
	w := []float64{1, -2, 3}
	chain := moreau.Chain{Start: make([]float64, len(w)), Stages: []moreau.Stage{shift}, Cost: bowl}
	for _, options := range []moreau.Options{
		{Inner: moreau.GD, InnerLR: 0.1, Iters: 300},
		{Inner: moreau.BB, Iters: 40},
		{Inner: moreau.BB, Iters: 40, InnerLR: 1e6},
		{Inner: moreau.BB, Iters: 40, Weight: moreau.IBP, Gamma: 3},
	} {
		var want []float64
		for i, c := range curvatures {
			want = append(want, alpha*c*w[i]/(1+alpha*c)/(1+options.Gamma))
		}
		value, got, err := moreau.Gradient(chain, [][]float64{w}, alpha, options)
		if err != nil || math.Abs(value-24.6) > 1e-12 || !floats.EqualApprox(got[0], want, 1e-9) {
			t.Errorf("%+v gave %v, %v, %v; want 24.6, %v", options, value, got, err, want)
		}
	}
}

func TestOneStepOfSizeOneIsBackPropagation(t *testing.T) {
	const alpha = 3
	chain := moreau.Chain{Start: []float64{0.5, -1}, Stages: slices.Repeat([]moreau.Stage{swing}, 5), Cost: upright}
	run := func(torques []float64) (float64, []float64) {
		value, gradient, err := moreau.Gradient(chain, slices.Collect(slices.Chunk(torques, 1)), alpha, moreau.Options{Iters: 1})
		if err != nil {
			t.Fatal(err)
		}
		return value, slices.Concat(gradient...)
	}
	torques := []float64{1, -2, 3, 0, 5}
	want := fd.Gradient(nil, func(u []float64) float64 {
		value, _ := run(u)
		return alpha * value
	}, torques, &fd.Settings{Formula: fd.Central})
	if _, got := run(torques); !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	w := [][]float64{{1, 2, 3}}
	for says, c := range map[string]struct {
		stage   moreau.Stage
		cost    moreau.Cost
		w       [][]float64
		alpha   float64
		options moreau.Options
	}{
		`"xbp"`:             {shift, bowl, w, 1, moreau.Options{State: "xbp"}},
		`"cg"`:              {shift, bowl, w, 1, moreau.Options{Inner: "cg"}},
		"negative":          {shift, bowl, w, 1, moreau.Options{Iters: -1}},
		"slices of weights": {shift, bowl, nil, 1, moreau.Options{}},
		"alpha is -1":       {shift, bowl, w, -1, moreau.Options{}},
		"alpha is NaN":      {shift, bowl, w, math.NaN(), moreau.Options{}},
		"Cost":              {shift, nil, w, 1, moreau.Options{}},
		"stage 0 is nil":    {nil, bowl, w, 1, moreau.Options{}},
	} {
		chain := moreau.Chain{Start: make([]float64, 3), Stages: []moreau.Stage{c.stage}, Cost: c.cost}
		if _, _, err := moreau.Gradient(chain, c.w, c.alpha, c.options); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error with %s", err, says)
		}
	}
}
