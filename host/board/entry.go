package board

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/atomicfile"
)

const (
	formatVersion = 1
	extension     = ".json"
)

// Entry is what was measured of one optimizer on one track. The reference has the same form.
type Entry struct {
	Version      int    `json:"version"`
	Board        string `json:"board"`
	BoardVersion int    `json:"board_version"`
	Track        Track  `json:"track"`
	// Name is the value of --opt that makes the entry again.
	Name      string `json:"name"`
	Optimizer string `json:"optimizer"`
	// Numerics and HostNumerics are as in a store.Key.
	Numerics     string `json:"numerics"`
	HostNumerics int    `json:"host_numerics"`
	// Budget is the run's, in full runs. The reference's other lengths may have had another.
	Budget     int `json:"budget"`
	TuningSeed int `json:"tuning_seed"`
	Threads    int `json:"threads"`
	// Machines ran the final trials, and TimedOn measured the steps' costs. Each names its CPU and the commit.
	Machines []store.Machine `json:"machines"`
	TimedOn  store.Machine   `json:"timed_on,omitzero"`
	// Measurements has one for each workload, or in the reference one for each length of each.
	Measurements []*Measurement `json:"measurements"`
}

// Measurement is the final trials of one setting on one workload.
type Measurement struct {
	Workload string `json:"workload"`
	// Definition is the hash of the workload.
	Definition string `json:"definition"`
	// Row is what the suite fixed or searched for this optimizer alone.
	Row []string `json:"row,omitempty"`
	// Length is the Steps as a multiple of the workload's.
	Length   float64           `json:"length"`
	Steps    int               `json:"steps"`
	Settings map[string]string `json:"settings,omitempty"`
	// Scores has the workload's metric for each seed in turn, or nil if the trial failed or the optimizer is NotApplicable.
	Scores        []*float64 `json:"scores"`
	Failure       string     `json:"failure,omitempty"`
	NotApplicable string     `json:"not_applicable,omitempty"`
	// Budget is what tuning could spend, in runs of this length.
	Budget      float64 `json:"budget"`
	TuningNoise float64 `json:"tuning_noise"`
	// StepCost is the time of a step over that of the baseline's. It is 0 if no trial ended well, and in the reference.
	StepCost float64 `json:"step_cost,omitempty"`
}

// firstSuccess indexes the first score of a trial that ended well, or is -1.
func (m *Measurement) firstSuccess() int {
	return slices.IndexFunc(m.Scores, func(score *float64) bool { return score != nil })
}

// On lists the entry's measurements on a workload.
func (e *Entry) On(workload string) []*Measurement {
	return slices.DeleteFunc(slices.Clone(e.Measurements), func(m *Measurement) bool { return m.Workload != workload })
}

func parse(content []byte) (*Entry, error) {
	var entry Entry
	switch err := json.Unmarshal(content, &entry); {
	case entry.Version > formatVersion:
		return nil, fmt.Errorf("it has format version %d, and this bench reads version %d", entry.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("it is not an entry: %w", err)
	case entry.Version != formatVersion || slices.Contains(entry.Measurements, nil):
		return nil, fmt.Errorf("it is not an entry that `bench score` wrote")
	}
	return &entry, nil
}

// FileName is the entry's usual name in a folder. Any file system and shell takes it as it is.
func (e *Entry) FileName() string {
	return document.Slugs{}.Claim(e.Name) + "." + string(e.Track) + extension
}

// Save writes the entry to a file, and makes its folder if there is none.
func (e *Entry) Save(path string) error {
	content, err := json.MarshalIndent(e, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(content, '\n'))
}
