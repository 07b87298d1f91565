package task_test

import (
	"testing"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

func TestAVariantSharesItsDataAndKeepsItsKey(t *testing.T) {
	load := func(name string, overrides task.Overrides) *task.Problem {
		found, err := task.Find(name)
		if err == nil {
			found, err = found.With(overrides)
		}
		if err != nil {
			t.Fatal(err)
		}
		problem, err := found.Load(t.Context(), data.Source{Offline: true})
		if err != nil {
			t.Fatal(err)
		}
		return problem
	}
	first := load("curve-1d", task.Overrides{})
	for _, overrides := range []task.Overrides{{Batch: 7}, {Precision: "float16"}, {Layers: []string{"linear:out=1"}}} {
		want := load("curve-1d", overrides)
		got := want.Task.Beside(first)
		if got == nil || got.Train != first.Train || got.Fingerprint != want.Fingerprint || got.Model.Size != want.Model.Size {
			t.Errorf("%+v gave %+v", overrides, got)
		}
	}
	if load("ill-conditioned", task.Overrides{}).Task.Beside(first) != nil {
		t.Error("a task took another's data")
	}
}
