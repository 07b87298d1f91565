package conformance

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/spec"
)

type keyValues = map[string]string

func declares(optimizer *plugin.Optimizer, key string) bool {
	for _, h := range optimizer.Hyperparameters {
		if h.Name == key {
			return true
		}
	}
	return false
}

// withDeclared returns a spec with those of the settings that the optimizer has. Later ones win.
func withDeclared(optimizer *plugin.Optimizer, settings ...keyValues) string {
	all := keyValues{}
	for _, some := range settings {
		maps.Copy(all, some)
	}
	maps.DeleteFunc(all, func(key, _ string) bool { return !declares(optimizer, key) })
	return must(spec.Parse(cmp.Or(brief[optimizer.Name], optimizer.Name))).With(all).String()
}

// forEachThatDeclares runs a subtest for each bundled optimizer that has a hyperparameter.
func forEachThatDeclares(t *testing.T, key string, test func(*testing.T, *plugin.Optimizer)) {
	for _, optimizer := range bundled() {
		if declares(optimizer, key) {
			t.Run(optimizer.Name, func(t *testing.T) {
				t.Parallel()
				test(t, optimizer)
			})
		}
	}
}

// firstMove returns the first θ, and the Δ of the first step that moves it: soap's first only finds its bases.
func firstMove(t *testing.T, optimizer string, problem *task.Problem) (theta, delta []float64) {
	t.Helper()
	session, err := tryStart(t, optimizer, plugin.Config{Problem: problem, Steps: 2})
	if refusal, ok := errors.AsType[*plugin.NotApplicable](err); ok && strings.Contains(refusal.Reason, "whole training set") {
		t.Skip(refusal)
	} else if err != nil {
		t.Fatal(err)
	}
	theta = convert[float64](session.Machine().Evaluated())
	if delta = nextUpdate(t, session); floats.Norm(delta, 2) == 0 {
		delta = nextUpdate(t, session)
	}
	return theta, delta
}

// checkElements allows each element of a Δ the rounding of the float32 weights that it was taken from.
func checkElements(t *testing.T, problem *task.Problem, what string, theta, got, want []float64) {
	t.Helper()
	for _, block := range problem.Model.Blocks {
		for i := block.Offset; i < block.Offset+block.Rows*block.Cols; i++ {
			if size := max(theta[i], -theta[i], want[i], -want[i]); !scalar.EqualWithinAbs(got[i], want[i], 2e-6*size) {
				t.Errorf("%s: element %d of the %v block %s moves by %g, want %g", what, i-block.Offset, block.Role, block.Name, got[i], want[i])
				break
			}
		}
	}
}

// A penalty is part of the gradient, and so of the direction that k multiplies. Decoupled decay is not:
//
//	Δ(k) = kΔ(1),  or  Δ(k) = ηλθ + k(Δ(1) − ηλθ)
func TestAMultiplierScalesTheStepsOfItsRoleAlone(t *testing.T) {
	const eta, lambda = 0.01, 2
	decoupled := []string{
		"adamw", "nadamw", "ademamix", "prodigy", "mars", "schedule-free-adamw", "lion",
		"shampoo", "soap", "kl-shampoo", "psgd-kron", "muon", "normuon", "scion", "kfac", "ekfac",
	}
	// A trust region or a lookahead would answer a longer step, so those are off.
	base := keyValues{
		"lr": "0.01", "adam_lr": "0.01", "d0": "1", "weight_decay_on": "all", "adam_weight_decay": "0", "decoupled": "true",
		"clip": "0", "meta_lr": "0", "step_limit": "0",
	}
	multipliers := keyValues{"embedding_mult": "3", "vector_mult": "0.5", "output_mult": "2"}
	k := map[model.Role]float64{model.Embedding: 3, model.Vector: 0.5, model.Output: 2, model.Hidden: 1}

	problem := tinyTransformer(t)
	forEachThatDeclares(t, "output_mult", func(t *testing.T, optimizer *plugin.Optimizer) {
		base := maps.Clone(base)
		if optimizer.Name == "moreau-direct" {
			base["inner"], base["iters"] = "gd", "1"
		}
		for _, decay := range []keyValues{{"weight_decay": "0"}, {"weight_decay": "2"}} {
			theta, plain := firstMove(t, withDeclared(optimizer, base, decay), problem)
			shrinking := make([]float64, len(theta))
			if decay["weight_decay"] != "0" && slices.Contains(decoupled, optimizer.Name) {
				shrinking = scaled(eta*lambda, theta)
			}
			want, moved := make([]float64, len(theta)), map[model.Role]bool{}
			for _, block := range problem.Model.Blocks {
				for i := block.Offset; i < block.Offset+block.Rows*block.Cols; i++ {
					want[i] = shrinking[i] + k[block.Role]*(plain[i]-shrinking[i])
					moved[block.Role] = moved[block.Role] || plain[i] != 0
				}
			}
			for role := range k {
				waits := optimizer.Name == "kl-shampoo" && role == model.Hidden // its first step only finds their bases
				if !moved[role] && !waits {
					t.Errorf("no %v block moves, so its multiplier can't show", role)
				}
			}
			settings := withDeclared(optimizer, base, decay, multipliers)
			_, got := firstMove(t, settings, problem)
			checkElements(t, problem, settings, theta, got, want)
		}
	})
}

// Where a model is its output layer, output_mult must do all that lr does: in KFAC's clip and in APO's lookahead too.
func TestAMultiplierOfAllWeightsIsALearningRate(t *testing.T) {
	n := network{widths: []int{3, 2}, loss: model.MSE}.drawn(4, 1)
	base := keyValues{"weight_decay": "0", "adam_weight_decay": "0", "interval": "1", "clip": "1e-4", "step_limit": "0.1", "layers": "all", "d0": "0.1"}
	forEachThatDeclares(t, "output_mult", func(t *testing.T, optimizer *plugin.Optimizer) {
		travel := func(settings keyValues) []float64 {
			last := advance(t, start(t, withDeclared(optimizer, base, settings), n.config(1)), 12)
			return floats.SubTo(last, last, n.theta)
		}
		got := travel(keyValues{"lr": "0.005", "adam_lr": "0.005", "output_mult": "4"})
		checkClose(t, "the change of θ", got, travel(keyValues{"lr": "0.02", "adam_lr": "0.02"}), 1e-4)
	})
}

func TestMuonDecaysWhatItIsToldTo(t *testing.T) {
	const muon, eta, adamEta, lambda, adamLambda = "muon:lr=0.02,adam_lr=0.01", 0.02, 0.01, 2, 3
	problem := tinyTransformer(t)
	theta, plain := firstMove(t, muon, problem)
	for _, on := range []string{"own", "matrices", "all"} {
		want := slices.Clone(plain)
		for _, block := range problem.Model.Blocks {
			for i := range block.Rows * block.Cols {
				isMatrix := block.Affine() && (!block.Bias || i%block.Cols < block.Cols-1)
				shrinking := adamEta * adamLambda
				if isMatrix && block.Role == model.Hidden {
					shrinking = eta * lambda
				} else if on == "all" || on == "matrices" && isMatrix {
					shrinking += adamEta * lambda
				}
				want[block.Offset+i] += shrinking * theta[block.Offset+i]
			}
		}
		_, got := firstMove(t, muon+",weight_decay=2,adam_weight_decay=3,weight_decay_on="+on, problem)
		checkElements(t, problem, on, theta, got, want)
	}
}
