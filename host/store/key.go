package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/optzoo/optzoo/host/suite/metric"
)

// Phase says what a trial is for.
type Phase string

// The phases. A tuning trial never sees test data.
const (
	Tuning Phase = "tuning"
	Final  Phase = "final"
)

// Key is all that determines a trial's result, timings aside.
type Key struct {
	// Problem is a hash of the task's definition and of its data.
	Problem   string `json:"problem"`
	Optimizer string `json:"optimizer"`
	// Settings holds every hyperparameter, defaults included, in canonical text.
	Settings map[string]string `json:"settings"`
	Seed     uint64            `json:"seed"`
	Steps    int               `json:"steps"`
	// TimeBudget is the seconds on the optimizer's clock after which the trial ends, or 0. Steps is then only a cap.
	TimeBudget float64 `json:"time_budget,omitempty"`
	// Points is the number of evaluations along the way. They score the
	// training data and the Tracked split, which is that of the task's metric.
	Points  int          `json:"points"`
	Tracked metric.Split `json:"tracked"`
	Phase   Phase        `json:"phase"`
	Probe   string       `json:"probe,omitempty"`
	Threads int          `json:"threads"`
	// Watch changes no bit of the training, but a trial without it has no Result.Watch.
	Watch bool `json:"watch,omitempty"`
	// HostNumerics and OptimizerNumerics change whenever the bits do. For a
	// third-party plugin the latter is a hash of its binary.
	HostNumerics      int    `json:"host_numerics"`
	OptimizerNumerics string `json:"optimizer_numerics"`
	// Engine names one that is not the native engine, with its version and the kind of its device.
	Engine string `json:"engine,omitempty"`
	// CPU is the processor type, as Machine.Type gives it.
	CPU string `json:"cpu"`
}

// Length is how long the trial was to be.
func (k Key) Length() Length {
	if k.TimeBudget > 0 {
		return Length{Seconds: k.TimeBudget}
	}
	return Length{Steps: k.Steps}
}

// ID names the trial's files. It is Work, a dash, and a hash of the CPU type.
func (k Key) ID() string { return k.Work() + "-" + digest(k.CPU, 4) }

// Work identifies the trial on any processor. A cluster's login node knows
// this much, but not which type of node will take the job.
func (k Key) Work() string {
	k.CPU = ""
	if len(k.Settings) == 0 {
		k.Settings = nil
	}
	return digest(k, 12)
}

// digest hashes a value's JSON, in which a map's keys are sorted.
func digest(value any, bytes int) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // text and finite numbers always encode
	return hex.EncodeToString(hash.Sum(nil)[:bytes])
}
