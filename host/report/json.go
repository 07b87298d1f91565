package report

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/schema"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

func numbers(values []float64) []schema.Number {
	converted := make([]schema.Number, len(values))
	for i, value := range values {
		converted[i] = schema.Number(value)
	}
	return converted
}

func summaryJSON(summary stats.Summary) *schema.Summary {
	if summary.N == 0 {
		return nil
	}
	return &schema.Summary{
		Median: schema.Number(summary.Median), Low: schema.Number(summary.Low), High: schema.Number(summary.High), N: summary.N,
	}
}

func (r *Report) writeJSON(w io.Writer) error {
	run := r.study.Run
	whole := schema.Report{
		Version: schema.Version, Suite: run.Suite, Full: run.Full, Complete: run.Complete, Command: run.Command,
		Tuner: run.Tuner, Seeds: run.Seeds, Trials: run.Trials, Threads: run.Threads, Started: run.Started,
		Machines: r.study.Machines(), Warnings: r.warnings(),
		Tasks: []schema.Task{}, Profiles: r.profilesJSON(),
	}
	if len(r.study.Sources) > 1 {
		for _, source := range r.study.Sources {
			whole.Folders = append(whole.Folders, schema.Folder{Dir: source.Dir, Command: source.Command})
		}
	}
	for _, task := range r.study.Tasks {
		entry := schema.Task{
			Name: task.Name, Metric: task.Metric, Target: task.Goal, Baseline: task.Baseline,
			Steps: task.Steps, FullSteps: task.FullSteps, TuningSteps: task.TuningSteps,
			TimeBudget: task.TimeBudget, Batch: task.Batch, Sweep: task.Sweep, Rows: []schema.Row{},
			DifferingSettings: analysis.DifferingSettings(task.StoredRows()),
		}
		for _, row := range task.Ranked {
			entry.Rows = append(entry.Rows, r.rowJSON(row))
		}
		for _, row := range task.Reruns {
			entry.Reruns = append(entry.Reruns, r.rowJSON(row))
		}
		whole.Tasks = append(whole.Tasks, entry)
	}
	for _, judgement := range r.whole.Judge() {
		whole.Claims = append(whole.Claims, claimJSON(judgement))
	}
	for _, p := range r.publishedFigures() {
		entry := schema.Published{Source: p.Source, Task: p.Task, Row: p.label, Metric: p.Metric, Value: p.Values[p.label], Shorter: p.shorter()}
		if p.row != nil {
			entry.Ours = summaryJSON(p.row.Summary(p.Metric))
		}
		whole.Published = append(whole.Published, entry)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(whole)
}

func (r *Report) rowJSON(row *analysis.Row) schema.Row {
	entry := schema.Row{
		Label: row.Label, Optimizer: row.Optimizer, NotApplicable: row.NotApplicable, Settings: row.Settings,
		Precision: row.Precision, Untuned: row.RunsUntuned(), Lacks: row.Lacks,
		Space: row.Space, Edges: row.Edges, SpeedUp: speedUpJSON(row), Rerun: row.Rerun,
		Counts: row.Counts, Missing: row.Missing, Metrics: map[metric.Metric]*schema.Summary{},
		BestSoFar: numbers(row.BestSoFar()), Notes: r.allNotes(row), Trials: []schema.Trial{},
	}
	metrics := slices.Concat(rowMetrics, analysis.OwnScores(row.Task))
	for _, perplexity := range metric.Of(metric.Perplexity) {
		if row.Task.Has(perplexity) {
			metrics = append(metrics, perplexity)
		}
	}
	if row.Tuned() {
		entry.Tuning = &schema.Tuning{
			Budget: row.Budget, FinalTrials: row.TuningBudget(), Spent: row.Spent(),
			Trials: len(row.Tuning), Failed: row.TuningFailures(), Rounds: row.Rounds, Contenders: numbers(row.Contenders()),
			Studies: row.Studies(), Noise: schema.Number(row.TuningNoise()),
		}
	}
	for _, measure := range metrics {
		if summary := summaryJSON(row.Summary(measure)); summary != nil {
			entry.Metrics[measure] = summary
		}
	}
	if base := row.Task.Row(row.Task.Baseline); base != nil && base != row {
		entry.Difference = summaryJSON(row.DifferenceFrom(base))
		if shift, ok := row.TimeAgainst(base); ok {
			entry.TimeChange = &schema.Shift{Change: schema.Number(shift.Change), P: shift.P}
		}
	}
	for _, result := range row.Results {
		trial := schema.Trial{
			Seed: result.Key.Seed, Status: result.Status, Steps: result.Steps, Watch: result.Watch,
			Cause: result.Cause, Stderr: result.Stderr, Warnings: result.Warnings, Metrics: map[metric.Metric]schema.Number{},
		}
		for _, measure := range metrics {
			if value, ok := row.Task.Value(result, measure); ok && result.Status == store.OK {
				trial.Metrics[measure] = schema.Number(value)
			}
		}
		entry.Trials = append(entry.Trials, trial)
	}
	return entry
}

func speedUpJSON(row *analysis.Row) *schema.SpeedUp {
	speedUp, ok := row.SpeedUp()
	if !ok {
		return nil
	}
	bracket := func(b analysis.Bracket) schema.Bracket {
		return schema.Bracket{Least: summaryJSON(b.Least), Most: summaryJSON(b.Most)}
	}
	return &schema.SpeedUp{Steps: bracket(speedUp.Steps), Seconds: bracket(speedUp.Seconds), Above: speedUp.Above, Below: speedUp.Below, Stalled: speedUp.Stalled}
}

func claimJSON(j analysis.Judgement) schema.Claim {
	claim := schema.Claim{
		Text: j.Text, Verdict: j.Verdict, Relation: j.Relation, At: j.At, Margin: j.Margin, Factor: j.Factor,
		On: j.On, Skipped: j.Skipped, Checks: []schema.Check{},
	}
	if j.Scope != nil {
		claim.Scope = &schema.Scope{Scope: j.Scope, Tested: j.Standing != analysis.NotTested, Standing: j.Standing, Lacks: lacks(j)}
		if !claim.Scope.Tested {
			claim.Scope.Seen = seen(j)
		}
	}
	for _, c := range j.Checks {
		check := schema.Check{
			Task: c.Task, Row: c.Row, Against: c.Against, Value: c.Value, Metric: c.Metric,
			Effect: summaryJSON(c.Effect), Ratio: c.Ratio, Verdict: c.Verdict, Reason: c.Reason,
		}
		if j.Scope != nil {
			check.InScope = new(c.Coverage.Counts())
		}
		claim.Checks = append(claim.Checks, check)
	}
	return claim
}

func (r *Report) profilesJSON() map[metric.Metric]map[string][]schema.Number {
	all := map[metric.Metric]map[string][]schema.Number{}
	for _, cost := range metric.Of(metric.ToTarget) {
		byLabel := map[string][]schema.Number{}
		for i, profile := range r.study.Profiles(cost) {
			byLabel[r.study.Labels[i]] = numbers(profile)
		}
		if len(byLabel) > 0 {
			all[cost] = byLabel
		}
	}
	return all
}
