// Package schema declares the JSON report, for those who write it and those who read it.
package schema

import (
	"time"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// Version changes when a field is removed or changes its meaning.
const Version = 1

// Report is the whole of `bench report --format json`.
type Report struct {
	Version   int                                   `json:"version"`
	Suite     string                                `json:"suite"`
	Full      bool                                  `json:"full"`
	Complete  bool                                  `json:"complete"`
	Command   []string                              `json:"command"`
	Folders   []Folder                              `json:"folders,omitempty"`
	Tuner     suite.Tuner                           `json:"tuner,omitempty"`
	Seeds     int                                   `json:"seeds"`
	Trials    int                                   `json:"trials"`
	Threads   int                                   `json:"threads"`
	Started   time.Time                             `json:"started"`
	Machines  []store.Machine                       `json:"machines"`
	Warnings  []string                              `json:"warnings,omitempty"`
	Tasks     []Task                                `json:"tasks"`
	Profiles  map[metric.Metric]map[string][]Number `json:"profiles,omitempty"`
	Claims    []Claim                               `json:"claims,omitempty"`
	Published []Published                           `json:"published,omitempty"`
}

// Folder is one of several that were merged.
type Folder struct {
	Dir     string   `json:"dir"`
	Command []string `json:"command"`
}

// Task is the results on one task, best row first.
type Task struct {
	Name        string        `json:"name"`
	Metric      metric.Metric `json:"metric"`
	Target      *float64      `json:"target"`
	Baseline    string        `json:"baseline"`
	Steps       int           `json:"steps"`
	FullSteps   int           `json:"full_steps"`
	TuningSteps int           `json:"tuning_steps,omitempty"`
	TimeBudget  float64       `json:"time_budget,omitempty"`
	Batch       int           `json:"batch,omitempty"`
	Sweep       *store.Sweep  `json:"sweep,omitempty"`
	Rows        []Row         `json:"rows"`
	Reruns      []Row         `json:"reruns,omitempty"`
	// DifferingSettings are the fixed settings in which Rows differ.
	DifferingSettings []analysis.Setting `json:"differing_settings,omitempty"`
}

// Row is one optimizer on one task.
type Row struct {
	Label         string                     `json:"label"`
	Optimizer     string                     `json:"optimizer"`
	NotApplicable string                     `json:"not_applicable,omitempty"`
	Settings      map[string]string          `json:"settings,omitempty"`
	Precision     string                     `json:"precision,omitempty"`
	Untuned       bool                       `json:"untuned,omitempty"`
	Lacks         []string                   `json:"lacks,omitempty"`
	Space         []store.Dimension          `json:"space,omitempty"`
	Edges         []store.Edge               `json:"edges,omitempty"`
	Tuning        *Tuning                    `json:"tuning"`
	Counts        map[store.Status]int       `json:"counts"`
	Missing       int                        `json:"missing"`
	Metrics       map[metric.Metric]*Summary `json:"metrics"`
	Difference    *Summary                   `json:"difference,omitempty"`
	TimeChange    *Shift                     `json:"time_change,omitempty"`
	SpeedUp       *SpeedUp                   `json:"speed_up,omitempty"`
	Rerun         *suite.Rerun               `json:"rerun,omitempty"`
	BestSoFar     []Number                   `json:"best_so_far,omitempty"`
	Notes         []string                   `json:"notes,omitempty"`
	Trials        []Trial                    `json:"trials"`
}

// Tuning is null for a row that was not tuned.
type Tuning struct {
	Budget      store.Length  `json:"budget"`
	FinalTrials float64       `json:"final_trials"`
	Spent       store.Length  `json:"spent"`
	Trials      int           `json:"trials"`
	Failed      int           `json:"failed"`
	Rounds      []store.Round `json:"rounds,omitempty"`
	Contenders  []Number      `json:"contenders"`
	Studies     int           `json:"studies"`
	// Noise is the share of the loss, or of the error rate, by which comparisons with the row are widened.
	Noise Number `json:"noise"`
}

// Trial is one final seed.
type Trial struct {
	Seed     uint64                   `json:"seed"`
	Status   store.Status             `json:"status"`
	Steps    int                      `json:"steps"`
	Cause    string                   `json:"cause,omitempty"`
	Stderr   string                   `json:"stderr,omitempty"`
	Warnings []string                 `json:"warnings,omitempty"`
	Metrics  map[metric.Metric]Number `json:"metrics,omitempty"`
	Watch    *store.Watch             `json:"watch,omitempty"`
}

// Summary is a median with its 95% confidence interval.
type Summary struct {
	Median Number `json:"median"`
	Low    Number `json:"low"`
	High   Number `json:"high"`
	N      int    `json:"n"`
}

// SpeedUp is a row's over the baseline's runs of several lengths. Above and Below count the seeds outside their range.
type SpeedUp struct {
	Steps   Bracket `json:"steps"`
	Seconds Bracket `json:"seconds"`
	Above   int     `json:"above"`
	Below   int     `json:"below"`
	// Stalled counts the seeds on which the longest run of the baseline was not its best.
	Stalled int `json:"stalled,omitempty"`
}

// Bracket summarizes the least and the most that a figure can be. They are equal if it is known on every seed.
type Bracket struct {
	Least *Summary `json:"least"`
	Most  *Summary `json:"most"`
}

// Shift is a relative change in time, with its p-value.
type Shift struct {
	Change Number  `json:"change"`
	P      float64 `json:"p"`
}

// Claim is a claim with its verdict on this run.
type Claim struct {
	Text     string           `json:"text"`
	Verdict  analysis.Verdict `json:"verdict"`
	Relation suite.Relation   `json:"relation"`
	At       float64          `json:"at,omitempty"`
	Margin   float64          `json:"margin,omitempty"`
	Factor   float64          `json:"factor,omitempty"`
	On       suite.Quantifier `json:"on"`
	Skipped  []string         `json:"skipped_tasks,omitempty"`
	Scope    *Scope           `json:"scope,omitempty"`
	Checks   []Check          `json:"checks"`
}

// Scope says whether the run covers what a claim is about.
type Scope struct {
	*suite.Scope
	Tested   bool             `json:"tested"`
	Standing analysis.Verdict `json:"standing"`
	Lacks    []string         `json:"lacks,omitempty"`
	Seen     []string         `json:"seen,omitempty"`
}

// Check is one comparison behind a claim.
type Check struct {
	Task    string           `json:"task"`
	Row     string           `json:"row"`
	Against string           `json:"against,omitempty"`
	Value   *float64         `json:"value,omitempty"`
	Metric  metric.Metric    `json:"metric"`
	Effect  *Summary         `json:"effect"`
	Ratio   bool             `json:"ratio"`
	Verdict analysis.Verdict `json:"verdict"`
	Reason  string           `json:"reason,omitempty"`
	InScope *bool            `json:"in_scope,omitempty"`
}

// Published is a paper's figure beside ours.
type Published struct {
	Source  string        `json:"source"`
	Task    string        `json:"task"`
	Row     string        `json:"row"`
	Metric  metric.Metric `json:"metric"`
	Value   float64       `json:"value"`
	Ours    *Summary      `json:"ours"`
	Shorter bool          `json:"shorter"`
}
