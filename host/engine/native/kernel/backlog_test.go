package kernel

import (
	"slices"
	"testing"
)

func TestEachPieceIsTakenOnce(t *testing.T) {
	pool := newPool(t, 3)
	var pieces Pieces
	for count := range 80 {
		pieces.Assign(count, pool.Threads())
		takings := make([]int, count)
		pool.Run(onOwnThreads(func(worker, _ int) {
			if worker == count%5 {
				return // the others must do its share
			}
			for from, to := pieces.Take(worker); from < to; from, to = pieces.Take(worker) {
				for piece := from; piece < to; piece++ {
					takings[piece]++
				}
			}
		}))
		if !slices.Equal(takings, slices.Repeat([]int{1}, count)) {
			t.Errorf("the pieces were taken %v times", takings)
		}
	}
}
