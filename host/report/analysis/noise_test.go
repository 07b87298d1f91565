package analysis_test

import (
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// near ends about a loss on six seeds, and each seed is as lucky in every row.
func near(label string, loss float64) store.Row {
	return reporttest.Row(label, loss, 1.01*loss, 1.02*loss, 1.03*loss, 1.04*loss, 1.05*loss)
}

func coarselyTuned(row store.Row) store.Row { return reporttest.Tuned(row, 1.6, 1.2, 1, 1.1, 1.5) }

func TestASmallLeadOverATunedRowDecidesNothing(t *testing.T) {
	for _, c := range []struct {
		name        string
		base, other store.Row
		sign        int
		verdict     analysis.Verdict
	}{
		{"without tuning", near("base", 1), near("other", 0.99), -1, analysis.Holds},
		{"a small lead", coarselyTuned(near("base", 1)), coarselyTuned(near("other", 0.99)), 0, analysis.Undecided},
		{"a small lag", coarselyTuned(near("base", 1)), coarselyTuned(near("other", 1.01)), 0, analysis.Undecided},
		{"a large lead", coarselyTuned(near("base", 1)), coarselyTuned(near("other", 0.5)), -1, analysis.Holds},
		{"only the leader could gain", near("base", 1), coarselyTuned(near("other", 0.99)), -1, analysis.Holds},
		{"one method twice", coarselyTuned(near("base", 1)), coarselyTuned(near("other", 1)), 0, analysis.Fails},
	} {
		run := reporttest.Run(reporttest.Task("t", c.base, c.other))
		run.Claims = []suite.Claim{{Relation: suite.Better, On: suite.All, Compare: []suite.Comparison{{Row: "other", Against: []string{"base"}}}}}
		study := analysis.New(run)
		difference := study.Tasks[0].Row("other").DifferenceFrom(study.Tasks[0].Row("base"))
		if verdict := study.Judge()[0].Verdict; difference.Sign() != c.sign || verdict != c.verdict {
			t.Errorf("%s: the difference is %+v, and the claim %s", c.name, difference, verdict)
		}
	}
}

func TestTuningNoiseWidensASpeedUpAndLeavesItsMedian(t *testing.T) {
	speedUp := func(tune func(store.Row) store.Row) analysis.Bracket {
		long := rerun("long", 4, 0.5, 0.505, 0.51, 0.515, 0.52, 0.525)
		got, _ := analysis.New(reporttest.Run(reporttest.Task("t", tune(near("base", 1)), tune(near("other", 0.75)), long))).Tasks[0].Row("other").SpeedUp()
		return got.Steps
	}
	plain, tuned := speedUp(func(row store.Row) store.Row { return row }).Interval(), speedUp(coarselyTuned).Interval()
	if tuned.Median != plain.Median || tuned.Low > 0.99*plain.Low || tuned.High < 1.01*plain.High {
		t.Errorf("it is %+v without tuning, and %+v with it", plain, tuned)
	}
}

func TestStudiesTakeThePlaceOfTheModelsNoise(t *testing.T) {
	noise := func(studies int) float64 {
		row := coarselyTuned(near("base", 1))
		first := row.Tuning
		for study := 1; study < studies; study++ {
			row.OtherWinners = append(row.OtherWinners, len(row.Tuning)+*row.Winner)
			for _, trial := range first {
				trial.Study, trial.Seed = study, uint64(study)
				row.Tuning = append(row.Tuning, trial)
			}
		}
		return analysis.New(reporttest.Run(reporttest.Task("t", row))).Tasks[0].Row("base").TuningNoise()
	}
	if one, three, six := noise(1), noise(3), noise(6); !(three > 0 && three < one) || six != 0 {
		t.Errorf("the noise of one, three and six studies is %v, %v and %v", one, three, six)
	}
}

func TestProgressAndResponseFollowTheTrials(t *testing.T) {
	row := analysis.New(reporttest.Run(reporttest.Task("t", coarselyTuned(near("base", 1))))).Tasks[0].Row("base")
	spent, best := row.Progress()
	for i, want := range []float64{1.6, 1.2, 1, 1, 1} {
		if spent[i] != float64(i+1) || math.Abs(best[i]-want) > 0.03 {
			t.Errorf("after %v full runs the best is %v, want %v", spent[i], best[i], want)
		}
	}
	rates, scores := row.Response(0)
	for i, want := range []float64{1.6, 1.2, 1, 1.1, 1.5} {
		if at := i * (len(rates) - 1) / 4; math.Abs(math.Log10(rates[at])-float64(i-4)) > 1e-9 || math.Abs(scores[at].Score-want) > 0.03 {
			t.Errorf("at %v it expects %v, want %v", rates[at], scores[at].Score, want)
		}
	}
}
