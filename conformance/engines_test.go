package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/enginetest"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/engine/torch"
	"github.com/optzoo/optzoo/host/engine/torch/torchtest"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

// builtIn has the task's real data if this machine has it. On random data its layers are smooth: where there
// is nothing to learn, one value that rounds to the other side of a kink soon parts two runs by percents.
func builtIn(t *testing.T, name string) *task.Problem {
	found := must(task.Find(name))
	problem, err := found.Load(t.Context(), data.Source{Offline: true})
	if err != nil {
		t.Log("on random data, because", err)
		smooth := strings.NewReplacer("relu", "tanh", "maxpool", "avgpool").Replace(strings.Join(found.Layers, " "))
		return must(must(found.With(task.Overrides{Layers: strings.Fields(smooth)})).Synthetic())
	}
	return problem
}

func TestPyTorchAgreesWithTheNativeEngine(t *testing.T) {
	const steps = 20
	provider := torchtest.Provider(t)
	for _, name := range []string{"mnist-small", "cifar10-lenet", "shakespeare-small"} {
		t.Run(name, func(t *testing.T) {
			problem := builtIn(t, name)
			var moves, losses [][]float64
			for _, open := range []engine.Opener{provider.Open, native.Provider{}.Open} {
				session := start(t, "sgdm:lr=0.03", plugin.Config{Problem: problem, Steps: steps, Engine: open})
				m := session.Machine()
				move := convert[float64](m.Evaluated())
				floats.Sub(move, advance(t, session, steps))
				loss, _ := m.Engine.At(engine.Weights{Params: m.Evaluated()}).Score("train", engine.Examples{First: 3, Count: m.Engine.EvaluationRows()})
				moves, losses = append(moves, move), append(losses, []float64{loss})
			}
			checkClose(t, "the way that the weights moved", moves[0], moves[1], 2e-3)
			checkClose(t, "the loss", losses[0], losses[1], 1e-4)
		})
	}
}

// counted counts the calls that wait for an engine.
type counted struct {
	engine.Engine
	waits *int
}

func (c counted) Wait()                          { *c.waits++; c.Engine.Wait() }
func (c counted) Read(x engine.Scalar) float64   { *c.waits++; return c.Engine.Read(x) }
func (c counted) Load(t engine.Tensor) []float32 { *c.waits++; return c.Engine.Load(t) }
func (c counted) Lend(t engine.Tensor)           { *c.waits++; c.Engine.Lend(t) }

// On the meta device it is an error to read a tensor unasked, or to mix it with one that was made elsewhere.
func TestPyTorchStepsWaitForNoDevice(t *testing.T) {
	const steps = 21
	torchtest.Need(t)
	options := torchtest.Options()
	options.Device = "meta"
	provider := must(torch.Start(t.Context(), options))
	defer provider.Close()
	for _, name := range []string{"conv-residual", "dense-bce", "text", "modern"} {
		problem := must(must(task.Find(filepath.Join(casesFolder, name+".toml"))).Load(t.Context(), data.Source{}))
		for _, optimizer := range []string{"sgdm", "adam:clip_grad=1", "apo-precond"} {
			waits := 0
			session := start(t, optimizer, plugin.Config{Problem: problem, Steps: steps, Engine: func(c engine.Config) (engine.Engine, error) {
				opened, err := provider.Open(c)
				return counted{opened, &waits}, err
			}})
			waits = 0
			if progress, err := session.Run(t.Context(), steps); err != nil || progress.Steps != steps || waits != 1 {
				t.Errorf("%s on %s: %d steps waited %d times, and only their end should: %v", optimizer, name, progress.Steps, waits, err)
			}
			_ = session.Close()
		}
	}
}

func TestPyTorchAgreesWithTheNativeEngineUnderMixedPrecision(t *testing.T) {
	enginetest.CompareMixed(t, torchtest.Provider(t).Open, native.Provider{}.Open)
}
