package task_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/optzoo/optzoo/host/task"
)

func TestASummaryIsKeptOnlyWhileItHolds(t *testing.T) {
	const summary = "A small MLP in batches of 200"
	find := func(keys string) *task.Task {
		folder := t.TempDir()
		must(0, os.WriteFile(filepath.Join(folder, "base.toml"), []byte("extends = 'curve-1d'\nsummary = '"+summary+"'"), 0o666))
		must(0, os.WriteFile(filepath.Join(folder, "t.toml"), []byte("extends = 'base.toml'\n"+keys), 0o666))
		return must(task.Find(filepath.Join(folder, "t.toml")))
	}
	for keys, want := range map[string]string{
		"steps = 7\nprecision = 'bfloat16'\noptimizers.sgd = 'lr=1'": summary,
		"data.dataset = 'curve-1d'":                                  summary,
		"model.layers = ['linear:out=1']":                            "base with another model",
		"model.torch = 'mine.py:build'":                              "base with another model",
		"loss = 'bce'\ndata = { train = 'd.csv', target = ['y'] }":   "base with other data and another loss",
		"batch = 5":                   "base with another batch size",
		"batch = 5\nsummary = 'Mine'": "Mine",
	} {
		if got := find(keys).Summary; got != want {
			t.Errorf("%q gave %q, want %q", keys, got, want)
		}
	}
	for want, overrides := range map[string]task.Overrides{
		"cifar10-vgg16 with another model": {Name: "shallow", Layers: []string{"flatten", "linear:out=10"}},
		"CIFAR-10, VGG16 with batch-norm":  {Batch: 7, Precision: "float16"},
	} {
		if got := must(must(task.Find("cifar10-vgg16")).With(overrides)).Summary; got != want {
			t.Errorf("%+v gave %q, want %q", overrides, got, want)
		}
	}
}
