package torch_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/torch/torchtest"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/sdk/proto"
)

// ownLoss has its model, data and loss in three files, which read their choices from one that is not Python's.
var ownLoss = map[string]string{
	"model.py": `import torch
def build(width=2, gain=1.0, more=None):
    assert type(width) is int and type(gain) is float
    return torch.nn.Linear(2, width)
`,
	"data/sets.py": `import random, torch
last, version = 0, ""
exec(open("../config.txt").read())
class Points:
    def __len__(self): return 50
    def __getitem__(self, row): return torch.rand(2) + (last if row == 49 else 0), len(open("sets.py").read(1)) % 2
def load(): return {"train": Points(), "version": version}
`,
	"objective.py": `import torch
power = 2
exec(open("config.txt").read())
def loss(model, batch): return (model(batch[0]) ** power).mean()
def other(model, batch): return loss(model, batch)
`,
	"config.txt": "",
	"t.toml":     "loss = 'objective.py:loss'\nbatch = 5\ndata.torch = 'data/sets.py:load'\nmodel.torch = 'model.py:build'\n",
}

// loadEdited loads that task with text added to one file, or put in place of the first half of "old => new".
func loadEdited(t *testing.T, file, edit string) (*task.Problem, error) {
	p := project(t.TempDir())
	for name, text := range ownLoss {
		if old, replacement, replaces := strings.Cut(edit, " => "); name == file && replaces {
			text = strings.Replace(text, old, replacement, 1)
		} else if name == file {
			text += edit
		}
		p.write(name, text)
	}
	found, err := task.Find(filepath.Join(string(p), "t.toml"))
	if err != nil {
		return nil, err
	}
	return torchtest.Provider(t).Load(t.Context(), found, data.Source{})
}

func TestAPyTorchTasksKeyFollowsItsOwnLossAndData(t *testing.T) {
	first := must(loadEdited(t, "", "")).Fingerprint
	if must(loadEdited(t, "t.toml", "data.workers = 3")).Fingerprint != first {
		t.Error("another folder, or more workers, give another key")
	}
	for _, edit := range [][2]string{
		{"config.txt", "last = 1e-3"}, {"config.txt", "version = 2"}, {"config.txt", "power = 4"},
		{"data/sets.py", "# edited"}, {"objective.py", "# edited"},
		{"t.toml", "py:loss => py:other"}, {"t.toml", "data.validation = 0.2"}, {"t.toml", "'objective.py:loss' => 'cross_entropy'"},
		{"t.toml", "model.args = { width = 2, gain = 2.0, more = { a = [inf, 'b'] } }"},
	} {
		if must(loadEdited(t, edit[0], edit[1])).Fingerprint == first {
			t.Errorf("%q keeps the key", edit)
		}
	}
}

func TestAPyTorchTasksKeyFollowsAScoreFromAnotherFolder(t *testing.T) {
	p := project(t.TempDir())
	p.write("exp/t.toml", "loss = 'm.py:loss'\nbatch = 2\ndata.torch = 'm.py:load'\nmodel.torch = 'm.py:build'")
	p.write("exp/m.py", `import pathlib, sys, torch
sys.path.append(str(pathlib.Path(__file__).parents[1] / "src"))
import judging
def build(): return torch.nn.Linear(2, 1)
def load(): return {"train": (torch.rand(8, 2),)}
def loss(model, batch): return {"loss": model(batch[0]).sum(), "large": judging.large(batch[0])}
`)
	key := func(limit string) any {
		p.write("src/judging.py", "def large(x): return (x > "+limit+").sum()")
		found := must(task.Find(filepath.Join(string(p), "exp/t.toml")))
		return must(torchtest.Provider(t).Load(t.Context(), found, data.Source{})).Fingerprint
	}
	if first := key("2"); key("2") != first || key("3") == first {
		t.Error("the key does not follow the file of a score")
	}
}

func TestAPyTorchDatasetThatIgnoresItsSeedGetsANote(t *testing.T) {
	problem := must(loadEdited(t, "data/sets.py", "torch.rand(2) => torch.rand(2) + random.SystemRandom().random()"))
	if !strings.Contains(strings.Join(problem.Notes, ""), "won't see the same batches") {
		t.Errorf("the notes are %q", problem.Notes)
	}
}

func TestAMistakeInAPyTorchLossOrDatasetIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"objective.py", ".mean() => ", `objective.py:loss: it must return a tensor of one float, or a dict with that as "loss"; found torch.float32 [2, 2]`},
		{"t.toml", "likelihood = 'mse'", `objective.py:loss: the task has a likelihood, so it must return the tensors "output" and "target"`},
		{"objective.py", "def loss(model, batch): return {'loss': model(batch[0]).sum(), 'loss_low': 1}", "the score loss_low needs another name"},
		{"data/sets.py", "last if => 1 / 0 if", "sets.py:load: it raised ZeroDivisionError"},
	} {
		_, err := loadEdited(t, c[0], c[1])
		if !usage.Is(err) || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "model.py") {
			t.Errorf("after %q the error is %v", c[1], err)
		}
	}
}

func TestPyTorchRefusesArithmeticOnOutputsOfUnknownShape(t *testing.T) {
	problem := must(loadEdited(t, "t.toml", "data.workers = 0"))
	e := must(torchtest.Provider(t).Open(engine.Config{Problem: problem, Arena: make([]float32, 1<<16)}))
	defer func() { _ = e.Close() }()
	params, output, duplicate := e.Allocate(problem.Layout().Size, 1, false), e.Allocate(5, 1, false), e.Allocate(5, 1, false)
	e.Init(e.Map(params), e.Buffers())
	e.Begin()
	e.Forward(engine.Forward{To: 1, Params: params, Output: output})
	apply := func(op proto.Op) (err error) {
		defer engine.Catch(&err)
		e.Elementwise(op, duplicate, [3]engine.Tensor{output, output}, [2]engine.Number{})
		return nil
	}
	must(0, apply(proto.Op_OP_COPY))
	e.Loss(0, engine.Batch{}, output, engine.Tensor{})
	e.Loss(1, engine.Batch{}, duplicate, engine.Tensor{})
	if own, copied := e.Read(0), e.Read(1); own != copied || own <= 0 {
		t.Errorf("the output has the loss %v, and its copy %v", own, copied)
	}
	if _, unmet := errors.AsType[*engine.Unmet](apply(proto.Op_OP_MUL)); !unmet {
		t.Error("it multiplied outputs that it doesn't have")
	}
}
