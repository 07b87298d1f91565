package kernel

import (
	"sync/atomic"
	"time"
)

// PeakFlops measures how many operations the pool's threads can do in a
// second, by multiply-adds that touch no memory. It keeps the best of several
// runs, and takes about a tenth of a second.
func (m Multiplier) PeakFlops() float64 {
	const (
		runs     = 10
		duration = 10 * time.Millisecond
	)
	var best float64
	for range runs {
		job := peakJob{peak: active.productsOf(m.format).peak, deadline: time.Now().Add(duration)}
		start := time.Now()
		m.pool.Run(&job)
		best = max(best, float64(job.rounds.Load())/time.Since(start).Seconds())
	}
	return best * float64(2*tileRows*active.tileVectors*active.lanes*m.format.PerWord())
}

type peakJob struct {
	peak     func(rounds int)
	deadline time.Time
	rounds   atomic.Int64
}

func (j *peakJob) Do(_, _ int) {
	const batch = 10_000
	for time.Now().Before(j.deadline) {
		j.peak(batch)
		j.rounds.Add(batch)
	}
}
