package task_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/model"
)

func firstWeights(overrides task.Overrides, seed uint64) (perturbed, plain []float32) {
	problem := must(must(must(task.Find("uci-protein")).With(overrides)).Synthetic())
	perturbed, plain = make([]float32, problem.Model.Size), make([]float32, problem.Model.Size)
	problem.Init(seed, perturbed, nil)
	problem.Model.Init(seed, plain, nil)
	return perturbed, plain
}

func TestPerturbAddsEachSeedsOwnNoise(t *testing.T) {
	noiseOf := func(seed uint64) []float64 {
		perturbed, plain := firstWeights(task.Overrides{Perturb: new(0.25)}, seed)
		noise := make([]float64, len(plain))
		for i := range noise {
			noise[i] = float64(perturbed[i] - plain[i])
		}
		return noise
	}
	// Each bound is about four standard errors of 11,201 draws.
	noise := noiseOf(1)
	if mean, spread := stat.MeanStdDev(noise, nil); mean*mean > 0.01*0.01 || spread < 0.243 || spread > 0.257 {
		t.Errorf("mean %v, standard deviation %v", mean, spread)
	}
	if correlation := stat.Correlation(noise, noiseOf(2), nil); correlation*correlation > 0.04*0.04 {
		t.Errorf("two seeds have a correlation of %v", correlation)
	}
	if !slices.Equal(noise, noiseOf(1)) {
		t.Error("one seed gave two starts")
	}
}

func TestWithoutPerturbTheStartIsTheModels(t *testing.T) {
	if perturbed, plain := firstWeights(task.Overrides{}, 1); !slices.Equal(perturbed, plain) {
		t.Error("the weights differ")
	}
}

func TestAPerturbedStartIsRoundedIn16Bits(t *testing.T) {
	perturbed, plain := firstWeights(task.Overrides{Perturb: new(0.25), Precision: "bfloat16"}, 1)
	rounded := slices.Clone(perturbed)
	model.BFloat16.RoundEach(rounded)
	if !slices.Equal(perturbed, rounded) || slices.Equal(perturbed, plain) {
		t.Error("the start is not rounded, or not perturbed")
	}
}

func TestPerturbCanBeTurnedOff(t *testing.T) {
	base := writeTask(t, edited("[model]", "[model]\nperturb = 0.5"), rows)
	heir := write(base+".heir.toml", "extends = 'houses.toml'\nmodel.perturb = 0")
	noisy := must(task.Find(base))
	kept, off := must(noisy.With(task.Overrides{})), must(noisy.With(task.Overrides{Perturb: new(0.0)}))
	if kept.Perturb != 0.5 || off.Perturb != 0 || must(task.Find(heir)).Perturb != 0 {
		t.Errorf("kept %v, overridden %v, extended %v", kept.Perturb, off.Perturb, must(task.Find(heir)).Perturb)
	}
}
