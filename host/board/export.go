package board

import (
	"fmt"

	"github.com/optzoo/optzoo/host/report/stats"
)

type boardJSON struct {
	Board   string      `json:"board"`
	Version int         `json:"board_version"`
	Partial bool        `json:"partial"`
	Entries []entryJSON `json:"entries"`
}

type entryJSON struct {
	Optimizer string `json:"optimizer"`
	Track     Track  `json:"track"`
	Stored    bool   `json:"stored"`
	scoreJSON
	Workloads []workloadJSON `json:"workloads"`
}

type workloadJSON struct {
	Name string `json:"name"`
	scoreJSON
	Failed        int    `json:"failed"`
	Above         int    `json:"above"`
	Below         int    `json:"below"`
	NotApplicable string `json:"not_applicable,omitempty"`
}

type scoreJSON struct {
	Steps    intervalJSON `json:"steps"`
	Seconds  intervalJSON `json:"seconds"`
	StepCost float64      `json:"step_cost"`
}

type intervalJSON struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

func (s Score) json() scoreJSON {
	interval := func(of stats.Summary) intervalJSON { return intervalJSON{of.Median, of.Low, of.High} }
	return scoreJSON{interval(s.Steps), interval(s.Seconds()), s.StepCost}
}

func (b *Board) json(standings []Standing) boardJSON {
	whole := boardJSON{Board: b.Suite.Name, Version: Version, Partial: b.Partial(), Entries: []entryJSON{}}
	for _, s := range standings {
		entry := entryJSON{Optimizer: s.Name, Track: s.Track, Stored: s.Stored, scoreJSON: s.json()}
		for _, w := range s.Workloads {
			entry.Workloads = append(entry.Workloads, workloadJSON{w.Measured.Workload, w.json(), w.Failed, w.Above, w.Below, w.Measured.NotApplicable})
		}
		whole.Entries = append(whole.Entries, entry)
	}
	return whole
}

// records has a line for each entry's score, with no workload, and then one for each of its workloads.
func (b *Board) records(standings []Standing) [][]string {
	records := [][]string{{
		"optimizer", "track", "stored", "partial", "workload",
		"steps", "steps_low", "steps_high", "seconds", "seconds_low", "seconds_high", "step_cost", "marked",
	}}
	for _, s := range standings {
		add := func(workload string, score Score, marked bool) {
			steps, seconds := score.Steps, score.Seconds()
			var record []string
			for _, value := range []any{
				s.Name, s.Track, s.Stored, b.Partial(), workload,
				steps.Median, steps.Low, steps.High, seconds.Median, seconds.Low, seconds.High, score.StepCost, marked,
			} {
				record = append(record, fmt.Sprint(value))
			}
			records = append(records, record)
		}
		add("", s.Score, s.marked() > 0)
		for _, w := range s.Workloads {
			add(w.Measured.Workload, w.Score, w.marked())
		}
	}
	return records
}
