package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

var allLosses = []model.Loss{model.MSE, model.CrossEntropy, model.BCE}

// prediction is the mean target under the model's distribution.
func prediction(loss model.Loss, width int, output []float64) (means []float64) {
	for row := range slices.Chunk(output, width) {
		total := 0.0
		for _, x := range row {
			total += math.Exp(x)
		}
		for _, x := range row {
			means = append(means, [...]float64{model.MSE: x, model.CrossEntropy: math.Exp(x) / total, model.BCE: 1 / (1 + math.Exp(-x))}[loss])
		}
	}
	return means
}

// softLoss is a loss by its definition, with one-hot or soft targets for classes.
func softLoss(loss model.Loss, width int, output, targets []float64) (sum float64) {
	for i, p := range prediction(loss, width, output) {
		switch y := targets[i]; loss {
		case model.MSE:
			sum += (p - y) * (p - y) / float64(width)
		case model.CrossEntropy:
			sum -= y * math.Log(p)
		case model.BCE:
			sum -= y*math.Log(p) + (1-y)*math.Log(1-p)
		}
	}
	return sum / float64(len(output)/width)
}

func randomTargets(random *rand.Rand, loss model.Loss, rows, width int) (targets []float32, soft []float64) {
	targets, soft = make([]float32, rows*loss.TargetWidth(width)), make([]float64, rows*width)
	for i := range targets {
		if loss == model.CrossEntropy {
			class := random.IntN(width)
			targets[i], soft[i*width+class] = float32(class), 1
		} else {
			targets[i] = random.Float32()
			soft[i] = float64(targets[i])
		}
	}
	return targets, soft
}

func TestLossesMatchTheirDefinitions(t *testing.T) {
	for _, loss := range allLosses {
		for _, size := range [][2]int{{1, 2}, {7, 5}, {601, 33}, {7, 2500}} {
			t.Run(fmt.Sprint(loss, size), func(t *testing.T) { checkLoss(t, loss, size[0], size[1]) })
		}
	}
}

func checkLoss(t *testing.T, loss model.Loss, rows, width int) {
	const step = 1e-3
	random, c := rand.New(rand.NewPCG(1, 2)), NewCriterion(newPool(t, 3), loss, width)
	output, old, u, v := normal(random, rows*width), normal(random, rows*width), normal(random, rows*width), normal(random, rows*width)
	targets, soft := randomTargets(random, loss, rows, width)
	at := func(step float64, direction []float32, targets []float64) float64 {
		return softLoss(loss, width, moved(output, step, direction), targets)
	}

	gradient, want := poisoned(len(output)), at(0, nil, soft)
	checkScalar(t, "value alone", c.Value(output, targets, nil), want, want)
	checkScalar(t, "value", c.Value(output, targets, gradient), want, want)
	checkScalar(t, "slope", dot(gradient, v), (at(step, v, soft)-at(-step, v, soft))/(2*step), norm(gradient))

	soft = prediction(loss, width, widen(old))
	gradient, want = poisoned(len(output)), at(0, nil, soft)-softLoss(loss, width, widen(old), soft)
	checkScalar(t, "discrepancy alone", c.Discrepancy(output, old, nil), want, want)
	checkScalar(t, "discrepancy", c.Discrepancy(output, old, gradient), want, want)
	checkScalar(t, "its slope", dot(gradient, v), (at(step, v, soft)-at(-step, v, soft))/(2*step), norm(gradient))
	checkScalar(t, "discrepancy in place", c.Discrepancy(old, old, gradient)+norm(gradient), 0, 0)

	// uᵀHv is a quarter of the second difference along u + v, less that along u − v.
	second := func(sign float32) float64 {
		direction := slices.Clone(u)
		for i := range direction {
			direction[i] += sign * v[i]
		}
		return (at(step, direction, soft) - 2*at(0, nil, soft) + at(-step, direction, soft)) / (step * step)
	}
	curved := poisoned(len(output))
	c.Curvature(output, v, curved)
	checkScalar(t, "curvature", dot(u, curved), (second(1)-second(-1))/4, second(1))

	allocations := testing.AllocsPerRun(allocationRuns, func() {
		c.Sample(output, 1, targets)
		c.Value(output, targets, gradient)
		c.Discrepancy(output, old, gradient)
		c.Curvature(output, v, curved)
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSampledGradientsHaveTheCurvatureAsSecondMoment(t *testing.T) {
	const rows = 40000
	logits := []float32{0.8, -1, 0.1}
	for _, loss := range allLosses {
		c := NewCriterion(newPool(t, 2), loss, 3)
		output, targets, gradient := slices.Repeat(logits, rows), poisoned(rows*loss.TargetWidth(3)), poisoned(rows*3)
		c.Sample(output, 5, targets)
		c.Value(output, targets, gradient)
		hessian := poisoned(9)
		for i := range 3 {
			unit := make([]float32, 3)
			unit[i] = 1
			c.Curvature(logits, unit, hessian[3*i:][:3])
		}
		checkClose(t, loss.String(), outerSum(rows, gradient, gradient, rows), hessian, 0.03)

		again := poisoned(len(targets))
		NewCriterion(newPool(t, 1), loss, 3).Sample(output, 5, again)
		checkEqual(t, "labels on one thread", again, targets)
		if c.Sample(output, 6, again); slices.Equal(again, targets) {
			t.Errorf("%v: two seeds gave the same labels", loss)
		}
	}
}

func TestExtremeLogits(t *testing.T) {
	pool, output, gradient := newPool(t, 1), []float32{1e4, -1e4}, poisoned(2)
	checkScalar(t, "cross-entropy", NewCriterion(pool, model.CrossEntropy, 2).Value(output, []float32{1}, gradient), 2e4, 2e4)
	checkClose(t, "its gradient", gradient, []float32{1, -1}, 1e-6)
	checkScalar(t, "bce", NewCriterion(pool, model.BCE, 2).Value(output, []float32{0, 1}, gradient), 2e4, 2e4)
	checkClose(t, "its gradient", gradient, []float32{1, -1}, 1e-6)

	output[1] = float32(math.NaN())
	for _, loss := range allLosses {
		c, targets := NewCriterion(pool, loss, 2), make([]float32, loss.TargetWidth(2))
		c.Sample(output, 1, targets)
		if value := c.Value(output, targets, gradient); !math.IsNaN(value) {
			t.Errorf("%v of a NaN is %v", loss, value)
		}
	}
}

func TestSmallMovesKeepTheirDivergence(t *testing.T) {
	const move = 1.0 / 8192
	got := NewCriterion(newPool(t, 1), model.CrossEntropy, 2).Discrepancy([]float32{3 + move, 3}, []float32{3, 3}, nil)
	checkScalar(t, "KL", got, move*move/8, move*move)
}

func TestCorrect(t *testing.T) {
	output := []float32{1, 2, 0 /**/, 3, 3, 0 /**/, 3, 3, 0 /**/, float32(math.NaN()), 0, 0}
	if got := NewCriterion(newPool(t, 1), model.CrossEntropy, 3).Correct(output, []float32{1, 0, 1, 0}); got != 2 {
		t.Errorf("%d correct, want 2: the first of a tie wins, and a NaN loses", got)
	}
	oneHot := []float32{0, 1, 0 /**/, 1, 0, 0 /**/, 0, 1, 0 /**/, 1, 0, 0}
	for _, loss := range []model.Loss{model.MSE, model.BCE} {
		if got := NewCriterion(newPool(t, 1), loss, 3).Correct(output, oneHot); got != 2 {
			t.Errorf("%d correct under %s, want 2", got, loss)
		}
	}
}
