package plugin_test

import (
	"context"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/sdk"
)

// roles are what this test binary does when it is started again with "role NAME".
var roles = map[string]func(){}

// optimizers are served by the role "tests".
var optimizers = map[string]func() sdk.Optimizer{}

func TestMain(m *testing.M) {
	roles["tests"] = func() {
		p := sdk.Plugin{Name: "tests"}
		for _, name := range slices.Sorted(maps.Keys(optimizers)) {
			p.Optimizers = append(p.Optimizers, sdk.Definition{Name: name, New: optimizers[name]})
		}
		sdk.Serve(p)
	}
	if len(os.Args) == 3 && os.Args[1] == "role" {
		roles[os.Args[2]]()
		return
	}
	// The race detector otherwise has every plugin sleep for a second as it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	subprocess.PreventStalls()
	m.Run()
}

func role(name string) plugin.Source {
	return plugin.Source{Path: os.Args[0], Args: []string{"role", name}, Bundled: true}
}

// stepper is an optimizer without settings or state.
type stepper func(*sdk.Step)

func (stepper) Declare(*sdk.Hyperparameters) {}
func (stepper) Setup(*sdk.Setup)             {}
func (f stepper) Step(s *sdk.Step)           { f(s) }

func register(name string, step stepper) {
	optimizers[name] = func() sdk.Optimizer { return step }
}

func smallProblem(ctx context.Context) (*task.Problem, error) {
	curve, err := task.Find("curve-1d")
	if err == nil {
		curve, err = curve.With(task.Overrides{Batch: 8, Layers: []string{"linear:out=3", "tanh", "linear:out=1"}})
	}
	if err != nil {
		return nil, err
	}
	return curve.Load(ctx, data.Source{Offline: true})
}

func tryStart(tb testing.TB, optimizer *plugin.Optimizer, config plugin.Config) (*plugin.Session, error) {
	tb.Helper()
	if config.Problem == nil {
		var err error
		if config.Problem, err = smallProblem(tb.Context()); err != nil {
			tb.Fatal(err)
		}
	}
	config.Engine, config.Threads, config.Steps = native.Provider{}.Open, 2, 10
	session, err := plugin.Start(tb.Context(), optimizer, config)
	if err == nil {
		tb.Cleanup(func() { _ = session.Close() })
	}
	return session, err
}

// start runs an optimizer of the role "tests".
func start(tb testing.TB, name string, config plugin.Config) *plugin.Session {
	tb.Helper()
	session, err := tryStart(tb, &plugin.Optimizer{Name: name, Source: role("tests")}, config)
	if err != nil {
		tb.Fatal(err)
	}
	return session
}
