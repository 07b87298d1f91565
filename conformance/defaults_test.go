package conformance

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
)

// generatedTable is a ReLU network on a table whose standardized columns are correlated, as real ones are.
// The target is a smooth function of two of them, or for a classifier its sign.
func generatedTable(loss model.Loss, batch int) *task.Problem {
	const rows, columns = 256, 16
	random := rand.New(rand.NewPCG(1, 2))
	var inputs, targets []float64
	for range rows {
		shared := random.NormFloat64()
		row := make([]float64, columns)
		for i := range row {
			row[i] = 0.8*shared + 0.6*random.NormFloat64()
		}
		y := row[0] + math.Sin(2*row[1])/2
		if loss == model.CrossEntropy {
			y = max(0, math.Copysign(1, y))
		}
		inputs, targets = append(inputs, row...), append(targets, y)
	}
	output := map[model.Loss]string{model.MSE: "linear:out=1", model.CrossEntropy: "linear:out=2"}[loss]
	layers := []string{"linear:out=32", "relu", "linear:out=32", "relu", output}
	return &task.Problem{
		Task:  &task.Task{Name: "table", Batch: batch, Loss: loss, Layers: layers},
		Model: must(model.New([]int{columns}, layers, 0)),
		Loss:  loss,
		Train: data.NewSet(convert[float32](inputs), convert[float32](targets), rows),
	}
}

// A fast optimizer must hold on to its gain for a whole round. A slow one, as sgd is at PyTorch's default, gets more rounds.
func TestEveryOptimizerTrainsAtItsDefaults(t *testing.T) {
	const round, rounds, share = 100, 50, 0.7
	for name, problems := range map[string][]*task.Problem{
		"regression":  {generatedTable(model.MSE, 32), generatedTable(model.MSE, 256)},
		"classifier":  {generatedTable(model.CrossEntropy, 32), generatedTable(model.CrossEntropy, 256)},
		"transformer": {tinyTransformer(t)},
	} {
		for _, optimizer := range bundled() {
			t.Run(name+"/"+optimizer.Name, func(t *testing.T) {
				t.Parallel()
				session, problem := startOnFirstThatApplies(t, optimizer.Name, problems, round*rounds)
				first := trainingLoss(problem, session.Machine().Evaluated())
				for range rounds {
					advance(t, session, round)
					last := trainingLoss(problem, session.Machine().Evaluated())
					t.Logf("by step %d the loss went from %.3g to %.3g", session.Machine().Step(), first, last)
					if last < share*first {
						return
					}
					if !(last < first) {
						break
					}
				}
				t.Errorf("that is not below %g of the first", share)
			})
		}
	}
}

// startOnFirstThatApplies passes over the problems whose batches are too small for a full-batch optimizer.
func startOnFirstThatApplies(t *testing.T, optimizer string, problems []*task.Problem, steps int) (*plugin.Session, *task.Problem) {
	t.Helper()
	for _, problem := range problems {
		session, err := tryStart(t, optimizer, plugin.Config{Problem: problem, Steps: steps})
		if err == nil {
			return session, problem
		}
		if refusal, ok := errors.AsType[*plugin.NotApplicable](err); !ok || !strings.Contains(refusal.Reason, "whole training set") {
			t.Fatal(err)
		}
	}
	t.Skip("it needs the whole training set in one batch")
	return nil, nil
}

// At this learning rate the first steps are too long, and the meta-steps alone come too late.
func TestTheStepLimitStopsABlowUp(t *testing.T) {
	const optimizer, steps = "apo-precond:lr=0.3,meta_lr=0.01", 300
	problem := generatedTable(model.MSE, 32)
	config := plugin.Config{Problem: problem, Steps: steps}
	if !must(start(t, optimizer+",step_limit=0", config).Run(t.Context(), steps)).Diverged {
		t.Error("it doesn't diverge without the limit")
	}
	session := start(t, optimizer, config)
	first := trainingLoss(problem, session.Machine().Evaluated())
	advance(t, session, steps)
	if last := trainingLoss(problem, session.Machine().Evaluated()); !(last < first/10) {
		t.Errorf("the loss went from %g to %g", first, last)
	}
}

func TestTheStepLimitCanStartMidway(t *testing.T) {
	const steps = 20
	config := plugin.Config{Problem: generatedTable(model.MSE, 32), Steps: 2 * steps}
	unlimited, limited := start(t, "apo-precond:step_limit=0", config), start(t, "apo-precond", config)
	advance(t, unlimited, steps)
	var saved bytes.Buffer
	if err := errors.Join(unlimited.Save(&saved), limited.Restore(&saved)); err != nil {
		t.Fatal(err)
	}
	checkClose(t, "θ", advance(t, limited, steps), advance(t, unlimited, steps), 1e-4)
}

func TestTheStepLimitLeavesASafeRunAlone(t *testing.T) {
	const steps = 100
	config := plugin.Config{Problem: generatedTable(model.MSE, 32), Steps: steps}
	got := advance(t, start(t, "apo-precond", config), steps)
	checkClose(t, "θ", got, advance(t, start(t, "apo-precond:step_limit=0", config), steps), 1e-4)
}
