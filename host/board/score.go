package board

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// Score is a speed-up over the reference, on one workload or as the geometric mean over several.
type Score struct {
	Steps    stats.Summary
	StepCost float64
}

// Seconds is the speed-up in time. Its interval leaves out the noise of the timing.
func (s Score) Seconds() stats.Summary {
	return stats.Summary{Median: s.Steps.Median / s.StepCost, Low: s.Steps.Low / s.StepCost, High: s.Steps.High / s.StepCost, N: s.Steps.N}
}

// Standing is an entry with its score.
type Standing struct {
	*Entry
	Score
	Workloads []WorkloadScore
	// Stored is false of an entry that has just been run.
	Stored bool
}

// WorkloadScore is an entry's score on one workload.
type WorkloadScore struct {
	Score
	Measured *Measurement
	// These count the seeds at an end of the scale: those without a score, better than all of the reference, and worse than its shortest run.
	Failed, Above, Below int
}

func (w WorkloadScore) marked() bool { return w.Failed+w.Above+w.Below > 0 }

// Standings scores a track's entries, and any fresh ones, with the best in steps first. The board must have its Reference.
func (b *Board) Standings(track Track, fresh ...*Entry) (standings []Standing) {
	for _, entry := range slices.Concat(fresh, b.Entries) {
		if entry.Track == track {
			standing := b.standing(entry)
			standing.Stored = !slices.Contains(fresh, entry)
			standings = append(standings, standing)
		}
	}
	slices.SortStableFunc(standings, func(x, y Standing) int {
		return cmp.Or(cmp.Compare(y.Steps.Median, x.Steps.Median), cmp.Compare(x.StepCost, y.StepCost))
	})
	return standings
}

func (b *Board) standing(e *Entry) Standing {
	// Where nothing could be timed, the highest cost stands in, so that failing gains nothing in seconds.
	highestCost := 1.0
	for _, m := range e.Measurements {
		highestCost = max(highestCost, m.StepCost)
	}
	standing := Standing{Entry: e}
	var rows []*analysis.Row
	var costs []float64
	for _, workload := range b.Workloads {
		m := e.On(workload.Name)[0]
		row, cost := b.besideReference(workload, m), cmp.Or(m.StepCost, highestCost)
		speedUp, _ := row.SpeedUp()
		standing.Workloads = append(standing.Workloads, WorkloadScore{
			Score: Score{analysis.MeanSpeedUp(row), cost}, Measured: m, Failed: row.Failures(), Above: speedUp.Above, Below: speedUp.Below,
		})
		rows, costs = append(rows, row), append(costs, cost)
	}
	standing.Score = Score{analysis.MeanSpeedUp(rows...), stat.GeometricMean(costs, nil)}
	return standing
}

// besideReference restores the table that a run of the entry together with the reference would have given.
func (b *Board) besideReference(workload *Workload, entered *Measurement) *analysis.Row {
	const own, base = "entry", "reference"
	table := &store.Task{Name: workload.Name, Metric: workload.Metric, Steps: workload.Steps, Baseline: base}
	noise := map[string]float64{}
	add := func(label string, m *Measurement, rerun *suite.Rerun) {
		table.Rows, noise[label] = append(table.Rows, store.Row{Label: label, Rerun: rerun, Final: m.trials(workload.Metric)}), m.TuningNoise
	}
	add(own, entered, nil)
	for _, m := range b.Reference.On(workload.Name) {
		if m.Length == 1 {
			add(base, m, nil)
		} else {
			add(fmt.Sprint(m.Length), m, &suite.Rerun{Of: base, Length: m.Length})
		}
	}
	return analysis.Restore(table, noise).Row(own)
}

// trials gives the scores back the form of final trials. Their unit of time is a step.
func (m *Measurement) trials(measure metric.Metric) (trials []store.Trial) {
	for i, score := range m.Scores {
		seed := study.FirstSeed + uint64(i)
		result := &store.Result{Key: store.Key{Seed: seed}, Status: store.Diverged, Steps: m.Steps, Seconds: float64(m.Steps)}
		if score != nil {
			result.Status, result.Final = store.OK, map[metric.Metric]float64{measure: *score}
		}
		trials = append(trials, store.Trial{Seed: seed, Result: result})
	}
	return trials
}
