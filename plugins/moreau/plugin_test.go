package moreau_test

import (
	"math"
	"os"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/plugins/moreau"
	"github.com/optzoo/optzoo/sdk"
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"serve"}) {
		sdk.Serve(moreau.Plugin)
		return
	}
	subprocess.PreventStalls()
	m.Run()
}

// A user's scheduler often starts at a factor of 0, and the envelope's step size may follow it.
func TestAScheduledRateOfZeroMovesNothing(t *testing.T) {
	catalog := plugin.NewCatalog([]plugin.Source{{Path: os.Args[0], Args: []string{"serve"}, Bundled: true}}, nil)
	for name, settings := range map[string]map[string]string{
		"moreau-direct": {"adapt_at": "scheduled"},
		"m-sgd":         {"adapt_at": "scheduled", "sigma": "0"},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				if err != nil {
					t.Fatal(err)
				}
			}
			optimizer, err := catalog.Find(t.Context(), name)
			must(err)
			problem, err := check.Example{Input: []int{4}, Layers: []string{"linear:out=3"}, Rows: 8, Batch: 8}.Problem()
			must(err)
			session, err := plugin.Start(t.Context(), optimizer, plugin.Config{Problem: problem, Engine: native.Provider{}.Open, Settings: settings, Steps: 2})
			must(err)
			defer func() { must(session.Close()) }()

			first := slices.Clone(session.Machine().Trained())
			for _, factor := range []float64{0, 1} {
				session.ScaleRates(factor)
				_, err := session.Run(t.Context(), 1)
				must(err)
				if theta := session.Machine().Trained(); slices.Equal(theta, first) != (factor == 0) || math.IsNaN(float64(theta[0])) {
					t.Errorf("after a step at a factor of %v, the weights are %v, from %v", factor, theta, first)
				}
			}
		})
	}
}
