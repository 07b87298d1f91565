package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task/recipe"
)

var toy = &plugin.Optimizer{Name: "toy", Hyperparameters: []plugin.Hyperparameter{
	{
		Name: "lr", Kind: plugin.Float, Role: plugin.Rate, Default: "0.001", Range: plugin.Range{LowOpen: true, High: math.Inf(1)},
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
	return Plan{Tuner: tuner, Metric: metric.TrainLoss, Trials: trials, Share: 0.5, Final: store.Length{Steps: 1600}}
}

// objective gives a trial's loss, or NaN if it diverges.
type objective func(trial store.Trial, each store.Length) float64

// play takes the study's part, and adds up the lengths that the search asks for. Weights differ by seed, unless it is told otherwise.
func play(search *Search, loss objective, seedMatters bool) (row *store.Row, spent store.Length) {
	for round, more := search.Next(); more; round, more = search.Next() {
		for i := round.First; i < round.First+round.Count; i++ {
			trial := &search.Trials[i]
			trial.Result = &store.Result{Status: store.Diverged, Key: store.Key{Steps: round.Each.Steps, TimeBudget: round.Each.Seconds}}
			if value := loss(*trial, round.Each); !math.IsNaN(value) {
				trial.Result.Status, trial.Result.Final = store.OK, map[metric.Metric]float64{metric.TrainLoss: value}
				trial.Result.Weights = fmt.Sprint(value, map[bool]uint64{true: trial.Seed}[seedMatters])
			}
			spent.Steps += round.Each.Steps
			spent.Seconds += round.Each.Seconds
		}
	}
	row = &store.Row{}
	Record(row, []*Search{search})
	return row, spent
}

func tuned(plan Plan, space Space, loss objective) (row *store.Row, spent store.Length) {
	return play(plan.Start(space, nil), loss, true)
}

// meanOverWinners tunes from so many tuning seeds, and averages a figure of the winners.
func meanOverWinners(t *testing.T, searches int, plan Plan, loss objective, figure func(store.Trial) float64) (mean float64) {
	for plan.Seed = range searches {
		row, _ := tuned(plan, toySpace(t, nil), loss)
		mean += figure(won(row)) / float64(searches)
	}
	return mean
}

// valley is a loss of 1 at the best rate, which doubles a decade away.
func valley(best float64) objective {
	return func(trial store.Trial, each store.Length) float64 {
		return 1 + math.Pow(decadesFrom(best)(trial, each), 2)
	}
}

// spentAt is the share of a row's steps that went to trials of one length.
func spentAt(row *store.Row, length store.Length) float64 {
	part, whole := 0, 0
	for _, round := range row.Rounds {
		if whole += round.Count * round.Each.Steps; round.Each == length {
			part += round.Count * round.Each.Steps
		}
	}
	return float64(part) / float64(whole)
}

func decadesFrom(best float64) objective {
	return func(trial store.Trial, _ store.Length) float64 { return math.Abs(math.Log10(trial.Point["lr"] / best)) }
}

func won(row *store.Row) store.Trial { return row.Tuning[*row.Winner] }

func TestAnyPlanKeepsToItsBudgetItsLimitsAndItsOwnSeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := planOf(suite.Refine, rapid.IntRange(1, 16).Draw(t, "trials"))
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
		if len(row.Tuning) > plan.MostTrials() || failures == 0 && row.Winner == nil {
			t.Errorf("%d trials of at most %d found the winner %v", len(row.Tuning), plan.MostTrials(), row.Winner)
		}
		for _, trial := range row.Tuning {
			if _, err := toy.Resolve(trial.Settings()); err != nil || trial.Seed <= suite.MaxSeeds {
				t.Errorf("%v from seed %d: %v", trial.Settings(), trial.Seed, err)
			}
			if !endedWell(trial) && row.Winner != nil && reflect.DeepEqual(trial.Settings(), won(row).Settings()) {
				t.Errorf("%v failed and won", trial.Settings())
			}
		}
		if again, _ := run(); !reflect.DeepEqual(row, again) {
			t.Error("the same results led to other trials")
		}
	})
}

func TestASearchStartsAtTheDefaultsAndEndsAtFullLength(t *testing.T) {
	for seed := range 8 {
		plan := planOf(suite.Refine, 20)
		plan.Seed = seed
		row, spent := tuned(plan, toySpace(t, nil), valley(0.02))
		if first := row.Tuning[0].Point["lr"]; first != 0.001 || won(row).Result.Key.Length() != plan.Final {
			t.Errorf("it began at %v, and the winner ran for %v", first, won(row).Result.Key.Length())
		}
		if miss := decadesFrom(0.02)(won(row), plan.Final); miss > 0.1 || float64(spent.Steps) < 0.9*float64(plan.Budget().Steps) {
			t.Errorf("it spent %d steps of %d to miss by %.2g decades", spent.Steps, plan.Budget().Steps, miss)
		}
	}
}

func TestTheScaleOfTheLossChangesNoTrial(t *testing.T) {
	plan := planOf(suite.Refine, 20)
	usual, _ := tuned(plan, toySpace(t, nil), valley(0.02))
	large, _ := tuned(plan, toySpace(t, nil), func(trial store.Trial, each store.Length) float64 { return 1024 * valley(0.02)(trial, each) })
	if !slices.EqualFunc(usual.Tuning, large.Tuning, func(a, b store.Trial) bool { return a.Point["lr"] == b.Point["lr"] }) {
		t.Errorf("%v won, and then %v", won(usual).Point, won(large).Point)
	}
}

func TestARerunStartsFromWhatTheFirstLengthFound(t *testing.T) {
	plan := planOf(suite.Refine, 20)
	first := plan.Start(toySpace(t, nil), nil)
	found, _ := play(first, valley(3), true)
	for _, steps := range []int{400, 6400} {
		plan.Final.Steps = steps
		row, _ := play(plan.Start(toySpace(t, nil), first), valley(3), true)
		if start := row.Tuning[0]; decadesFrom(3)(start, plan.Final) > 0.2 || row.Space[0].High < found.Space[0].High {
			t.Errorf("at %d steps it began at %v in %+v", steps, start.Point, row.Space[0])
		}
		if won(row).Result.Key.Length() != plan.Final {
			t.Errorf("at %d steps the winner ran for %v", steps, won(row).Result.Key.Length())
		}
	}
}

func TestARerunWithItsOwnRangesKeepsToThem(t *testing.T) {
	plan := planOf(suite.Refine, 10)
	first := plan.Start(toySpace(t, map[string]recipe.Range{"momentum": {Low: 0.1, High: 0.9}}), nil)
	play(first, valley(0.02), true)
	row, _ := play(plan.Start(toySpace(t, map[string]recipe.Range{"lr": {Values: recipe.Values{"0.1", "0.2"}}}), first), valley(0.02), true)
	if got := won(row).Settings(); !reflect.DeepEqual(got, map[string]string{"lr": "0.1"}) {
		t.Errorf("the winner is %v", got)
	}
}

func TestARerunIsAtNoEdgeThatTheFirstLengthWentBeyond(t *testing.T) {
	space := toySpace(t, map[string]recipe.Range{"lr": {Values: recipe.Values{"0.01", "0.1", "0.2", "0.3"}}})
	first := planOf(suite.Refine, 20).Start(space, nil)
	play(first, valley(0.1), true)
	plan := planOf(suite.Refine, 1)
	plan.Share, plan.MinSteps = 1, plan.Final.Steps // so that it tries only the leader
	if row, _ := play(plan.Start(space, first), valley(0.1), true); len(row.Tuning) != 1 || row.Edges != nil {
		t.Errorf("of %d trials, the winner %v is at the edges %v", len(row.Tuning), won(row).Point, row.Edges)
	}
}

func TestStudiesShareNoSeedAndAreRecordedInTurn(t *testing.T) {
	var searches []*Search
	for study := range 3 {
		searches = append(searches, planOf(suite.Refine, 10).Study(study).Start(toySpace(t, nil), nil))
		play(searches[study], valley(0.02), true)
	}
	var row store.Row
	Record(&row, searches)
	studyOf := map[uint64]int{}
	for _, round := range row.Rounds {
		for _, trial := range row.Tuning[round.First:][:round.Count] {
			if other, seen := studyOf[trial.Seed]; seen && other != trial.Study || trial.Result.Key.Length() != round.Each {
				t.Fatalf("the round %+v holds %+v", round, trial)
			}
			studyOf[trial.Seed] = trial.Study
		}
	}
	for study, winner := range append([]int{*row.Winner}, row.OtherWinners...) {
		if trial := row.Tuning[winner]; trial.Study != study || trial.Result != searches[study].Trials[*searches[study].Winner].Result {
			t.Errorf("study %d has the winner %+v", study, trial)
		}
	}
}

func TestAStoppedSearchAsksForNoMore(t *testing.T) {
	search := planOf(suite.Refine, 20).Start(toySpace(t, nil), nil)
	first, _ := search.Next()
	for i := range search.Trials {
		search.Trials[i].Result = &store.Result{Status: store.OK, Key: store.Key{Steps: 200}, Final: map[metric.Metric]float64{metric.TrainLoss: float64(i + 1)}}
	}
	round, _ := search.Next()
	search.Stop()
	if _, more := search.Next(); more || len(search.Trials) != first.Count+round.Count || search.Winner != nil {
		t.Errorf("it has %d trials after a round of %d, and the winner %v", len(search.Trials), round.Count, search.Winner)
	}
}

func TestRangesGrowTowardsTheBestWithinTheirLimits(t *testing.T) {
	row, _ := tuned(planOf(suite.Refine, 24), toySpace(t, nil), valley(10))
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
	row, _ := tuned(planOf(suite.Refine, 24), toySpace(t, nil), func(trial store.Trial, _ store.Length) float64 {
		return math.Sqrt(5e-5 - trial.Point["lr"])
	})
	if row.Winner == nil {
		t.Errorf("nothing won in %+v", row.Space)
	}
}

func TestTheWinnerKeepsBackFromRatesThatDivergeFromSomeSeeds(t *testing.T) {
	// The higher the rate the better, but from 0.01 to 0.1 ever more seeds diverge.
	risk := func(trial store.Trial) float64 { return min(max(math.Log10(trial.Point["lr"]/0.01), 0), 1) }
	cliff := func(trial store.Trial, _ store.Length) float64 {
		if rand.New(rand.NewPCG(trial.Seed, 7)).Float64() < risk(trial) {
			return math.NaN()
		}
		return math.Pow(trial.Point["lr"], -0.1)
	}
	mean := meanOverWinners(t, 20, planOf(suite.Refine, 20), cliff, risk)
	t.Log(mean)
	if mean > 0.15 { // the best score from one seed has a risk of 0.5
		t.Errorf("the winners diverge from %.2g of all seeds", mean)
	}
}

func TestWhereShortTrialsMisleadTheBudgetGoesToLongOnes(t *testing.T) {
	shifting := func(trial store.Trial, each store.Length) float64 {
		return valley(map[int]float64{200: 0.3, 400: 3e-4, 800: 0.3, 1600: 0.003}[each.Steps])(trial, each)
	}
	plan := planOf(suite.Refine, 40)
	steady, _ := tuned(plan, toySpace(t, nil), valley(0.003))
	misled, _ := tuned(plan, toySpace(t, nil), shifting)
	if usual, long := spentAt(steady, plan.Final), spentAt(misled, plan.Final); long < usual+0.1 {
		t.Errorf("full runs took %.2g of the budget, and %.2g where short ones agree with them", long, usual)
	}
	if miss := decadesFrom(0.003)(won(misled), plan.Final); miss > 0.2 {
		t.Errorf("the winner is %.2g decades from the best rate", miss)
	}
}

func TestWithoutNoiseTheBestFullRunWins(t *testing.T) {
	plan := planOf(suite.Refine, 40)
	row, _ := play(plan.Start(toySpace(t, nil), nil), func(trial store.Trial, each store.Length) float64 {
		return valley(0.02)(trial, each) * (1.5 + math.Sin(1e5*trial.Point["lr"]))
	}, false)
	full := slices.DeleteFunc(slices.Clone(row.Tuning), func(trial store.Trial) bool { return trial.Result.Key.Length() != plan.Final })
	distinct := map[float64]bool{}
	for _, trial := range full {
		distinct[trial.Point["lr"]] = true
	}
	if best := full[*bestScore(full, plan.Metric)]; best.Result != won(row).Result || len(distinct) < len(full) {
		t.Errorf("%v won over %v, among %d points in %d full runs", won(row).Point, best.Point, len(distinct), len(full))
	}
}

func TestOnARoughSurfaceTheWinnerIsAsGoodAsWhatRepeats(t *testing.T) {
	// Each rate has a score of its own, which the seed barely changes. But one rate in five is chaotic: it is mostly bad, and at times the best of all.
	erratic := func(trial store.Trial, each store.Length) float64 {
		rate := math.Float64bits(trial.Point["lr"])
		ofRate, ofSeed := rand.New(rand.NewPCG(rate, 1)), rand.New(rand.NewPCG(rate, trial.Seed))
		if ofRate.Float64() < 0.2 {
			return 0.8 + 5*ofSeed.Float64()
		}
		return valley(0.02)(trial, each) * (1 + ofRate.Float64()) * (1 + 1e-3*ofSeed.Float64())
	}
	plan := planOf(suite.Refine, 200)
	plan.MinSteps = plan.Final.Steps
	mean := meanOverWinners(t, 8, plan, erratic, func(final store.Trial) float64 {
		final.Seed = 1
		return erratic(final, plan.Final)
	})
	if mean > 1.15 { // the best is 1, and any rate in the valley has 1.5 on average
		t.Errorf("the winners' mean loss is %.3g", mean)
	}
}

func TestAnEasySeedMakesNoWinner(t *testing.T) {
	for _, shared := range []float64{0.01, 0.03, 0.3} {
		noisy := func(trial store.Trial, each store.Length) float64 {
			ofSeed, ofBoth := rand.New(rand.NewPCG(trial.Seed, 1)), rand.New(rand.NewPCG(trial.Seed, math.Float64bits(trial.Point["lr"])))
			return valley(0.02)(trial, each) * math.Exp(shared*ofSeed.NormFloat64()+0.03*ofBoth.NormFloat64())
		}
		plan := planOf(suite.Refine, 128)
		regret := meanOverWinners(t, 3, plan, noisy, func(winner store.Trial) float64 { return valley(0.02)(winner, plan.Final) - 1 })
		if regret > 0.003 { // a tenth of one run's noise
			t.Errorf("where a seed moves every score by %v, the mean regret is %.2g", shared, regret)
		}
	}
}

func TestRefineSeesPastAShortHorizon(t *testing.T) {
	// The longer the trial, the lower its best rate: 0.01 at full length, and twice that at half.
	horizon := func(trial store.Trial, each store.Length) float64 {
		return valley(16/float64(each.Steps))(trial, each)
	}
	miss := map[suite.Tuner]float64{}
	for _, tuner := range []suite.Tuner{suite.Halton, suite.Refine} {
		for seed := range 10 {
			plan := planOf(tuner, 96)
			plan.Share, plan.Seed = 0.125, seed
			row, _ := tuned(plan, toySpace(t, nil), horizon)
			miss[tuner] += decadesFrom(0.01)(won(row), plan.Final) / 10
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
		if got := won(row).Settings(); got["lr"] != "0.03" || got["base"] != "a" || row.Edges != nil {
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

func TestMinStepsFindsWhatShortOnesHide(t *testing.T) {
	fastStarters := func(trial store.Trial, each store.Length) float64 {
		if each.Steps < 800 {
			return valley(1)(trial, each)
		}
		return valley(1e-4)(trial, each)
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

func TestASearchLooksNearBothEndsOfEveryRange(t *testing.T) {
	space := toySpace(t, map[string]recipe.Range{"momentum": {Low: 0, High: 0.9}})
	for seed := range 8 {
		plan := planOf(suite.Refine, 20)
		plan.Seed = seed
		end := []float64{0, 0.9}[seed%2]
		row, _ := tuned(plan, space, func(trial store.Trial, each store.Length) float64 { // flat, but for the last fifth
			return valley(0.01)(trial, each) * min(1, 0.002+math.Pow(math.Abs(trial.Point["momentum"]-end)/0.18, 8))
		})
		if got := won(row).Point["momentum"]; math.Abs(got-end) > 0.18 {
			t.Errorf("with the best momentum at %v, %v won", end, got)
		}
	}
}
