package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/optzoo/optzoo/internal/finite"
)

// Sample holds one value of a measure for each seed.
type Sample map[uint64]float64

// Values lists the sample in no particular order.
func (s Sample) Values() []float64 { return slices.Collect(maps.Values(s)) }

// Summary is the sample's median and its interval.
func (s Sample) Summary() Summary { return Summarize(s.Values()) }

// Finite is the sample without its failures.
func (s Sample) Finite() Sample {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(_ uint64, value float64) bool { return !finite.Is(value) })
	return kept
}

// Paired summarizes change(base, other) over the seeds that both samples have.
// A seed fixes the first weights and the batches, so pairing takes out the luck
// that the two runs share.
func Paired(base, other Sample, change func(base, other float64) float64) Summary {
	changes := make([]float64, 0, len(base))
	for seed, from := range base {
		if to, ok := other[seed]; ok {
			changes = append(changes, change(from, to))
		}
	}
	return Summarize(changes)
}

// Difference is other − base. Two failures tie.
func Difference(base, other float64) float64 {
	if base == other {
		return 0
	}
	return other - base
}

// Relative is the Difference as a fraction of the base's size.
func Relative(base, other float64) float64 {
	difference := Difference(base, other)
	if difference == 0 || math.IsInf(difference, 0) {
		return difference
	}
	return difference / math.Abs(base)
}

// Shift is how far one sample's median lies from another's, without pairing.
type Shift struct {
	Change float64 // of the median, as a fraction
	benchmath.Comparison
}

// Unpaired compares two samples as benchstat does, by the Mann-Whitney U test.
// It suits timings, whose noise has nothing to do with the seed.
func Unpaired(base, other Sample) Shift {
	return Shift{
		Change:     Relative(base.Summary().Median, other.Summary().Median),
		Comparison: benchmath.AssumeNothing.Compare(sample(base.Values()), sample(other.Values())),
	}
}

// Sign is that of the change if it is significant, and otherwise 0.
func (s Shift) Sign() int {
	if s.P > s.Alpha {
		return 0
	}
	return cmp.Compare(s.Change, 0)
}

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(values, &benchmath.DefaultThresholds)
}
