package kernel

import (
	"slices"
	"testing"
)

func TestEachPieceOfABacklogIsTakenOnce(t *testing.T) {
	pool := newPool(t, 3)
	for pieces := range 40 {
		var work backlog
		work.reset(pieces)
		counts := make([]int, pieces)
		pool.Run(onOwnThreads(func(worker, _ int) {
			for taken, _ := work.take(worker > 0); taken.len() > 0; taken, _ = work.take(worker > 0) {
				for piece := taken.from; piece < taken.to; piece++ {
					counts[piece]++
				}
			}
		}))
		if !slices.Equal(counts, slices.Repeat([]int{1}, pieces)) {
			t.Errorf("the pieces were taken %v times", counts)
		}
	}
}
