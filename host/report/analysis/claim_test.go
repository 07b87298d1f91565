package analysis_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report/analysis"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

const (
	holds     = analysis.Holds
	fails     = analysis.Fails
	undecided = analysis.Undecided
)

func six(loss float64) []float64 { return slices.Repeat([]float64{loss}, 6) }

// judge sets row a against row b, unless the claim says otherwise.
func judge(claim suite.Claim, tasks ...store.Task) analysis.Judgement {
	if claim.Compare == nil {
		claim.Compare = []suite.Comparison{{Row: "a", Against: []string{"b"}}}
	}
	run := rt.Run(tasks...)
	run.Claims = []suite.Claim{claim}
	return analysis.New(run).Judge()[0]
}

func TestRelations(t *testing.T) {
	better := suite.Claim{Relation: suite.Better}
	notWorse := suite.Claim{Relation: suite.NotWorse, Margin: 0.1}
	agree := suite.Claim{Relation: suite.Agree, Factor: 2}
	for name, test := range map[string]struct {
		claim suite.Claim
		a, b  []float64
		want  analysis.Verdict
	}{
		"better on each seed":     {better, []float64{1, 2, 3, 4, 5, 6}, []float64{1.1, 2.1, 3.1, 4.1, 5.1, 6.1}, holds},
		"better on five of six":   {better, []float64{1, 1, 1, 1, 1, 3}, six(2), undecided},
		"worse":                   {better, six(2), six(1), fails},
		"equal is not better":     {better, six(1), six(1), fails},
		"a rounding error behind": {better, six(3.553e-15), six(0), undecided},
		"a rounding error ahead":  {better, six(0), six(3.553e-15), undecided},
		"both at zero":            {better, six(0), six(0), undecided},
		"within a factor of zero": {suite.Claim{Relation: suite.NotWorse, Factor: 10}, six(1e-13), six(0), holds},
		"far from zero":           {suite.Claim{Relation: suite.NotWorse, Factor: 10}, six(1e-10), six(0), fails},
		"five seeds":              {better, six(1)[:5], six(2)[:5], undecided},
		"one divergence":          {better, []float64{1, 1, 1, 1, 1, rt.Diverged}, six(2), undecided},
		"the other diverges":      {better, six(1), six(rt.Diverged), holds},
		"the row diverges":        {better, six(rt.Diverged), six(1), fails},
		"higher accuracy":         {suite.Claim{Relation: suite.Better, Metric: metric.TestAccuracy}, six(1), six(2), holds},
		"accuracy and divergence": {suite.Claim{Relation: suite.Better, Metric: metric.TestAccuracy, Factor: 2}, six(1), six(rt.Diverged), holds},
		"short of the margin":     {suite.Claim{Relation: suite.Better, Margin: 0.5}, six(1), six(1.2), fails},
		"past the factor":         {suite.Claim{Relation: suite.Better, Factor: 10}, six(0.01), six(1), holds},
		"a loss of zero":          {suite.Claim{Relation: suite.Better, Factor: 10}, six(0), six(1), holds},
		"a little worse":          {notWorse, six(1.05), six(1), holds},
		"much better":             {notWorse, six(0.1), six(1), holds},
		"much worse":              {notWorse, six(1.2), six(1), fails},
		"across the margin":       {notWorse, []float64{1, 1, 1, 1, 1, 1.2}, six(1), undecided},
		"close":                   {agree, []float64{0.6, 1, 1, 1, 1, 1.9}, six(1), holds},
		"far below":               {agree, six(0.4), six(1), fails},
		"far above":               {agree, six(2.1), six(1), fails},
		"failures do not agree":   {agree, six(rt.Diverged), six(rt.Diverged), undecided},
		"higher loss":             {suite.Claim{Relation: suite.Higher}, six(2), six(1), holds},
		"not measured":            {suite.Claim{Relation: suite.Lower, Metric: "curve:lr"}, six(1), six(2), undecided},
	} {
		got := judge(test.claim, rt.Task("t", rt.Row("a", test.a...), rt.Row("b", test.b...)))
		if got.Verdict != test.want {
			t.Errorf("%s: %s, want %s: %+v", name, got.Verdict, test.want, got.Checks)
		}
	}
}

func TestEffectIsTheRowAgainstTheOther(t *testing.T) {
	task := rt.Task("t", rt.Row("a", 1, 1, 1, 1, 0.5, 1.5), rt.Row("b", six(2)...))
	difference := judge(suite.Claim{Relation: suite.Better}, task).Checks[0].Effect
	if difference.Median != -1 || difference.Low != -1.5 || difference.High != -0.5 || difference.N != 6 {
		t.Errorf("the difference is %+v", difference)
	}
	ratio := judge(suite.Claim{Relation: suite.Better, Factor: 1.1}, task).Checks[0].Effect
	if math.Abs(ratio.Median-0.5)+math.Abs(ratio.Low-0.25)+math.Abs(ratio.High-0.75) > 1e-12 {
		t.Errorf("the ratio is %+v", ratio)
	}
}

func TestQuantifiers(t *testing.T) {
	outcomes := map[rune][]float64{'h': six(1), 'f': six(3), 'u': {1, 1, 1, 3, 3, 3}}
	for _, test := range []struct {
		on    suite.Quantifier
		cases string
		want  analysis.Verdict
	}{
		{suite.All, "hhh", holds}, {suite.All, "hhu", undecided}, {suite.All, "huf", fails},
		{suite.Most, "hhf", holds}, {suite.Most, "huf", undecided}, {suite.Most, "uff", fails}, {suite.Most, "hf", fails},
	} {
		var tasks []store.Task
		for i, outcome := range test.cases {
			tasks = append(tasks, rt.Task(fmt.Sprint(i), rt.Row("a", outcomes[outcome]...), rt.Row("b", six(2)...)))
		}
		if got := judge(suite.Claim{Relation: suite.Better, On: test.on}, tasks...).Verdict; got != test.want {
			t.Errorf("%s of %s: %s, want %s", test.on, test.cases, got, test.want)
		}
	}
}

func TestWhatWasNotRunDecidesNothing(t *testing.T) {
	task := rt.Task("t", rt.Row("a", six(1)...), rt.Row("b", six(2)...), store.Row{Label: "c", NotApplicable: "no stages"})
	for name, comparisons := range map[string][]suite.Comparison{
		"a rival":    {{Row: "a", Against: []string{"b", "absent"}}},
		"a row":      {{Row: "a", Against: []string{"b"}}, {Row: "absent", Against: []string{"b"}}},
		"n/a":        {{Row: "a", Against: []string{"c"}}},
		"every task": {{Row: "a", Against: []string{"b"}, Tasks: []string{"absent"}}},
	} {
		if got := judge(suite.Claim{Relation: suite.Better, Compare: comparisons}, task); got.Verdict != undecided {
			t.Errorf("without %s the claim %s", name, got.Verdict)
		}
	}
}

func TestCurveAgainstAFixedValue(t *testing.T) {
	claim := suite.Claim{Metric: "curve:lr", Relation: suite.Lower, Compare: []suite.Comparison{{Row: "a", Value: new(1e-3)}}}
	endingAt := func(rate, loss float64) store.Task {
		return rt.Task("t", rt.With(rt.Row("a", six(loss)...), func(result *store.Result) {
			result.Curves = map[string]store.Curve{"lr": {Steps: []int{0, 1}, Values: []float64{1, rate}}}
		}))
	}
	for want, task := range map[analysis.Verdict]store.Task{
		holds: endingAt(1e-5, 1), fails: endingAt(0.1, 1), undecided: endingAt(1e-5, rt.Crashed),
	} {
		if got := judge(claim, task).Verdict; got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestStableRate(t *testing.T) {
	const x = rt.Diverged
	for name, test := range map[string]struct {
		a, b []float64
		want analysis.Verdict
	}{
		"bears more":              {[]float64{1, 1, 1, 1, 1, x}, []float64{1, 1, 1, x, x, x}, holds},
		"a rise is not stability": {[]float64{1, 1, 3, 3, 3, 3}, []float64{1, 1, 1, 1, x, x}, fails},
		"the same bracket":        {[]float64{1, 1, 1, x, x, x}, []float64{1, 1, 1, x, x, x}, undecided},
		"no limit was found":      {six(1), six(1), undecided},
		"too few trials":          {[]float64{1, 1, 1, x}, []float64{1, x, x, x}, undecided},
	} {
		task := rt.Task("t", rt.Tuned(rt.Row("a", six(1)...), test.a...), rt.Tuned(rt.Row("b", six(1)...), test.b...))
		task.Rows[0].Space[0].Rate, task.Rows[1].Space[0].Rate = true, true
		if got := judge(suite.Claim{Metric: metric.StableRate, Relation: suite.Better}, task); got.Verdict != test.want {
			t.Errorf("%s: %s, want %s: %+v", name, got.Verdict, test.want, got.Checks)
		}
	}
}

func TestAClaimAboutTheMiddleOfTraining(t *testing.T) {
	quickStart := rt.With(rt.Row("a", six(1.5)...), func(result *store.Result) { result.History.Scores[metric.TrainLoss][5] = 0.5 })
	task := rt.Task("t", quickStart, rt.Row("b", six(1)...))
	for at, want := range map[float64]analysis.Verdict{0: fails, 0.3: fails, 0.48: holds, 0.01: undecided} {
		if got := judge(suite.Claim{Relation: suite.Better, At: at}, task).Verdict; got != want {
			t.Errorf("at %v: %s, want %s", at, got, want)
		}
	}
}

func TestAnUntunedRowDecidesNothingAgainstAnotherKind(t *testing.T) {
	for _, test := range []struct {
		a, b            bool
		verdict, scoped analysis.Verdict
	}{
		{false, false, holds, holds}, {true, true, holds, holds},
		{true, false, undecided, analysis.NotTested}, {false, true, undecided, analysis.NotTested},
	} {
		a, b := rt.Row("a", six(1)...), rt.Row("b", six(2)...)
		a.Untuned, b.Untuned = test.a, test.b
		got := judge(suite.Claim{Relation: suite.Better, Scope: &suite.Scope{Tasks: []string{"t"}}}, rt.Task("t", a, b))
		check := got.Checks[0]
		if got.Verdict != test.verdict || got.Standing != test.scoped || strings.Contains(check.Reason, "untuned") != (test.a != test.b) {
			t.Errorf("%+v: %s, and %s in scope: %+v", test, got.Verdict, got.Standing, check)
		}
	}
}
