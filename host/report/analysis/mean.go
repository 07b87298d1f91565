package analysis

import (
	"gonum.org/v1/gonum/stat"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
)

// Restore analyses a table whose tuning trials were not kept. Its rows' tuning noise is given instead, by label.
func Restore(table *store.Task, tuningNoise map[string]float64) *Task {
	source := new(store.Run)
	task := newTask(table, func(string, string) *store.Run { return source })
	for _, row := range task.All() {
		row.tuningNoise = func() float64 { return tuningNoise[row.Label] }
	}
	return task
}

// MeanSpeedUp is the geometric mean of the median speed-ups in steps of one row from each of several tasks.
// A trial that failed, or that ended off the scale of its task's Ladder, counts at the end of that scale.
// The interval is that of each seed's own geometric mean, and takes in the tuning noise of both sides.
//
// The rows must have the same seeds, and each of those a run of the ladder that ended well.
func MeanSpeedUp(rows ...*Row) stats.Summary {
	var found, least, most []stats.Sample
	for _, row := range rows {
		found = append(found, row.onScale(row.Task.Ladder))
		least = append(least, row.onScale(row.Task.idealLadder()))
		most = append(most, row.Ideal().onScale(row.Task.Ladder))
	}
	return geometricMean(found).Covering(geometricMean(least)).Covering(geometricMean(most))
}

func (r *Row) onScale(ladder []*Row) stats.Sample {
	speedUps := stats.Sample{}
	for seed, score := range r.Sample(r.Task.Metric) {
		needed, _ := r.Task.effortFor(score, rungsOf(ladder, seed))
		speedUps[seed] = needed.steps / float64(r.Task.Steps)
	}
	return speedUps
}

func geometricMean(samples []stats.Sample) stats.Summary {
	meanOf := func(value func(stats.Sample) float64) float64 {
		values := make([]float64, len(samples))
		for i, sample := range samples {
			values[i] = value(sample)
		}
		return stat.GeometricMean(values, nil)
	}
	var bySeed []float64
	for seed := range samples[0] {
		bySeed = append(bySeed, meanOf(func(sample stats.Sample) float64 { return sample[seed] }))
	}
	median := meanOf(func(sample stats.Sample) float64 { return sample.Summary().Median })
	return stats.Summary{Median: median, Low: median, High: median, N: len(bySeed)}.Covering(stats.Summarize(bySeed))
}
