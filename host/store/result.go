package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/suite/probe"
)

// Status says how a trial ended.
type Status string

// The statuses. A crashed trial is stored so that reports count it, and is run again the next time.
const (
	OK       Status = "ok"
	Diverged Status = "diverged"
	Crashed  Status = "crashed"
	Timeout  Status = "timeout"
)

// Result is the record of one trial. Every number in it is finite.
type Result struct {
	Key Key `json:"key"`
	// Task and Row are the names under which the trial first ran. Rows with
	// equal settings share trials, so the manifest has the last word on both.
	Task string `json:"task"`
	Row  string `json:"row"`

	Status Status `json:"status"`
	// Cause says why the status is not OK.
	Cause string `json:"cause,omitempty"`
	// Steps, Seconds and Gradients are those done, on the optimizer's clock,
	// which leaves out evaluation, start-up and saving.
	Steps     int     `json:"steps"`
	Seconds   float64 `json:"seconds"`
	Gradients float64 `json:"gradients"`
	// DataSeconds is the time for which the steps waited for examples to be read. It is not in Seconds.
	DataSeconds float64 `json:"data_seconds,omitempty"`
	// TimeLimit is the limit in seconds that the trial ran under, or 0.
	TimeLimit float64 `json:"time_limit,omitempty"`
	// Contended marks timings taken while other trials ran on the same machine.
	Contended bool `json:"contended,omitempty"`
	// ResumedAt is the step of the last checkpoint that the trial went on from, or 0.
	ResumedAt int `json:"resumed_at,omitempty"`

	// Final holds the scores at the last step, over whole data sets. It is empty
	// unless the status is OK, and lacks the scores that the task can't give.
	// A tuning trial sweeps only its Tracked split: other scores are its history's last.
	Final map[metric.Metric]float64 `json:"final,omitempty"`
	// TrainSample, unless it is 0, is the share of the training set that Final covers. Of stored results, only those on a large Dataset have one.
	TrainSample float64 `json:"train_sample,omitempty"`
	// Context is the tokens in an example of a text, whose scores are then means over tokens. Otherwise it is 0.
	Context int `json:"context,omitempty"`
	// Weights is a hash of the final weights: equal hashes mean equal bits.
	Weights string  `json:"weights,omitempty"`
	History History `json:"history"`
	// Curves are what the optimizer recorded, by name. "lr" is a learned rate.
	Curves map[string]Curve `json:"curves,omitempty"`
	Memory Memory           `json:"memory"`
	// Watch is nil unless the key asks for it.
	Watch *Watch `json:"watch,omitempty"`
	// Probe shows what one step on one displaced example does to a fitted curve.
	Probe *probe.Picture `json:"probe,omitempty"`

	Warnings []string `json:"warnings,omitempty"`
	// Stderr is the end of what a crashed plugin wrote to its standard error.
	Stderr   string    `json:"stderr,omitempty"`
	Machine  Machine   `json:"machine"`
	Finished time.Time `json:"finished"`
}

// TimePerStep is the mean time of a step in seconds, or 0 if none was done.
func (r *Result) TimePerStep() float64 {
	if r.Steps == 0 {
		return 0
	}
	return r.Seconds / float64(r.Steps)
}

// Score returns a final score, or for a text the perplexity that follows from one.
func (r *Result) Score(measure metric.Metric) (value float64, ok bool) {
	if value, ok = r.Final[measure]; !ok && measure.Is(metric.Perplexity) {
		value, ok = r.Final[measure.Split().Loss()]
		return min(math.Exp(value), math.MaxFloat64), ok && r.Context > 0
	}
	return value, ok
}

// OwnScores lists the final scores that only the task's loss function gives.
// A stored perplexity is one of them, because that of a text is computed from its loss.
func (r *Result) OwnScores() []metric.Metric {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Final)), func(m metric.Metric) bool { return !m.IsOwn() && !m.Is(metric.Perplexity) })
}

// History holds the evaluations along a trial, from step 0, as columns of equal
// length. Its scores are measured on a fixed sample of each data set, the same
// for every optimizer. In a final trial that of the tracked split is all of it
// or at least 10,000 rows or tokens. Beside Result.Final, the last point shows the sample's bias.
type History struct {
	Steps     []int                       `json:"steps"`
	Seconds   []float64                   `json:"seconds"`
	Gradients []float64                   `json:"gradients"`
	Scores    map[metric.Metric][]float64 `json:"scores"`
}

// Curve is a value as it stood at some steps.
type Curve struct {
	Steps  []int     `json:"steps"`
	Values []float64 `json:"values"`
}

// Memory is what the optimizer holds beyond the model, in bytes.
type Memory struct {
	Kept    int64 `json:"kept"`
	Scratch int64 `json:"scratch"`
	// Uncounted marks a plugin that keeps state of its own, which the host can't see.
	Uncounted bool `json:"uncounted,omitempty"`
}

// Machine says where, and with which build, something ran.
type Machine struct {
	CPU  string `json:"cpu"`
	ISA  string `json:"isa"`
	OS   string `json:"os"`
	Arch string `json:"arch"`
	// Go and Bench are the versions of the compiler and of the command.
	Go    string `json:"go"`
	Bench string `json:"bench"`
	// Engine is as in a Key, and GPU is the kind that it ran on. Both are empty for the native engine.
	Engine string `json:"engine,omitempty"`
	GPU    string `json:"gpu,omitempty"`
}

// Type is the part of a machine on which a trial's bits depend.
func (m Machine) Type() string { return m.Arch + "/" + m.ISA + "/" + m.Processor() }

// Processor names the CPU, and any GPU that was used.
func (m Machine) Processor() string {
	if m.GPU != "" {
		return m.CPU + " with " + m.GPU
	}
	return m.CPU
}

// Kernels names what computed: an engine, or the instruction set of the native one.
func (m Machine) Kernels() string { return cmp.Or(m.Engine, m.ISA) }

// check refuses a record that readers could not index safely.
func (r *Result) check() error {
	if !slices.Contains([]Status{OK, Diverged, Crashed, Timeout}, r.Status) {
		return fmt.Errorf("unknown status %q", r.Status)
	}
	points := len(r.History.Steps)
	even := len(r.History.Seconds) == points && len(r.History.Gradients) == points
	for _, column := range r.History.Scores {
		even = even && len(column) == points
	}
	for _, curve := range r.Curves {
		even = even && len(curve.Steps) == len(curve.Values)
	}
	for _, part := range r.WatchedParts() {
		for _, curve := range part.Curves {
			even = even && len(curve.Steps) == len(curve.Values)
		}
	}
	if p := r.Probe; p != nil {
		even = even && len(p.Before) == len(p.X) && len(p.After) == len(p.X)
	}
	if !even {
		return errors.New("its columns differ in length")
	}
	return nil
}
