package trial

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/sdk"
)

// watcher records how far it takes the trial to be, and counts its steps in the host.
type watcher struct {
	// asksOnce makes it a plugin that learns the total in its setup, as all of the first release did.
	asksOnce, sizesByTotal bool
	total                  int
	count                  sdk.Scalar
}

func (*watcher) Declare(*sdk.Hyperparameters) {}

func (o *watcher) Setup(s *sdk.Setup) {
	o.count = s.StateScalar("count", 0)
	if o.asksOnce {
		o.total = s.Total()
	}
	if o.sizesByTotal {
		s.State("table", o.total, 1)
	}
}

func (o *watcher) Step(s *sdk.Step) {
	if !o.asksOnce {
		o.total = s.Total()
	}
	s.Record("share", float64(s.T+1)/float64(o.total))
	s.Record("count", o.count.Set(o.count.Plus(1)))
}

func TestMain(m *testing.M) {
	if !slices.Equal(os.Args[1:], []string{"serve"}) {
		_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
		m.Run()
		return
	}
	define := func(name string, o watcher, external bool) sdk.Definition {
		return sdk.Definition{Name: name, ExternalState: external, New: func() sdk.Optimizer { return &o }}
	}
	sdk.Serve(sdk.Plugin{Name: "watchers", Optimizers: []sdk.Definition{
		define("follows", watcher{}, false),
		define("follows-outside", watcher{}, true),
		define("asks-once", watcher{asksOnce: true}, false),
		define("asks-once-outside", watcher{asksOnce: true}, true),
		define("sizes-by-total", watcher{asksOnce: true, sizesByTotal: true}, false),
	}})
}

// spend runs a trial of two seconds on a clock of its own: a step takes 1 ms up to
// step 1,000 and 2 ms after it, so that 1,500 fit.
func spend(t *testing.T, name string, most int) *store.Result {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	optimizers, err := plugin.Describe(t.Context(), plugin.Source{Path: self, Args: []string{"serve"}, Bundled: true})
	if err != nil {
		t.Fatal(err)
	}
	found, err := task.Find("curve-1d")
	if err != nil {
		t.Fatal(err)
	}
	trial := Trial{
		Engine:    native.Provider{},
		Optimizer: optimizers[slices.IndexFunc(optimizers, func(o *plugin.Optimizer) bool { return o.Name == name })],
		Plan:      Plan{Steps: most, Points: 10, Threads: 1, Tracked: metric.Train, Phase: store.Final, TimeBudget: 2 * time.Second},
		clock: func(from, to int) time.Duration {
			return time.Duration(to-from+max(to, 1000)-max(from, 1000)) * time.Millisecond
		},
	}
	if trial.Problem, err = found.Load(t.Context(), data.Source{Offline: true}); err != nil {
		t.Fatal(err)
	}
	result, err := trial.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, scored := result.Final[metric.TrainLoss]; result.Status != store.OK || !scored || len(result.History.Steps) != 11 {
		t.Fatalf("it ended %s (%s), with the scores %v after %v steps", result.Status, result.Cause, result.Final, result.History.Steps)
	}
	if counts := result.Curves["count"].Values; counts[len(counts)-1] != float64(result.Steps) {
		t.Errorf("its state has counted %v of %d steps", counts, result.Steps)
	}
	return result
}

func TestSchedulesFollowTheShareOfTheTimeSpent(t *testing.T) {
	for name, tolerance := range map[string]float64{"follows": grantShare, "follows-outside": grantShare, "asks-once": maxDrift + grantShare} {
		t.Run(name, func(t *testing.T) {
			result := spend(t, name, suite.MaxSteps)
			for i, share := range result.Curves["share"].Values {
				want, spent := float64(i+1)/10, result.History.Seconds[i+1]/2
				if math.Abs(share-want) > tolerance || math.Abs(spent-want) > tolerance || share > 1 {
					t.Errorf("at point %d, %.3f of the time is spent and %.3f of the schedule", i+1, spent, share)
				}
			}
			if len(result.Warnings) > 0 {
				t.Error(result.Warnings)
			}
		})
	}
}

func TestAScheduleThatCannotFollowTheClockIsNamed(t *testing.T) {
	for _, name := range []string{"asks-once-outside", "sizes-by-total"} {
		t.Run(name, func(t *testing.T) {
			result := spend(t, name, suite.MaxSteps)
			if result.Steps != 1500 || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "for 2000 steps, and the time budget allowed 1500") {
				t.Errorf("it took %d steps, and warned %q", result.Steps, result.Warnings)
			}
		})
	}
}

func TestStepsCapATimeBudget(t *testing.T) {
	for _, name := range []string{"follows", "asks-once"} {
		t.Run(name, func(t *testing.T) {
			result := spend(t, name, 300)
			if shares := result.Curves["share"].Values; result.Steps != 300 || shares[4] != 0.5 || shares[9] != 1 {
				t.Errorf("it took %d steps, at the shares %v", result.Steps, shares)
			}
		})
	}
}
