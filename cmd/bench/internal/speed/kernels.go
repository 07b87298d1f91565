package speed

import (
	"context"
	"fmt"
	"time"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/linalg"
)

func gemm(m, n, k int, mixed bool) Case {
	return func(ctx context.Context, threads int, budget time.Duration) (float64, error) {
		pool := kernel.NewPool(threads)
		defer pool.Close()
		defer kernel.FlushDenormals()()
		a, b, c := randomMatrix(m, k), randomMatrix(k, n), randomMatrix(m, n)
		return medianTime(ctx, budget, func() error {
			pool.Products(mixed).Gemm(1, a, b, 0, c)
			return nil
		})
	}
}

// factorization times "eigh" or "cholinv" on XXᵀ, where X is n × 2n and Gaussian.
func factorization(kind string, n int) Case {
	return func(ctx context.Context, threads int, budget time.Duration) (float64, error) {
		pool := kernel.NewPool(threads)
		defer pool.Close()
		defer kernel.FlushDenormals()()
		positive, output, values := randomMatrix(n, n), randomMatrix(n, n), make([]float32, n)
		pool.Syrk(1, randomMatrix(n, 2*n), 0, positive)

		solver := linalg.NewSolver(pool)
		factor := func() bool { return solver.CholeskyInverse(output, positive) }
		if kind == "eigh" {
			factor = func() bool { return solver.Eigh(values, output, positive) }
		}
		return medianTime(ctx, budget, func() error {
			if !factor() {
				return fmt.Errorf("%s failed on a positive definite matrix", kind)
			}
			return nil
		})
	}
}

func peak(mixed bool) Case {
	return func(ctx context.Context, threads int, budget time.Duration) (float64, error) {
		pool := kernel.NewPool(threads)
		defer pool.Close()
		return median(ctx, budget, func() (float64, error) { return pool.Products(mixed).PeakFlops(), nil })
	}
}
