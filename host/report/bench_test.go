package report_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
)

// BenchmarkReport reads a folder and writes its report, as `bench report` does.
// Growth is linear if sec/trial is the same at both sizes, and B/op four times as large.
func BenchmarkReport(b *testing.B) {
	const optimizers = 12
	shapes := []struct {
		name string
		run  func(trials int) *store.Run
	}{
		{"tasks", func(trials int) *store.Run { return reporttest.Zoo(trials/optimizers/6+1, 6, 0, 1) }},
		{"tuning", func(trials int) *store.Run { return reporttest.Zoo(trials/optimizers/35+1, 6, 29, 1) }},
		{"seeds", func(trials int) *store.Run { return reporttest.Zoo(1, trials/optimizers+1, 0, 1) }},
	}
	for _, shape := range shapes {
		for _, trials := range []int{2_500, 10_000} {
			b.Run(fmt.Sprintf("many=%s/trials=%d", shape.name, trials), func(b *testing.B) {
				dir := b.TempDir()
				if err := reporttest.Write(dir, shape.run(trials)); err != nil {
					b.Fatal(err)
				}
				for _, format := range report.Formats() {
					b.Run("format="+format, func(b *testing.B) { benchmarkFolder(b, dir, report.Format(format), trials) })
				}
			})
		}
	}
}

func benchmarkFolder(b *testing.B, dir string, format report.Format, trials int) {
	b.ReportAllocs()
	for b.Loop() {
		run, err := store.Load(dir)
		if err != nil {
			b.Fatal(err)
		}
		if err := report.New(run).Write(io.Discard, format); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N*trials), "sec/trial")
}
