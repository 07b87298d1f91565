package task_test

import (
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

// parameters has the counts of the same networks written in PyTorch.
var parameters = map[string]int{
	"rosenbrock": 2, "pendulum": 100, "pendulum-50": 50, "ill-conditioned": 96, "curve-1d": 1_153,
	"uci-protein": 11_201, "uci-parkinsons": 12_301, "uci-slice": 48_701,
	"mnist-small": 118_282, "mnist-mlp": 1_796_010, "fashion-mlp": 1_796_010, "mnist-autoencoder": 2_837_314,
	"cifar10-mlp": 20_337_010, "cifar10-mlp-narrow": 1_313_710, "cifar10-allcnn-narrow": 9_962,

	"cifar10-lenet": 62_006, "cifar100-lenet": 69_656,
	"cifar10-alexnet": 2_472_266, "cifar100-alexnet": 2_495_396,
	"cifar10-vgg16": 14_728_266, "cifar100-vgg16": 14_774_436,
	"cifar10-resnet18": 11_173_962, "cifar100-resnet18": 11_220_132,
	"cifar10-resnet32": 466_906, "cifar100-resnet32": 472_756,
	"cifar10-resnet34": 21_282_122, "cifar100-resnet34": 21_328_292,
	"cifar10-wrn28-10": 36_479_194, "cifar100-wrn28-10": 36_536_884,
	"cifar10-allcnn": 1_369_738, "cifar100-allcnn": 1_387_108,

	"shakespeare-small": 813_568, "shakespeare-gpt": 10_775_040, "ptb-small": 816_768,

	"board-language": 88_640, "board-images": 40_138, "board-autoencoder": 106_848, "board-regression": 2_465,
}

func TestBuiltInTasks(t *testing.T) {
	if len(task.Names()) != len(parameters) {
		t.Errorf("%d tasks, but %d counts of parameters", len(task.Names()), len(parameters))
	}
	for _, name := range task.Names() {
		found := must(task.Find(name))
		problem := must(must(found.With(task.Overrides{Batch: 2})).Synthetic())
		if problem.Model.Size != parameters[name] {
			t.Errorf("%s has %d parameters, want %d", name, problem.Model.Size, parameters[name])
		}
		if found.Name != name || found.Origin != name || found.Summary == "" || found.FullSteps < found.Steps {
			t.Errorf("%s: got %+v", name, found)
		}
		if strings.HasPrefix(name, "cifar") && found.FullSteps != 200*(45000/found.Batch) {
			t.Errorf("%s: %d steps are not 200 epochs", name, found.FullSteps)
		}
		if found.HasValidation() != (problem.Validation != nil) || found.HasTest() != (problem.Test != nil) {
			t.Errorf("%s: the splits are not those promised", name)
		}
		var batch data.Batch
		problem.Batches(1).Fill(0, 0, &batch)
		network := problem.Model
		if len(batch.Inputs) != batch.Rows*network.Inputs || len(batch.Targets) != batch.Rows*network.TargetWidth(problem.Loss) {
			t.Errorf("%s: %d rows have %d inputs and %d targets", name, batch.Rows, len(batch.Inputs), len(batch.Targets))
		}
	}
}
