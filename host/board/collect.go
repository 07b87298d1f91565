package board

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
)

// Collect makes an entry of each row of a run that Enter planned. Its step costs are still to be measured.
func (b *Board) Collect(track Track, run *store.Run) (entries []*Entry, err error) {
	findings := analysis.New(run)
	for _, label := range findings.Labels {
		var rows []*analysis.Row
		for _, table := range findings.Tasks {
			rows = append(rows, table.Row(label))
		}
		entry, err := b.collect(track, rows)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// CollectReference makes the reference of a stored run of the board's suite. Its tables must be as they would be planned today.
func (b *Board) CollectReference(run *store.Run, today []store.Task) (*Entry, error) {
	findings := analysis.New(run)
	var rows []*analysis.Row
	for _, want := range today {
		table := findings.Task(want.Name)
		switch {
		case table == nil || table.Baseline != b.baseline().Label || table.Ladder == nil:
			return nil, fmt.Errorf("it has no runs of %s at several lengths on %s", b.baseline().Label, want.Name)
		case table.Problem != want.Problem || table.Steps != want.Steps || table.Metric != want.Metric || !slices.Equal(table.Recipe, want.Recipe):
			return nil, fmt.Errorf("it ran %s with another model, data, length, metric or recipe than the board has", want.Name)
		}
		rows = append(rows, table.Ladder...)
	}
	entry, err := b.collect(reference, rows)
	if err != nil {
		return nil, err
	}
	return entry, b.Check(entry)
}

// collect makes one entry of one optimizer's rows.
func (b *Board) collect(track Track, rows []*analysis.Row) (*Entry, error) {
	own := rows[slices.IndexFunc(rows, func(row *analysis.Row) bool { return row.Rerun == nil })]
	entry := &Entry{
		Version: formatVersion, Board: b.Suite.Name, BoardVersion: Version, Track: track,
		Name: own.Pick(), Optimizer: own.Optimizer, Budget: own.Source.Trials, TuningSeed: own.Source.TuningSeed,
	}
	for _, row := range rows {
		if row.NotApplicable == "" && len(row.Results) != b.Suite.Seeds {
			return nil, fmt.Errorf("%s has %s on %s, and needs %d", row.Label, figure.Count(len(row.Results), "final trial"), row.Task.Name, b.Suite.Seeds)
		}
		for _, result := range row.Results {
			if err := entry.noteOrigin(result); err != nil {
				return nil, err
			}
		}
		entry.Measurements = append(entry.Measurements, b.measurementOf(entry, row))
	}
	if entry.Machines == nil {
		return nil, fmt.Errorf("%s can train none of the workloads: %s", entry.Name, own.NotApplicable)
	}
	return entry, nil
}

// noteOrigin records what computed a result.
func (e *Entry) noteOrigin(result *store.Result) error {
	key := result.Key
	if e.Machines != nil && (key.OptimizerNumerics != e.Numerics || key.HostNumerics != e.HostNumerics) {
		return fmt.Errorf("the trials of %s have different numerics versions; run them all with one bench", e.Name)
	}
	e.Numerics, e.HostNumerics, e.Threads = key.OptimizerNumerics, key.HostNumerics, key.Threads
	if !slices.Contains(e.Machines, result.Machine) {
		e.Machines = append(e.Machines, result.Machine)
	}
	return nil
}

func (b *Board) measurementOf(e *Entry, row *analysis.Row) *Measurement {
	workload := b.Workloads[slices.Index(b.workloadNames(), row.Task.Name)]
	m := &Measurement{
		Workload: workload.Name, Definition: workload.definition(), Row: b.Own(e, workload.Name).Lines(),
		Length: row.Rerun.Stretch(), Steps: workload.Steps,
		Scores: make([]*float64, b.Suite.Seeds), NotApplicable: row.NotApplicable,
		Budget: math.Round(row.TuningBudget()), TuningNoise: row.TuningNoise(),
	}
	for i, result := range row.Results {
		m.Steps, m.Settings = result.Key.Steps, row.Results[0].Key.Settings
		if result.Status == store.OK {
			m.Scores[i] = new(result.Final[workload.Metric])
		} else {
			m.Failure = cmp.Or(m.Failure, figure.Failure(result))
		}
	}
	return m
}
