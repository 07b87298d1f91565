// Package speed times kernels and whole training steps, on the cases that the PyTorch peer script times.
package speed

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/usage"
)

const (
	warmUps     = 3
	leastTimes  = 5
	largestSide = 16_384
	// longEnough ends the warm-up, or the least number of times, of a case that takes seconds.
	longEnough = 2 * time.Second
)

// Case measures one figure, spending about budget on it. That is
// the median time in seconds, but for "peak" it is operations a second.
type Case func(ctx context.Context, threads int, budget time.Duration) (float64, error)

// Parse reads gemm:MxNxK, eigh:N, cholinv:N, step:TASK:SPEC or peak. All but steps run on the native engine's kernels.
// An empty precision is float32, or a step's task's own.
func Parse(ctx context.Context, text, precision string, catalog *plugin.Catalog, choose engine.Chooser) (Case, error) {
	parsed, err := model.ParsePrecision(cmp.Or(precision, model.Float32.String()))
	if err != nil {
		return nil, err
	}
	kind, rest, _ := strings.Cut(text, ":")
	switch kind {
	case "gemm":
		sides, err := parseSides(text, "MxNxK")
		if err != nil {
			return nil, err
		}
		return gemm(sides[0], sides[1], sides[2], parsed.RoundsFactors()), nil
	case "eigh", "cholinv":
		sides, err := parseSides(text, "N")
		if err != nil {
			return nil, err
		}
		return factorization(kind, sides[0]), nil
	case "step":
		return parseStep(ctx, rest, precision, catalog, choose)
	case "peak":
		return peak(parsed.RoundsFactors()), nil
	default:
		return nil, usage.Unknown("kind of case", kind, []string{"gemm", "eigh", "cholinv", "step", "peak"})
	}
}

// parseSides reads the sizes after a case's colon, which must be as many as form has.
func parseSides(text, form string) ([]int, error) {
	kind, rest, _ := strings.Cut(text, ":")
	var sides []int
	for field := range strings.SplitSeq(rest, "x") {
		side, _ := strconv.Atoi(field) // 0 for what is no number
		sides = append(sides, side)
	}
	if len(sides) != 1+strings.Count(form, "x") || slices.Min(sides) < 1 || slices.Max(sides) > largestSide {
		return nil, usage.Errorf("%q: write %s:%s, with sizes from 1 to %d", text, kind, form, largestSide)
	}
	return sides, nil
}

// median repeats a measurement until the budget is spent.
func median(ctx context.Context, budget time.Duration, measure func() (float64, error)) (float64, error) {
	var times []float64
	for start := time.Now(); len(times) < leastTimes && time.Since(start) < longEnough || time.Since(start) < budget; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		seconds, err := measure()
		if err != nil {
			return 0, err
		}
		times = append(times, seconds)
	}
	slices.Sort(times)
	return stat.Quantile(0.5, stat.Empirical, times, nil), nil
}

// medianTime is the median time of work, after a few calls that warm the caches.
func medianTime(ctx context.Context, budget time.Duration, work func() error) (float64, error) {
	for range warmUps {
		if err := work(); err != nil {
			return 0, err
		}
	}
	return median(ctx, budget, func() (float64, error) {
		start := time.Now()
		err := work()
		return time.Since(start).Seconds(), err
	})
}

func randomMatrix(rows, cols int) kernel.Matrix {
	source := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	values := make([]float32, rows*cols)
	for i := range values {
		values[i] = float32(source.NormFloat64())
	}
	return kernel.Dense(values, rows, cols)
}
