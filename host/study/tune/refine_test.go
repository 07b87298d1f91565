package tune

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/recipe"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

var toy = &plugin.Optimizer{Name: "toy", Hyperparameters: []plugin.Hyperparameter{
	{
		Name: "lr", Kind: plugin.Float, Range: plugin.Range{LowOpen: true, High: math.Inf(1)},
		Search: &plugin.Search{Low: 1e-4, High: 1, Log: true},
	},
	{Name: "momentum", Kind: plugin.Float, Range: plugin.Range{High: 1, HighOpen: true}},
	{Name: "iters", Kind: plugin.Int, Range: plugin.Range{Low: 1, High: 12}},
	{Name: "base", Kind: plugin.Choice, Choices: []string{"a", "b", "c"}},
}}

func toySpace(t interface{ Fatal(...any) }, ranges map[string]recipe.Range) Space {
	space, err := NewSpace(toy, nil, ranges, nil)
	if err != nil {
		t.Fatal(err)
	}
	return space
}

func planOf(tuner suite.Tuner, trials int) Plan {
	return Plan{Tuner: tuner, Metric: suite.TrainLoss, Trials: trials, Share: 0.5, Final: store.Length{Steps: 1600}}
}

// objective gives a trial's loss, or NaN if it diverges.
type objective func(trial store.Trial, each store.Length) float64

// tuned plays the study's part, and adds up the lengths that the tuner asks for.
func tuned(plan Plan, space Space, loss objective) (row *store.Row, spent store.Length) {
	row = &store.Row{Space: space.Dimensions()}
	tuner := plan.New(space)
	for round, more := tuner.Next(row); more; round, more = tuner.Next(row) {
		for i := round.First; i < round.First+round.Count; i++ {
			result := &store.Result{Status: store.Diverged}
			if value := loss(row.Tuning[i], round.Each); !math.IsNaN(value) {
				result = &store.Result{Status: store.OK, Final: map[suite.Metric]float64{suite.TrainLoss: value}}
			}
			row.Tuning[i].Result = result
			spent.Steps += round.Each.Steps
			spent.Seconds += round.Each.Seconds
		}
	}
	return row, spent
}

func decadesFrom(best float64) objective {
	return func(trial store.Trial, _ store.Length) float64 { return math.Abs(math.Log10(trial.Point["lr"] / best)) }
}

func won(row *store.Row) store.Trial { return row.Tuning[*row.Winner] }

func TestAnyPlanKeepsToItsBudgetItsLimitsAndItsOwnSeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := planOf(suite.Refine, rapid.IntRange(1, 40).Draw(t, "trials"))
		plan.Share, plan.Seed = rapid.Float64Range(0.01, 1).Draw(t, "share"), rapid.IntRange(0, suite.MaxTuningSeed).Draw(t, "seed")
		plan.Final = rapid.SampledFrom([]store.Length{{Steps: 1}, {Steps: 7}, {Steps: 50}, {Steps: 10_000}, {Seconds: 0.3}}).Draw(t, "final")
		space := toySpace(t, map[string]recipe.Range{
			"momentum": {Low: 0.1, High: 0.99}, "iters": {Low: 2, High: 11}, "base": {Values: recipe.Values{"c", "a"}},
		})
		failures := rapid.SampledFrom([]float64{0, 0.3, 0.9, 1}).Draw(t, "failures")
		run := func() (*store.Row, store.Length) {
			noise := rand.New(rand.NewPCG(uint64(plan.Seed), 0))
			return tuned(plan, space, func(store.Trial, store.Length) float64 {
				if noise.Float64() < failures {
					return math.NaN()
				}
				return noise.Float64()
			})
		}
		row, spent := run()

		if budget := plan.Budget(); spent.Steps > budget.Steps || spent.Seconds > budget.Seconds*(1+1e-9) {
			t.Errorf("it spent %v of %v", spent, budget)
		}
		for _, trial := range row.Tuning {
			if _, err := toy.Resolve(Settings(trial)); err != nil || trial.Seed <= suite.MaxSeeds {
				t.Errorf("%v from seed %d: %v", Settings(trial), trial.Seed, err)
			}
			if !endedWell(trial) && row.Winner != nil && reflect.DeepEqual(Settings(trial), Settings(won(row))) {
				t.Errorf("%v failed and won", Settings(trial))
			}
		}
		if again, _ := run(); !reflect.DeepEqual(row, again) {
			t.Error("the same results led to other trials")
		}
	})
}

func TestTheBudgetDecidesTheRounds(t *testing.T) {
	for trials, want := range map[int][][2]int{ // each round's trials, and their steps
		64: {{76, 100}, {38, 200}, {19, 400}, {9, 800}, {64, 100}, {9, 1600}},
		24: {{26, 100}, {13, 200}, {6, 400}, {3, 800}, {24, 100}, {4, 1600}},
		16: {{16, 100}, {8, 200}, {4, 400}, {15, 100}, {4, 1600}},
		15: {{30, 100}, {15, 200}, {7, 400}, {3, 800}},
		3:  {{8, 100}, {4, 200}, {2, 400}},
		1:  {{4, 100}, {2, 200}},
	} {
		row, _ := tuned(planOf(suite.Refine, trials), toySpace(t, nil), decadesFrom(0.01))
		var got [][2]int
		for _, round := range row.Rounds {
			got = append(got, [2]int{round.Count, round.Each.Steps})
		}
		if confirmed := len(row.Finalists) > 0; !slices.Equal(got, want) || confirmed != (trials >= 16) {
			t.Errorf("%d trials gave the rounds %v and %d finalists, want %v", trials, got, len(row.Finalists), want)
		}
	}
	tiny := planOf(suite.Refine, 12)
	tiny.Share = 0.03
	row, _ := tuned(tiny, toySpace(t, nil), decadesFrom(0.01))
	if want := []store.Round{{Stage: store.Explore, Count: 12, Each: store.Length{Steps: 48}}}; !slices.Equal(row.Rounds, want) || row.Winner == nil {
		t.Errorf("a budget too small to divide gave %v", row.Rounds)
	}
}

func TestRangesGrowTowardsTheBestWithinTheirLimits(t *testing.T) {
	row, _ := tuned(planOf(suite.Refine, 24), toySpace(t, nil), decadesFrom(10))
	if lr := won(row).Point["lr"]; lr < 5 || lr > 20 || !row.Space[0].Grown || row.Space[0].Low != 1e-4 {
		t.Errorf("with the best rate at 10, %v won in %+v", lr, row.Space[0])
	}
	for _, c := range []struct {
		name             string
		r                recipe.Range
		value, low, high float64
	}{
		{"momentum", recipe.Range{Low: 0.2, High: 0.6}, 0.4, 0.2, 0.6},
		{"momentum", recipe.Range{Low: 0.2, High: 0.6}, 0.58, 0.2, 0.7},
		{"momentum", recipe.Range{Low: 0.1, High: 0.9}, 0.9, 0.1, 0.95},
		{"momentum", recipe.Range{Low: 0.1, High: 0.9}, 0.1, 0, 0.9},
		{"iters", recipe.Range{Low: 1, High: 11}, 1, 1, 11},
		{"iters", recipe.Range{Low: 1, High: 11}, 11, 1, 12},
		{"iters", recipe.Range{Values: recipe.Values{2, 5}}, 5, 2, 5},
	} {
		d := toySpace(t, map[string]recipe.Range{c.name: c.r})[1]
		if d.growAround(c.value); d.Low != c.low || d.High != c.high {
			t.Errorf("%+v grew to [%v, %v]", c, d.Low, d.High)
		}
	}
}

func TestWhereEveryRateFailsLowerOnesAreTried(t *testing.T) {
	space := toySpace(t, nil)
	space[0].Rate = true
	row, _ := tuned(planOf(suite.Refine, 24), space, func(trial store.Trial, _ store.Length) float64 {
		return math.Sqrt(5e-5 - trial.Point["lr"])
	})
	if row.Winner == nil {
		t.Errorf("nothing won in %+v", row.Space)
	}
}

func TestAFinalistThatDivergesFromOneSeedLoses(t *testing.T) {
	plan := planOf(suite.Refine, 24)
	safe, _ := tuned(plan, toySpace(t, nil), decadesFrom(0.01))
	last := safe.Tuning[safe.Finalists[0].Trials[1]]
	row, _ := tuned(plan, toySpace(t, nil), func(trial store.Trial, each store.Length) float64 {
		if trial.Seed == last.Seed && trial.Point["lr"] == last.Point["lr"] {
			return math.NaN()
		}
		return decadesFrom(0.01)(trial, each)
	})
	if *row.Winner != safe.Finalists[1].Trials[0] || row.Finalists[0].Score == nil || row.Finalists[1].Score != nil {
		t.Errorf("trial %d won, among the finalists %+v", *row.Winner, row.Finalists)
	}
}

func TestScreeningDropsAPointThatDivergesFromFewSeeds(t *testing.T) {
	plan := planOf(suite.Refine, 24)
	safe, _ := tuned(plan, toySpace(t, nil), decadesFrom(0.01))
	unlucky := safe.Tuning[safe.Rounds[len(safe.Rounds)-2].First+5].Seed
	row, _ := tuned(plan, toySpace(t, nil), func(trial store.Trial, each store.Length) float64 {
		if trial.Seed == unlucky && trial.Point["lr"] == won(safe).Point["lr"] {
			return math.NaN()
		}
		return decadesFrom(0.01)(trial, each)
	})
	if won(row).Point["lr"] == won(safe).Point["lr"] || len(row.Finalists) != 2 || row.Finalists[1].Score == nil {
		t.Errorf("%v won, among the finalists %+v", won(row).Point, row.Finalists)
	}
}

func TestWhenAllFinalistsFailTheWinnerKeepsAwayFromThem(t *testing.T) {
	plan := planOf(suite.Refine, 24)
	row, _ := tuned(plan, toySpace(t, nil), func(trial store.Trial, each store.Length) float64 {
		if each == plan.Final {
			return math.NaN()
		}
		return 1 / trial.Point["lr"]
	})
	last := row.Rounds[len(row.Rounds)-3]
	for _, trial := range row.Tuning[last.First:] {
		if won(row).Point["lr"] > trial.Point["lr"] {
			t.Errorf("%v won, though %v is further from the failures", won(row).Point, trial.Point)
		}
	}
}

func TestRefineSeesPastAShortHorizon(t *testing.T) {
	// The longer the trial, the lower its best rate: 0.01 at full length, and twice that at half.
	horizon := func(trial store.Trial, each store.Length) float64 {
		return decadesFrom(16/float64(each.Steps))(trial, each)
	}
	miss := map[suite.Tuner]float64{}
	for _, tuner := range []suite.Tuner{suite.Halton, suite.Refine} {
		for seed := range 10 {
			plan := planOf(tuner, 96)
			plan.Share, plan.Seed = 0.125, seed
			row, _ := tuned(plan, toySpace(t, nil), horizon)
			miss[tuner] += horizon(won(row), plan.Final) / 10
		}
	}
	if miss[suite.Refine] > 0.7*miss[suite.Halton] {
		t.Errorf("the winners miss the best rate by %v decades", miss)
	}
}

func TestListsAreSearchedAsTheyStand(t *testing.T) {
	space := toySpace(t, map[string]recipe.Range{
		"lr": {Values: recipe.Values{1, "1e-3", 0.03}}, "base": {Values: recipe.Values{"c", "a"}},
	})
	loss := func(trial store.Trial, each store.Length) float64 {
		return decadesFrom(0.02)(trial, each) + map[string]float64{"c": 1}[trial.Choices["base"]]
	}
	for _, tuner := range []suite.Tuner{suite.Halton, suite.Refine} {
		row, _ := tuned(planOf(tuner, 16), space, loss)
		if got := Settings(won(row)); got["lr"] != "0.03" || got["base"] != "a" || row.Edges != nil {
			t.Errorf("%s chose %v, with the edges %v", tuner, got, row.Edges)
		}
		if tuner == suite.Halton && len(row.Tuning) != 6 {
			t.Errorf("a grid of six points took %d trials", len(row.Tuning))
		}
	}
	distinct := map[string]bool{}
	for _, p := range space.spread(5, 0) {
		distinct[p.id()] = true
	}
	if len(distinct) != 5 {
		t.Errorf("five trials tried %v", distinct)
	}
	for _, values := range []recipe.Values{{0.5, "5e-1"}, {-1}, {"fast"}} {
		if _, err := NewSpace(toy, nil, map[string]recipe.Range{"lr": {Values: values}}, nil); err == nil {
			t.Errorf("the rates %v were taken", values)
		}
	}
}

func TestLongerTrialsFindWhatShortOnesHide(t *testing.T) {
	fastStarters := func(trial store.Trial, each store.Length) float64 {
		if each.Steps < 800 {
			return decadesFrom(1)(trial, each)
		}
		return decadesFrom(1e-4)(trial, each)
	}
	plan := planOf(suite.Refine, 96)
	for minSteps, want := range map[int]int{800: 800, 5000: 1600} {
		plan.MinSteps = minSteps
		row, spent := tuned(plan, toySpace(t, nil), fastStarters)
		if got := row.Rounds[0].Each.Steps; got != want || spent.Steps > plan.Budget().Steps {
			t.Errorf("at least %d steps: it explored for %d, and spent %d of %d", minSteps, got, spent.Steps, plan.Budget().Steps)
		}
		if miss := decadesFrom(1e-4)(row.Tuning[*row.Winner], plan.Final); miss > 0.5 {
			t.Errorf("at least %d steps: the winner is %.2g decades from the best rate", minSteps, miss)
		}
	}
}

func TestASmallBudgetTriesFewerPointsAndNoShorterOnes(t *testing.T) {
	plan := planOf(suite.Refine, 7)
	plan.MinSteps = 1600
	row, spent := tuned(plan, toySpace(t, nil), decadesFrom(0.01))
	if len(row.Tuning) != 3 || spent.Steps != 3*1600 {
		t.Errorf("%d trials took %d steps", len(row.Tuning), spent.Steps)
	}
}
