package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// jsonVersion changes when a field is removed or changes its meaning.
const jsonVersion = 1

type jsonReport struct {
	Version   int                                  `json:"version"`
	Suite     string                               `json:"suite"`
	Full      bool                                 `json:"full"`
	Complete  bool                                 `json:"complete"`
	Command   []string                             `json:"command"`
	Seeds     int                                  `json:"seeds"`
	Trials    int                                  `json:"trials"`
	Threads   int                                  `json:"threads"`
	Started   time.Time                            `json:"started"`
	Machines  []store.Machine                      `json:"machines"`
	Warnings  []string                             `json:"warnings,omitempty"`
	Tasks     []jsonTask                           `json:"tasks"`
	Profiles  map[suite.Metric]map[string][]number `json:"profiles,omitempty"`
	Claims    []jsonClaim                          `json:"claims,omitempty"`
	Published []jsonPublished                      `json:"published,omitempty"`
}

type jsonTask struct {
	Name        string       `json:"name"`
	Metric      suite.Metric `json:"metric"`
	Target      *float64     `json:"target"`
	Baseline    string       `json:"baseline"`
	Steps       int          `json:"steps"`
	FullSteps   int          `json:"full_steps"`
	TuningSteps int          `json:"tuning_steps,omitempty"`
	Rows        []jsonRow    `json:"rows"`
}

type jsonRow struct {
	Label         string                        `json:"label"`
	Optimizer     string                        `json:"optimizer"`
	NotApplicable string                        `json:"not_applicable,omitempty"`
	Settings      map[string]string             `json:"settings,omitempty"`
	Space         []store.Dimension             `json:"space,omitempty"`
	Edges         []store.Edge                  `json:"edges,omitempty"`
	Counts        map[store.Status]int          `json:"counts"`
	Missing       int                           `json:"missing"`
	Metrics       map[suite.Metric]*jsonSummary `json:"metrics"`
	Difference    *jsonSummary                  `json:"difference,omitempty"`
	TimeChange    *jsonShift                    `json:"time_change,omitempty"`
	BestSoFar     []number                      `json:"best_so_far,omitempty"`
	Notes         []string                      `json:"notes,omitempty"`
	Trials        []jsonTrial                   `json:"trials"`
}

type jsonTrial struct {
	Seed     uint64                  `json:"seed"`
	Status   store.Status            `json:"status"`
	Cause    string                  `json:"cause,omitempty"`
	Stderr   string                  `json:"stderr,omitempty"`
	Warnings []string                `json:"warnings,omitempty"`
	Metrics  map[suite.Metric]number `json:"metrics,omitempty"`
}

type jsonSummary struct {
	Median number `json:"median"`
	Low    number `json:"low"`
	High   number `json:"high"`
	N      int    `json:"n"`
}

type jsonShift struct {
	Change number  `json:"change"`
	P      float64 `json:"p"`
}

type jsonClaim struct {
	Text     string           `json:"text"`
	Verdict  analysis.Verdict `json:"verdict"`
	Relation suite.Relation   `json:"relation"`
	Margin   float64          `json:"margin,omitempty"`
	Factor   float64          `json:"factor,omitempty"`
	On       suite.Quantifier `json:"on"`
	Skipped  []string         `json:"skipped_tasks,omitempty"`
	Checks   []jsonCheck      `json:"checks"`
}

type jsonCheck struct {
	Task    string           `json:"task"`
	Row     string           `json:"row"`
	Against string           `json:"against,omitempty"`
	Value   *float64         `json:"value,omitempty"`
	Metric  suite.Metric     `json:"metric"`
	Effect  *jsonSummary     `json:"effect"`
	Ratio   bool             `json:"ratio"`
	Verdict analysis.Verdict `json:"verdict"`
	Reason  string           `json:"reason,omitempty"`
}

type jsonPublished struct {
	Source  string       `json:"source"`
	Task    string       `json:"task"`
	Row     string       `json:"row"`
	Metric  suite.Metric `json:"metric"`
	Value   float64      `json:"value"`
	Ours    *jsonSummary `json:"ours"`
	Shorter bool         `json:"shorter"`
}

// number is null where it is infinite, which JSON can't say.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if !stats.Finite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

func numbers(values []float64) []number {
	converted := make([]number, len(values))
	for i, value := range values {
		converted[i] = number(value)
	}
	return converted
}

func summaryJSON(summary stats.Summary) *jsonSummary {
	if summary.N == 0 {
		return nil
	}
	return &jsonSummary{number(summary.Median), number(summary.Low), number(summary.High), summary.N}
}

func (r *Report) writeJSON(w io.Writer) error {
	run := r.study.Run
	whole := jsonReport{
		Version: jsonVersion, Suite: run.Suite, Full: run.Full, Complete: run.Complete, Command: run.Command,
		Seeds: run.Seeds, Trials: run.Trials, Threads: run.Threads, Started: run.Started,
		Machines: r.study.Machines(), Warnings: r.warnings(),
		Tasks: []jsonTask{}, Profiles: r.profilesJSON(),
	}
	for _, task := range r.study.Tasks {
		entry := jsonTask{task.Name, task.Metric, task.Goal, task.Baseline, task.Steps, task.FullSteps, task.TuningSteps, []jsonRow{}}
		for _, row := range task.Ranked {
			entry.Rows = append(entry.Rows, rowJSON(row))
		}
		whole.Tasks = append(whole.Tasks, entry)
	}
	for _, judgement := range r.study.Judge() {
		whole.Claims = append(whole.Claims, claimJSON(judgement))
	}
	for _, p := range r.publishedFigures() {
		entry := jsonPublished{Source: p.Source, Task: p.Task, Row: p.label, Metric: p.Metric, Value: p.Values[p.label], Shorter: p.shorter()}
		if p.row != nil {
			entry.Ours = summaryJSON(p.row.Summary(p.Metric))
		}
		whole.Published = append(whole.Published, entry)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(whole)
}

func rowJSON(row *analysis.Row) jsonRow {
	entry := jsonRow{
		Label: row.Label, Optimizer: row.Optimizer, NotApplicable: row.NotApplicable, Settings: row.Settings,
		Space: row.Space, Edges: row.Edges,
		Counts: row.Counts, Missing: row.Missing, Metrics: map[suite.Metric]*jsonSummary{},
		BestSoFar: numbers(row.BestSoFar()), Notes: allNotes(row), Trials: []jsonTrial{},
	}
	for _, metric := range rowMetrics {
		if summary := summaryJSON(row.Summary(metric)); summary != nil {
			entry.Metrics[metric] = summary
		}
	}
	if base := row.Task.Row(row.Task.Baseline); base != nil && base != row {
		entry.Difference = summaryJSON(row.DifferenceFrom(base))
		if shift, ok := row.TimeAgainst(base); ok {
			entry.TimeChange = &jsonShift{number(shift.Change), shift.P}
		}
	}
	for _, result := range row.Results {
		trial := jsonTrial{result.Key.Seed, result.Status, result.Cause, result.Stderr, result.Warnings, map[suite.Metric]number{}}
		for _, metric := range rowMetrics {
			if value, ok := row.Task.Value(result, metric); ok && result.Status == store.OK {
				trial.Metrics[metric] = number(value)
			}
		}
		entry.Trials = append(entry.Trials, trial)
	}
	return entry
}

func claimJSON(j analysis.Judgement) jsonClaim {
	claim := jsonClaim{j.Text, j.Verdict, j.Relation, j.Margin, j.Factor, j.On, j.Skipped, []jsonCheck{}}
	for _, c := range j.Checks {
		claim.Checks = append(claim.Checks,
			jsonCheck{c.Task, c.Row, c.Against, c.Value, c.Metric, summaryJSON(c.Effect), c.Ratio, c.Verdict, c.Reason})
	}
	return claim
}

func (r *Report) profilesJSON() map[suite.Metric]map[string][]number {
	all := map[suite.Metric]map[string][]number{}
	for _, cost := range analysis.Costs {
		byLabel := map[string][]number{}
		for i, profile := range r.study.Profiles(cost) {
			byLabel[r.study.Labels[i]] = numbers(profile)
		}
		if len(byLabel) > 0 {
			all[cost] = byLabel
		}
	}
	return all
}
