package figure_test

import (
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite"
)

func TestSpread(t *testing.T) {
	for _, test := range []struct {
		metric suite.Metric
		values []float64
		want   string
	}{
		{suite.TrainLoss, nil, "–"},
		{suite.TrainLoss, []float64{0.5}, "0.5000"},
		{suite.TrainLoss, []float64{1234, 1234}, "1234 ± 0%"},
		{suite.TrainLoss, []float64{0.8, 1, 1.1}, "1.000 ± 20%"},
		{suite.TrainLoss, []float64{1e-11, 1e-9, 4e-8}, "1.000e-09 ×/÷ 100"},
		{suite.TrainLoss, []float64{0, 0, 0.25}, "0 ± 0.2500"},
		{suite.TrainLoss, []float64{1, 2, math.Inf(1)}, "2.000 ± ∞"},
		{suite.TestAccuracy, []float64{0.95, 0.9612, 0.97}, "96.12% ± 1.12"},
		{suite.TimePerStep, []float64{150e-6}, "150.0µs"},
		{suite.Memory, []float64{0, 0}, "0B"},
		{suite.Memory, []float64{8, 8}, "8B"},
		{suite.Memory, []float64{3 << 29}, "1.500GiB"},
	} {
		if got := figure.Spread(test.metric, stats.Summarize(test.values)); got != test.want {
			t.Errorf("%s %v: got %q, want %q", test.metric, test.values, got, test.want)
		}
	}
}
