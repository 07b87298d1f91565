package store

import (
	"iter"
	"strings"
	"time"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// Manifest says what a folder's report consists of: the latest run, and the rows of earlier
// ones that were run on the same terms. Trial files that it does not name are no part of any report.
type Manifest struct {
	Suite   string `json:"suite"`
	Summary string `json:"summary,omitempty"`
	// Full is true of a run with --full, and false of one at the default size.
	Full bool `json:"full"`
	// Command is the command line, word by word, that runs it again.
	Command []string `json:"command"`
	// Seeds and Trials are the final and tuning trials that each row is given.
	Seeds   int `json:"seeds"`
	Trials  int `json:"trials"`
	Threads int `json:"threads"`
	// TuningSeed draws the Tuner's points and its trials' seeds.
	Tuner      suite.Tuner `json:"tuner,omitempty"`
	TuningSeed int         `json:"tuning_seed,omitempty"`
	// TunerVersion changes whenever the tuner would choose other trials.
	TunerVersion int `json:"tuner_version,omitempty"`
	// Studies is how many times each row was tuned, if more than once.
	Studies int `json:"studies,omitempty"`
	// Machine is where the command ran. On a cluster, each result names its own.
	Machine Machine   `json:"machine"`
	Started time.Time `json:"started"`
	// Complete is false while the run goes on, and after one that was cut short.
	Complete bool `json:"complete"`

	Tasks     []Task            `json:"tasks"`
	Claims    []suite.Claim     `json:"claims,omitempty"`
	Published []suite.Published `json:"published,omitempty"`
}

// Task is one table of a report.
type Task struct {
	Name    string `json:"name"`
	Summary string `json:"summary,omitempty"`
	// Listed is true of a task of the suite's file, and false of one that the command line added.
	Listed bool `json:"listed,omitempty"`
	// Metric is the score that ranks the rows. Winners are chosen on Metric.TunedOn().
	Metric metric.Metric `json:"metric"`
	// Target is the value of Metric that counts as arriving. When nil, it is the
	// worst final score among the baseline's seeds that ended well.
	Target *float64 `json:"target,omitempty"`
	// Baseline is the label of the row that the others are compared with. It is always among Rows.
	Baseline string `json:"baseline"`
	// Steps is the length of a final trial, and FullSteps the length that --full would give.
	// TuningSteps is that of a trial of suite.Halton. Any tuner's budget is Manifest.Trials times as much.
	Steps       int `json:"steps"`
	TuningSteps int `json:"tuning_steps,omitempty"`
	FullSteps   int `json:"full_steps"`
	// TimeBudget is the seconds that a final trial is given, or 0. Under one, Steps is only a cap.
	TimeBudget float64 `json:"time_budget,omitempty"`
	// Batch is the examples in a step. Compare it with Differ.
	Batch int `json:"batch,omitempty"`
	// OtherBatch says that --batch gave that size, and not the suite. No claim with a scope is tested then.
	OtherBatch bool `json:"other_batch,omitempty"`
	// OtherPrecision likewise is what --precision gave, if the suite gives another.
	OtherPrecision string `json:"other_precision,omitempty"`
	// Problem is the Key.Problem of a row that has no Precision of its own. Compare it with Differ.
	Problem string `json:"problem,omitempty"`
	// Recipe describes each setting and range that all rows were given.
	Recipe []string `json:"recipe,omitempty"`
	// Sweep is set if this table is one of a series.
	Sweep *Sweep `json:"sweep,omitempty"`
	Rows  []Row  `json:"rows"`
}

// SuiteName is the name by which the suite's claims and published figures know the task.
func (t *Task) SuiteName() string {
	if t.Sweep != nil {
		return t.Sweep.Of
	}
	return t.Name
}

// Sweep places a table in a series that differs in one thing: the batch size, at an equal number of
// examples, or a hyperparameter. The tables of a series follow one another, and have the same rows,
// each tuned afresh. A row that lacks the hyperparameter is the same in all of them.
type Sweep struct {
	// Of is the suite's name for the task, which the whole series shares.
	Of string `json:"of"`
	// Setting is the hyperparameter, or empty where the batch size varies.
	Setting string `json:"setting,omitempty"`
	// Value is a number or a choice.
	Value string `json:"value"`
}

// Row is one optimizer on one task.
type Row struct {
	// Label is unique within the task.
	Label     string `json:"label"`
	Optimizer string `json:"optimizer"`
	// Given holds the settings that --opt gave it, as "key=value,…". Label ends with them if it is otherwise another row's.
	Given string `json:"given,omitempty"`
	// Listed is true of a row of the suite's file, and false of one that was added to them.
	Listed bool `json:"listed,omitempty"`
	// Terms is the hash of what the suite's file said of the row. Compare it with Differ.
	Terms string `json:"terms,omitempty"`
	// Command is set in a row that is kept from another run than the manifest's. It runs the row again.
	Command []string `json:"command,omitempty"`
	// Precision is set where the row's differs from the task's.
	Precision string `json:"precision,omitempty"`
	// Rerun is set in a row that repeats another at another length.
	Rerun *suite.Rerun `json:"rerun,omitempty"`
	// NotApplicable is why the optimizer can't train this task. Such a row has no trials.
	NotApplicable string `json:"not_applicable,omitempty"`
	// Lacks names the keys of the table's recipe that the optimizer doesn't have, and so runs without.
	Lacks []string `json:"lacks,omitempty"`
	// Untuned marks a row that was not tuned, and to which neither the task nor the suite nor --opt gave settings.
	Untuned bool `json:"untuned,omitempty"`

	// Space is what was searched, and Tuning the trials in the order that they were drawn,
	// study by study. Both are empty for a row that was not tuned.
	Space  []Dimension `json:"space,omitempty"`
	Tuning []Trial     `json:"tuning,omitempty"`
	// Budget is what each study of the row may spend on tuning.
	Budget Length `json:"budget,omitzero"`
	// Rounds divides Tuning, in order. It is empty under suite.Halton.
	Rounds []Round `json:"rounds,omitempty"`
	// Ranking has the scores of the winner and the runners-up, if they are means of several trials. Load fills it in.
	Ranking []float64 `json:"-"`
	// Winner indexes Tuning. It is nil until tuning ends, and if every point failed; the final trials
	// then run at the settings that tuning began from. OtherWinners are those of the later studies.
	Winner       *int  `json:"winner,omitempty"`
	OtherWinners []int `json:"other_winners,omitempty"`
	// Edges lists the winner's values that lie at an end of their range.
	Edges []Edge `json:"edges,omitempty"`
	// Idle names the dimensions in which another value gave the winner's very weights.
	Idle []string `json:"idle,omitempty"`

	// Settings are the Winner's, defaults included. A final trial of another study has its own in its result.
	Settings map[string]string `json:"settings,omitempty"`
	// Final has a trial for each seed, in ascending order. Every row has the same seeds.
	Final []Trial `json:"final,omitempty"`

	retired
}

// SuiteLabel is the label by which the suite knows the row.
func (r Row) SuiteLabel() string {
	if r.Given == "" {
		return r.Label
	}
	return strings.TrimSuffix(r.Label, ":"+r.Given)
}

// Repeats reports whether r is a rerun of original.
func (r Row) Repeats(original *Row) bool {
	return r.Rerun != nil && r.Rerun.Of == original.SuiteLabel() && r.Given == original.Given
}

// Pick is the value of --opt that picks the row. It tells a row from the others, from run to run.
func (r Row) Pick() string {
	if r.Given == "" {
		return r.Label
	}
	return r.SuiteLabel() + ":" + r.Given
}

// Trial is a manifest's entry for one trial.
type Trial struct {
	ID   string `json:"id"`
	Seed uint64 `json:"seed"`
	// Study counts from 0. A final trial runs the winner of its study.
	Study int `json:"study,omitempty"`
	// Point holds a tuning trial's value in each of the row's dimensions that are numbers, and Choices in the others.
	Point   map[string]float64 `json:"point,omitempty"`
	Choices map[string]string  `json:"choices,omitempty"`
	// Result is filled in by Load. It is nil if the file is missing or damaged.
	Result *Result `json:"-"`
}

// AllTrials yields every entry, tuning and final.
func (m *Manifest) AllTrials() iter.Seq[*Trial] {
	return func(yield func(*Trial) bool) {
		for _, task := range m.Tasks {
			for _, row := range task.Rows {
				for _, trials := range [][]Trial{row.Tuning, row.Final} {
					for i := range trials {
						if !yield(&trials[i]) {
							return
						}
					}
				}
			}
		}
	}
}
