package report

import (
	"io"
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/report/chart"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
)

func TestWatchPlotsMarkEachBlockAndEachFailedRow(t *testing.T) {
	watch := func(result *store.Result) {
		curves := map[store.Quantity]store.Curve{store.Cosine: {Steps: []int{0}, Values: []float64{0.5}}}
		result.Key.Watch, result.Watch = true, &store.Watch{Parts: []store.Part{
			{Level: store.ModelLevel, Curves: curves}, {Level: store.BlockLevel, Name: "moved", Curves: curves}, {Level: store.BlockLevel, Name: "frozen"},
		}}
	}
	lost := rt.With(rt.Row("lost", 1), func(result *store.Result) { result.Status = store.Diverged })
	r := New(rt.Run(rt.Task("t", rt.With(rt.Row("a", 1), watch), rt.With(lost, watch))))
	plots := drawable(r.watchPlots(r.study.Tasks[0]))
	if len(plots) != 2 {
		t.Fatalf("got %d plots", len(plots))
	}
	if along := plots[0].Series; len(along) != 2 || along[0].Name != "a" || along[1].Name != "lost (failed)" {
		t.Errorf("along training: %+v", along)
	}
	// A line's markers would fall between the blocks, and an infinity would be drawn as a failure.
	if across := plots[1].Series[0]; across.Shape != chart.Joined || !math.IsNaN(across.Points[1].Y) {
		t.Errorf("across the blocks: %+v", across)
	}
	if err := r.Write(io.Discard, HTML); err != nil {
		t.Error(err)
	}
}
