package conformance

import (
	"testing"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

// The reference has no case for the line search, as torch's is another one.
func TestLBFGSDescendsRosenbrocksValleyWithoutARise(t *testing.T) {
	const steps = 60
	problem := must(must(task.Find("rosenbrock")).Load(t.Context(), data.Source{Offline: true}))
	session := start(t, "lbfgs", plugin.Config{Problem: problem, Steps: steps})
	loss := must(check.Loss(native.Provider{}.Open, problem, session.Machine().Params()))
	for step := range steps {
		next := must(check.Loss(native.Provider{}.Open, problem, convert[float32](advance(t, session, 1))))
		if next > loss {
			t.Errorf("step %d raised the loss from %g to %g", step, loss, next)
		}
		loss = next
	}
	checkClose(t, "the minimum", convert[float64](session.Machine().Params()), []float64{1, 1}, 1e-4)
}
