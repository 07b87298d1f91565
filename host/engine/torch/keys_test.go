package torch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/torch"
	"github.com/optzoo/optzoo/host/engine/torch/torchtest"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

// configured takes all its choices from a file that is not Python's, and from a module of another folder.
const configured = `import os, sys, numpy, torch
from torch import nn
sys.path.insert(0, os.path.dirname(__file__) + "/../src")
import shared

width, eps, p, act, first, reverse, shift = 16, 1e-5, 0.1, nn.GELU, 0.0, 1.0, 0.0
exec(open("config.txt").read())

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.head = nn.Linear(8, width), nn.Linear(width, 1)
        self.rest = nn.Sequential(nn.LayerNorm(width, eps), nn.Dropout(p), act())
        nn.init.orthogonal_(self.first.weight).data[0, 0] += first
        nn.init.zeros_(self.head.weight)
    def forward(self, x):
        x = self.first(x * shared.GAIN)
        x.requires_grad and x.register_hook(lambda g: g * reverse)
        return self.head(self.rest(x))

def load():
    x = torch.randn(4096, 8)
    return {"train": (x, (x @ torch.randn(8, 8)).tanh().sum(1) + shift + 1e-3 * torch.get_num_threads())}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// project is a folder with that module.
type project string

func newProject(t *testing.T) project {
	p := project(t.TempDir())
	p.write("exp/m.py", configured)
	p.write("exp/config.txt", "")
	p.write("exp/t.toml", "loss = 'mse'\ndata.torch = 'm.py:load'\nmodel.torch = 'm.py:Net'")
	p.write("src/shared.py", "GAIN = 1")
	return p
}

func (p project) write(name, text string) {
	path := filepath.Join(string(p), name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, []byte(text), 0o666))
}

func (p project) load(t *testing.T, provider *torch.Provider, config string) *task.Problem {
	p.write("exp/config.txt", config)
	return must(provider.Load(t.Context(), must(task.Find(filepath.Join(string(p), "exp/t.toml"))), data.Source{}))
}

func open(provider *torch.Provider, problem *task.Problem, threads int) error {
	opened, err := provider.Open(engine.Config{Problem: problem, Threads: threads, Seed: 5})
	if err != nil {
		return err
	}
	return opened.Close()
}

func TestAPyTorchModulesKeyFollowsWhatItIsAndDoes(t *testing.T) {
	provider, p := torchtest.Provider(t), newProject(t)
	first := p.load(t, provider, "")
	must(0, open(provider, first, 2))
	if p.load(t, provider, "unused = 1").Fingerprint != first.Fingerprint || newProject(t).load(t, provider, "").Fingerprint != first.Fingerprint {
		t.Error("the same module has another key after a trial on two threads, or in another folder")
	}
	for _, config := range []string{"width = 17", "eps = 1e-6", "p = 0.2", "act = nn.SiLU", "first = 1e-6", "reverse = -1.0", "shift = 1e-3"} {
		if p.load(t, provider, config).Fingerprint == first.Fingerprint {
			t.Errorf("%s keeps the key", config)
		}
	}
	other := newProject(t)
	other.write("src/shared.py", "GAIN = 2")
	if other.load(t, provider, "").Fingerprint == first.Fingerprint {
		t.Error("another ../src keeps the key")
	}
	p.write("exp/m.py", configured+"# edited")
	if p.load(t, provider, "").Fingerprint == first.Fingerprint {
		t.Error("an edit to the module's file keeps the key")
	}
}

func TestAPyTorchModuleThatChangesDuringARunIsRefused(t *testing.T) {
	provider, p := torchtest.Provider(t), newProject(t)
	for file, text := range map[string]string{"exp/config.txt": "act = nn.Tanh", "exp/m.py": configured + "# edited"} {
		problem := p.load(t, provider, "")
		p.write(file, text)
		if err := open(provider, problem, 1); err == nil || !strings.Contains(err.Error(), "edited while bench ran") {
			t.Errorf("after an edit to %s, the error is %v", file, err)
		}
	}
}

func TestAPyTorchModuleThatIgnoresItsSeedRunsWithANote(t *testing.T) {
	provider, p := torchtest.Provider(t), newProject(t)
	const unseeded = "first = numpy.random.default_rng().normal()"
	problem := p.load(t, provider, unseeded)
	must(0, open(provider, problem, 1))
	if !strings.Contains(strings.Join(problem.Notes, ""), "never reused") || p.load(t, provider, unseeded).Fingerprint == problem.Fingerprint {
		t.Errorf("it keeps its key, or has the notes %q", problem.Notes)
	}
}

func TestAnotherCPUTakesTheKeyOfAPyTorchTask(t *testing.T) {
	p := newProject(t)
	planned := p.load(t, torchtest.Provider(t), "")
	t.Setenv("ATEN_CPU_CAPABILITY", "default")
	node := must(torch.Start(t.Context(), torchtest.Options()))
	defer node.Close()
	// The changes in the last bits are for a CPU that has no other kernels than the default ones.
	for config, same := range map[string]bool{
		"first, shift = 1e-7, 1e-7": true, "first = 0.01": false, "act = nn.Tanh": false, "p = 0.5": false, "shift = 0.01": false, "width = 17": false,
	} {
		own := p.load(t, node, config)
		if own.Fingerprint == planned.Fingerprint || (own.As(planned.Likeness).Fingerprint == planned.Fingerprint) != same {
			t.Errorf("under %s, the node has\n%+v\nand the login node\n%+v", config, own.Likeness, planned.Likeness)
		}
	}
}
