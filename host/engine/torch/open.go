package torch

import (
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// Open implements engine.Provider. The trial has a worker to itself until it is closed.
func (p *Provider) Open(config engine.Config) (engine.Engine, error) {
	var beside string
	if other, ok := config.Beside.(*remote); ok {
		beside = other.device
	}
	s, err := p.acquire(beside)
	if err != nil {
		return nil, err
	}
	e := newEngine(s.Link, config)
	if config.Problem.OnDemand() {
		s.hold()
	} else {
		e.sets = s.hold(config.Problem.Train, config.Problem.Scored("train"))
	}
	e.device, e.onHost = s.device, !strings.HasPrefix(s.device, "cuda")
	e.kill, e.leave = s.KillAll, s.release
	return e.open()
}

// Open opens a trial in the process at the link's other end, which has its own module and batches.
// No clock runs there, and the loss is the user's to watch. So Wait waits only for what is lent, and every watched number is 0.
func (l *Link) Open(config engine.Config) (engine.Engine, error) {
	e := newEngine(l, config)
	e.inUsersLoop = true
	return e.open()
}

// hold makes the worker keep just these sets' rows on its device, and returns their numbers.
func (w *worker) hold(sets ...*data.Set) map[any]int {
	wanted, missing := map[any]int{}, map[int]data.Stored{}
	for _, set := range sets {
		stored := set.Stored()
		if _, listed := wanted[stored.Identity]; listed {
			continue
		}
		if wanted[stored.Identity] = w.resident[stored.Identity]; wanted[stored.Identity] == 0 {
			w.stored++
			wanted[stored.Identity], missing[w.stored] = w.stored, stored
		}
	}
	w.Send("keep", slices.AppendSeq([]int{}, maps.Values(wanted)))
	for number, s := range missing {
		w.Send("store", number, map[string]any{
			"InputWidth": s.InputWidth, "TargetWidth": s.TargetWidth, "Shape": s.Shape, "Interleaved": s.Interleaved,
			"Inputs": len(s.Inputs), "Targets": len(s.Targets), "Levels": len(s.Levels), "Pixels": len(s.Pixels), "Tokens": len(s.Tokens),
		})
		for _, array := range [][]byte{Bytes(s.Inputs), Bytes(s.Targets), Bytes(s.Levels), s.Pixels, s.Tokens} {
			w.Attach(array)
		}
	}
	w.resident = wanted
	return wanted
}

// plan tells a worker of a trial. It has either Module or Layers.
type plan struct {
	Threads, Context int
	Sizes            [3]int // of the parameters, the buffers and one example's outputs
	Seed             uint64
	Loss, Precision  string
	Module           *moduleOrder
	Layers           *layersOrder
}

type layersOrder struct {
	Input      []int
	Vocabulary int
	Layers     [][2]any // each one's kind and settings
}

// checkFiles keeps a result from being stored under the key of code that has been edited since.
func (e *remote) checkFiles(module *task.Module) {
	if path, found := module.Code.Edited(); found {
		e.link.fail(usage.Errorf("%s was edited while bench ran; run the command again", path))
	}
}

// checkUnchanged keeps a result from being stored under the key of the module that a config file gave earlier.
func (e *remote) checkUnchanged(module *task.Module) {
	if len(module.Sketch) == 0 {
		return
	}
	var now data.Sketch
	e.link.Send("sketch", e.link.attachModule(module))
	if e.link.Ask(&now); !now.Near(module.Sketch) {
		e.link.fail(usage.Errorf("its file, or something that it reads, was edited while bench ran; run the command again"))
	}
}

func (e *remote) open() (engine.Engine, error) {
	problem, layout := e.Problem, e.Layout()
	order := plan{
		Threads: max(1, e.Threads), Sizes: [3]int{layout.Size, layout.BufferSize, layout.Outputs}, Context: layout.Context, Seed: e.Seed,
		Loss: problem.Loss.String(), Precision: problem.Task.Precision.String(),
	}
	if problem.Module != nil {
		e.checkFiles(problem.Module)
		e.checkUnchanged(problem.Module)
		order.Module, e.first = e.link.attachModule(problem.Module), make([]float32, layout.Size)
	} else {
		order.Layers = &layersOrder{Input: problem.Model.Input, Vocabulary: problem.Model.Vocabulary}
		for _, text := range problem.Model.Layers {
			layer, _ := spec.Parse(text) // the model was made from it
			order.Layers.Layers = append(order.Layers.Layers, [2]any{layer.Name, layer.Settings})
		}
	}
	e.link.Send("open", order)
	e.link.Ask(&e.stageBytes)
	e.link.Receive(Bytes(e.first))
	if problem.Module != nil {
		e.checkFiles(problem.Module) // again, now that the worker has read them
	}
	if err := e.failure(); err != nil {
		e.leave()
		return nil, err
	}
	return e, nil
}
