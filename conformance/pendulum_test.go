package conformance

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/plugins/moreau"
)

func pendulum(t *testing.T, name string) *task.Problem {
	return must(must(task.Find(name)).Load(t.Context(), data.Source{Offline: true}))
}

// The task scales its outputs. The chain here is the pendulum as it is, under its true cost.
func TestThePendulumsPassStartsFromItsTrueCost(t *testing.T) {
	const horizon, dt = 50, 2.0 / 50
	swing := func(u, x []float64) ([]float64, func([]float64) (du, dx []float64)) {
		next := []float64{x[0] + dt*x[1], x[1] + dt*(u[0]-10*math.Sin(x[0])-0.01*x[1])}
		return next, func(l []float64) (du, dx []float64) {
			return []float64{dt * l[1]}, []float64{l[0] - dt*10*math.Cos(x[0])*l[1], dt*l[0] + (1-dt*0.01)*l[1]}
		}
	}
	chain := moreau.Chain{
		Start:  []float64{0, 0},
		Stages: slices.Repeat([]moreau.Stage{swing}, horizon),
		Cost: func(x []float64) (float64, []float64) {
			miss := x[0] - math.Pi
			return miss*miss + 0.1*x[1]*x[1], []float64{2 * miss, 0.2 * x[1]}
		},
	}
	for _, weight := range []moreau.Rule{moreau.MBP, moreau.IBP} {
		spec := "m-gd:lr=1,sigma=1,inner_lr=0.3,iters=60,weight=" + weight
		session := start(t, spec, plugin.Config{Problem: pendulum(t, "pendulum-50"), Steps: 2})
		torques := slices.Collect(slices.Chunk(advance(t, session, 1), 1)) // at which the pendulum has a speed too
		_, want, err := moreau.Gradient(chain, torques, 1, moreau.Options{Weight: weight, InnerLR: 0.3, Iters: 60})
		if err != nil {
			t.Fatal(err)
		}
		checkClose(t, spec, nextUpdate(t, session), slices.Concat(want...), 1e-4)
	}
}

// The rates are the best of a grid, for each. One rate may be lucky, so its neighbours count too.
func TestMoreauStepsSwingThePendulumUpSooner(t *testing.T) {
	for name, rates := range map[string]struct{ moreau, plain float64 }{"pendulum-50": {0.68, 20}, "pendulum": {1.5, 41}} {
		problem := pendulum(t, name)
		cost := func(specStart string, lr float64) float64 {
			var costs []float64
			for _, factor := range []float64{0.98, 0.99, 1, 1.01, 1.02} {
				session := start(t, fmt.Sprintf("%slr=%g", specStart, lr*factor), plugin.Config{Problem: problem, Steps: 51})
				advance(t, session, 50)
				costs = append(costs, must(session.Run(t.Context(), 1)).MeanLoss)
			}
			slices.Sort(costs)
			return costs[len(costs)/2]
		}
		moreau, plain := cost("m-gd:sigma=1,", rates.moreau), cost("sgd:", rates.plain)
		t.Logf("%s: m-gd ends at %.3g, and sgd at %.3g", name, moreau, plain)
		if !(moreau < plain/2) {
			t.Errorf("on %s that is not under half", name)
		}
	}
}
