package surrogate

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

var (
	plane = []store.Dimension{{Name: "x", High: 1, Rate: true}, {Name: "y", High: 1}}
	full  = store.Length{Steps: 800}
)

// valley is 1 at its best, where x is 0.7. Nothing depends on y.
func valley(x float64) float64 { return 1 + 2*(x-0.7)*(x-0.7) }

// sample has trials at random points of the plane. Shorter ones are all worse by one factor.
func sample(n int, lengths ...int) (trials []store.Trial) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		x, steps := random.Float64(), lengths[i%len(lengths)]
		loss := valley(x) * float64(full.Steps) / float64(steps)
		trials = append(trials, store.Trial{
			Point:  map[string]float64{"x": x, "y": random.Float64()},
			Result: &store.Result{Status: store.OK, Key: store.Key{Steps: steps}, Final: map[metric.Metric]float64{metric.TrainLoss: loss}},
		})
	}
	return trials
}

func TestTheGradientOfTheLikelihoodIsItsSlope(t *testing.T) {
	observations := observe(plane, sample(12, 200, 800), scale{Metric: metric.TrainLoss})
	applyWarp(observations)
	logs, _ := prior(plane)
	want := fd.Gradient(nil, func(logs []float64) float64 {
		return condition(newKernel(plane, Centred, logs), observations).surprise()
	}, logs, &fd.Settings{Formula: fd.Central})
	got := make([]float64, len(logs))
	if condition(newKernel(plane, Centred, logs), observations).addGradient(got); !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEstimatesAreOfFullRunsAndShowWhatMatters(t *testing.T) {
	m := Fit(plane, sample(45, 100, 200, 800), metric.TrainLoss, full, Flat)
	positions := []Position{{0.7, 0.5}, {0.7, 0.2}, {0.7, 0.8}, {0.3, 0.5}, {0.9, 0.5}}
	for i, e := range m.Estimates(positions[0], positions...) {
		if want := valley(positions[i][0]); math.Abs(e.Score-want) > 0.02 || e.Best > e.Score || e.Worst < e.Score {
			t.Errorf("at %v it expects %+v, want %.3f", positions[i], e, want)
		}
	}
}

func TestLossesBelowZeroAreToldApart(t *testing.T) {
	trials := sample(30, 800)
	for _, trial := range trials {
		trial.Result.Final[metric.TrainLoss] -= 5
	}
	positions := []Position{{0.7, 0.5}, {0.3, 0.5}}
	for i, e := range Fit(plane, trials, metric.TrainLoss, full, Flat).Estimates(positions[0], positions...) {
		if want := valley(positions[i][0]) - 5; math.Abs(e.Score-want) > 0.02 {
			t.Errorf("at %v it expects %+v, want %.3f", positions[i], e, want)
		}
	}
}

func TestTheShortfallCoversAPoorWinnerAndShrinksWithTrials(t *testing.T) {
	few, many := Fit(plane, sample(5, 800), metric.TrainLoss, full, Flat), Fit(plane, sample(60, 800), metric.TrainLoss, full, Flat)
	best, poor := Position{0.7, 0.5}, Position{0.4, 0.5}
	if wide, narrow := few.Shortfall(best), many.Shortfall(best); narrow > 0.01 || wide < 3*narrow {
		t.Errorf("at the best point it is %.4f after 5 trials, and %.4f after 60", wide, narrow)
	}
	if got, regret := many.Shortfall(poor), math.Log(valley(poor[0])); got < regret {
		t.Errorf("it is %.3f where the regret is %.3f", got, regret)
	}
}

func TestThereIsNoModelOfFailuresAlone(t *testing.T) {
	trials := sample(3, 800)
	trials[0].Result, trials[1].Result.Final, trials[2].Result.Final = nil, nil, nil
	if Fit(plane, trials, metric.TrainLoss, full, Flat) != nil {
		t.Error("it has a model")
	}
}

func TestOneTrialLeavesMuchUnknown(t *testing.T) {
	trials := sample(1, 800)
	if got := Fit(plane, trials, metric.TrainLoss, full, Flat).Shortfall(PositionOf(plane, trials[0])); got < 0.5 {
		t.Errorf("the shortfall is %.3g", got)
	}
}

func TestEstimatesKeepTheSizeOfBadScoresAndKnowFailures(t *testing.T) {
	trials := sample(40, 800)
	for _, trial := range trials {
		switch x := trial.Point["x"]; {
		case x < 0.2:
			trial.Result.Final[metric.TrainLoss] = 1000
		case x > 0.9:
			trial.Result.Final = nil
		}
	}
	e := Fit(plane, trials, metric.TrainLoss, full, Flat).Estimates(Position{0.7, 0.5}, Position{0.1, 0.5}, Position{0.97, 0.5})
	if e[0].Score < 100 || e[0].Fails || !e[1].Fails {
		t.Errorf("where trials ended at 1000 it expects %+v, and where they failed %+v", e[0], e[1])
	}
}

func TestAPointWhoseTrialTheModelLeftOutNeverLeads(t *testing.T) {
	trials := sample(4*mostForPrediction, 800)
	ranked := Fit(plane, trials, metric.TrainLoss, full, Centred).Proven(full)
	for _, spoiled := range ranked[:3] { // each looks best from its neighbours
		trials[spoiled].Result.Final[metric.TrainLoss] = 1000
	}
	m := Fit(plane, trials, metric.TrainLoss, full, Centred)
	for _, leader := range []int{m.Promising(full)[0], m.Proven(full)[0]} {
		if loss := trials[leader].Result.Final[metric.TrainLoss]; loss > 1.001 {
			t.Errorf("the leader's trial ended at %v", loss)
		}
	}
}
