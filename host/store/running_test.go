package store_test

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

func TestARunningTrialCanBeReadUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := store.Folder(t.TempDir())
		result := &store.Result{Key: store.Key{Seed: 3, CPU: "a node"}, Status: store.OK, History: store.History{
			Steps: []int{0}, Seconds: []float64{0}, Gradients: []float64{0},
			Scores: map[metric.Metric][]float64{metric.TrainLoss: {2}},
		}}
		tracker := folder.Track(result.Key.Work(), "houses", "adam")
		tracker.Recorded(result)
		tracker.Progress(8, 1.9)
		if entries, _ := os.ReadDir(string(folder)); len(entries) > 0 {
			t.Errorf("a trial that has only just begun wrote %v", entries)
		}

		result.History.Scores[metric.TrainLoss] = []float64{2, 1} // half of an evaluation
		time.Sleep(time.Second)
		tracker.Progress(100, 1.5)
		elsewhere := store.Key{Seed: 3, CPU: "the login node"}
		got := folder.ReadUnfinished().Of(elsewhere.ID())
		if got == nil || got.Step != 100 || got.Loss != 1.5 || got.Result.Row != "adam" ||
			!slices.Equal(got.Result.History.Scores[metric.TrainLoss], []float64{2}) {
			t.Fatalf("got %+v", got)
		}

		tracker.Close()
		if left := folder.ReadUnfinished(); len(left) > 0 {
			t.Errorf("after its end there is %v", left)
		}
	})
}
