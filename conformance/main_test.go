package conformance

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/engine/torch"
	"github.com/optzoo/optzoo/host/engine/torch/torchtest"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/plugins"
	"github.com/optzoo/optzoo/sdk"
)

// TestMain serves a bundled plugin when this binary is started again with "serve NAME".
func TestMain(m *testing.M) {
	for _, p := range plugins.All() {
		if slices.Equal(os.Args[1:], []string{"serve", p.Name}) {
			sdk.Serve(p)
			return
		}
	}
	// The race detector otherwise has every plugin sleep for a second as it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	subprocess.PreventStalls()
	m.Run()
}

// bundled describes every bundled optimizer.
var bundled = sync.OnceValue(func() (all []*plugin.Optimizer) {
	for _, p := range plugins.All() {
		source := plugin.Source{Path: must(os.Executable()), Args: []string{"serve", p.Name}, Bundled: true}
		all = append(all, must(plugin.Describe(context.Background(), source))...)
	}
	return all
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// engineUnderTest is the native one, unless OPTZOO_TEST_ENGINE is "torch".
func engineUnderTest() engine.Opener {
	if os.Getenv("OPTZOO_TEST_ENGINE") != torch.Name {
		return native.Provider{}.Open
	}
	return must(torchtest.Shared()).Open
}

func bundledNamed(t testing.TB, name string) *plugin.Optimizer {
	t.Helper()
	found := slices.IndexFunc(bundled(), func(o *plugin.Optimizer) bool { return o.Name == name })
	if found < 0 {
		t.Fatalf("no bundled optimizer is named %q", name)
	}
	return bundled()[found]
}

// tryStart sets up the optimizer of a spec. The session lasts until the test ends.
func tryStart(t testing.TB, optimizer string, config plugin.Config) (*plugin.Session, error) {
	t.Helper()
	wanted := must(spec.Parse(optimizer))
	if config.Engine == nil {
		config.Engine = engineUnderTest()
	}
	config.Settings, config.Seed = wanted.Settings, 1
	session, err := plugin.Start(t.Context(), bundledNamed(t, wanted.Name), config)
	if err == nil {
		t.Cleanup(func() { _ = session.Close() })
	}
	return session, err
}

func start(t testing.TB, optimizer string, config plugin.Config) *plugin.Session {
	t.Helper()
	session, err := tryStart(t, optimizer, config)
	if err != nil {
		t.Fatalf("%s: %v", optimizer, err)
	}
	return session
}

// advance takes steps, and returns the weights to evaluate after them.
func advance(t testing.TB, session *plugin.Session, steps int) []float64 {
	t.Helper()
	if progress, err := session.Run(t.Context(), steps); err != nil || progress.Diverged {
		t.Fatalf("after %d steps: diverged = %t, error = %v", session.Machine().Step(), progress.Diverged, err)
	}
	return convert[float64](session.Machine().Evaluated())
}

// nextUpdate takes a step θ ← θ − Δ, and returns Δ.
func nextUpdate(t *testing.T, session *plugin.Session) []float64 {
	t.Helper()
	delta := convert[float64](session.Machine().Evaluated())
	floats.Sub(delta, advance(t, session, 1))
	return delta
}

func convert[To, From float32 | float64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

func scaled(a float64, x []float64) []float64 { return floats.ScaleTo(make([]float64, len(x)), a, x) }

func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

func checkClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	off := relativeError(got, want)
	t.Logf("%s is off by %.2g", what, off)
	if !(off <= tolerance) {
		t.Errorf("%s is off by more than %g:\n got %.4g\nwant %.4g", what, tolerance, got, want)
	}
}
