package figure_test

import (
	"maps"
	"math"
	"reflect"
	"testing"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

func TestSpread(t *testing.T) {
	for _, test := range []struct {
		measure metric.Metric
		values  []float64
		want    string
	}{
		{metric.TrainLoss, nil, "–"},
		{metric.TrainLoss, []float64{0.5}, "0.5000"},
		{metric.TrainLoss, []float64{1234, 1234}, "1234 [1234, 1234]"},
		{metric.TrainLoss, []float64{1.7, 1.707, 1.713}, "1.707 [1.700, 1.713]"},
		{metric.TrainLoss, []float64{1.70701, 1.70702, 1.70704}, "1.70702 [1.70701, 1.70704]"},
		{metric.TrainLoss, []float64{1, 1, 1 + 0x1p-23}, "1.0000000 [1.0000000, 1.0000001]"},
		{metric.TrainLoss, []float64{1e-11, 1e-9, 4e-8}, "1.000e-09 [1.000e-11, 4.000e-08]"},
		{metric.TrainLoss, []float64{0, 2.878e-13, 0.01659}, "2.878e-13 [0, 0.01659]"},
		{metric.TrainLoss, []float64{1, 2, math.Inf(1)}, "2.000 [1.000, ∞]"},
		{metric.TestAccuracy, []float64{0.95, 0.9612, 0.97}, "96.12% [95.00, 97.00]"},
		{metric.TestAccuracy, []float64{0.99998, 0.99999, 1}, "99.999% [99.998, 100.000]"},
		{metric.TimePerStep, []float64{0.85, 0.9449, 0.99}, "944.9ms [850.0, 990.0]"},
		{metric.TimePerStep, []float64{0.85, 0.9449, 1.04}, "944.9ms [850.0ms, 1.040s]"},
		{metric.TimePerStep, []float64{150e-6}, "150.0µs"},
		{metric.Memory, []float64{0, 0}, "0B"},
		{metric.Memory, []float64{8, 8}, "8B"},
		{metric.Memory, []float64{3 << 29}, "1.500GiB"},
	} {
		if got := figure.Spread(test.measure, stats.Summarize(test.values)).String(); got != test.want {
			t.Errorf("%s %v: got %q, want %q", test.measure, test.values, got, test.want)
		}
	}
}

func TestEffectsAndSpeedUps(t *testing.T) {
	of := func(values ...float64) stats.Summary { return stats.Summarize(values) }
	inf := math.Inf(1)
	for want, got := range map[string]figure.Estimate{
		"+4.90 pt [+4.19, +5.10]":  figure.Effect(metric.TestAccuracy, of(0.0419, 0.049, 0.051), false),
		"-∞ [-∞, +10.00 pt]":       figure.Effect(metric.TestAccuracy, of(-inf, -inf, 0.1), false),
		"×2680 [3.00, 45000]":      figure.Effect(metric.TrainLoss, of(3, 2680, 45000), true),
		"×1.001 [1.000, 1.002]":    figure.Effect(metric.TrainLoss, of(1, 1.001, 1.002), true),
		"> ×2.00 [1.50, ∞]":        figure.SpeedUp(analysis.Bracket{Least: of(1.5, 2, 2), Most: of(1.5, inf, inf)}),
		"< ×0.500 [0, 0.700]":      figure.SpeedUp(analysis.Bracket{Least: of(0, 0, 0.7), Most: of(0.5, 0.5, 0.7)}),
		"+20.01% [+20.00, +20.02]": figure.Percents.Estimate(of(0.2, 0.2001, 0.2002)),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnlike(t *testing.T) {
	var rows []*store.Row
	add := func(label string, change func(*store.Row)) {
		row := &store.Row{Label: label, Space: []store.Dimension{{Name: "lr"}}, Settings: map[string]string{
			"lr": label, "schedule": "constant", "decay_share": "0.2", "weight_decay": "0", "weight_decay_on": "all", "eps": "1e-08",
		}}
		change(row)
		rows = append(rows, row)
	}
	add("a", func(row *store.Row) {
		maps.Copy(row.Settings, map[string]string{"schedule": "wsd", "decay_share": "0.5", "weight_decay_on": "matrices", "own": "1"})
	})
	add("b", func(row *store.Row) { row.Space, row.Lacks = nil, []string{"x", "y", "z"} })
	add("c", func(row *store.Row) { row.Precision, row.Lacks = "float16", []string{"y"} })
	add("d", func(row *store.Row) { delete(row.Settings, "schedule"); delete(row.Settings, "decay_share") })
	add("e", func(*store.Row) {})
	add("n/a", func(row *store.Row) { row.NotApplicable, row.Settings["eps"], row.Lacks = "no", "1", []string{"x"} })

	var got [][]string
	for _, list := range figure.Unlike(rows) {
		got = append(got, list.Items)
	}
	want := [][]string{
		{"lr: b (b), tuned (4 others)", "model precision: float16 (c), the task's (4 others)", "schedule: wsd (a), constant (b, c, e)"},
		{"x, z (b)", "y (b, c)"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if alike := figure.Unlike(rows[3:]); len(alike) > 0 {
		t.Errorf("rows that are alike have %q", alike)
	}
}
