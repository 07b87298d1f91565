package kernel

import (
	"fmt"
	"testing"

	"github.com/optzoo/optzoo/internal/hardware"
)

// eachThreadCount runs a benchmark on one thread and on the default number.
func eachThreadCount(b *testing.B, name string, flops int, run func(pool *Pool)) {
	for _, threads := range []int{1, hardware.Threads()} {
		b.Run(fmt.Sprintf("%s/threads=%d", name, threads), func(b *testing.B) {
			pool := newPool(b, threads)
			defer FlushDenormals()()
			for b.Loop() {
				run(pool)
			}
			b.ReportMetric(float64(flops)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}

func randomMatrix(rows, cols int) Matrix {
	return Dense(randomSlice(newRandom(), rows*cols), rows, cols)
}

func BenchmarkPeak(b *testing.B) {
	pool, peak := newPool(b, hardware.Threads()), 0.0
	for b.Loop() {
		peak = max(peak, pool.PeakFlops())
	}
	b.ReportMetric(peak/1e9, "GFLOP/s")
}

func BenchmarkGemm(b *testing.B) {
	for _, s := range []shape{{1024, 1024, 1024}, {100, 1000, 784}, {1000, 1000, 32}, {1000, 1000, 128}, {32, 32, 32}} {
		x, y, c := randomMatrix(s.m, s.k), randomMatrix(s.k, s.n), randomMatrix(s.m, s.n)
		for _, mixed := range []bool{false, true} {
			eachThreadCount(b, fmt.Sprintf("%dx%dx%d/mixed=%t", s.m, s.n, s.k, mixed), 2*s.m*s.n*s.k, func(pool *Pool) {
				pool.Products(mixed).Gemm(1, x, y, 0, c)
			})
		}
	}
}

func BenchmarkSyrk(b *testing.B) {
	for _, size := range [][2]int{{128, 128}, {128, 512}, {512, 128}, {1000, 100}, {1000, 1000}, {144, 8192}} {
		n, k := size[0], size[1]
		a, c := randomMatrix(k, n), randomMatrix(n, n)
		eachThreadCount(b, fmt.Sprintf("%dx%d", n, k), n*n*k, func(pool *Pool) { pool.Syrk(1, a.T(), 0, c) })
	}
}

// trainingStep returns the products of one step of a perceptron, and their flops.
func trainingStep(batch int, widths ...int) (step func(pool *Pool), flops int) {
	var x, dx, w, dw []Matrix
	for i, width := range widths {
		x, dx = append(x, randomMatrix(batch, width)), append(dx, randomMatrix(batch, width))
		if i > 0 {
			w, dw = append(w, randomMatrix(width, widths[i-1]+1)), append(dw, randomMatrix(width, widths[i-1]+1))
			flops += 2 * batch * width * widths[i-1] * min(i+1, 3)
		}
	}
	return func(pool *Pool) {
		for i := range w {
			pool.Linear(x[i], w[i], true, true, x[i+1])
		}
		for i := len(w) - 1; i >= 0; i-- {
			pool.Gemm(1, dx[i+1].T(), x[i], 0, dw[i].Block(0, 0, w[i].Rows, widths[i]))
			if i > 0 {
				pool.Gemm(1, dx[i+1], w[i].Block(0, 0, w[i].Rows, widths[i]), 0, dx[i])
			}
		}
	}, flops
}

func BenchmarkTrainingStep(b *testing.B) {
	for _, model := range [][]int{
		{128, 9, 100, 100, 1},
		{100, 784, 1000, 1000, 10},
		{1024, 784, 1000, 500, 250, 30, 250, 500, 1000, 784},
	} {
		step, flops := trainingStep(model[0], model[1:]...)
		eachThreadCount(b, fmt.Sprintf("batch=%d", model[0]), flops, step)
	}
}

func BenchmarkRun(b *testing.B) {
	job := jobFunc(func(_, _ int) { active.floats.peak(200) })
	eachThreadCount(b, "short", 0, func(pool *Pool) { pool.Run(job) })
}

func BenchmarkTranspose(b *testing.B) {
	dst, src := randomMatrix(1000, 1000), randomMatrix(1000, 1000)
	b.SetBytes(int64(len(src.Data)) * floatBytes)
	for b.Loop() {
		Copy(dst, src.T())
	}
}

func BenchmarkElementwise(b *testing.B) {
	const n = 2048
	dst, x := make([]float32, n), randomSlice(newRandom(), n)
	Abs(x, x)
	cases := append(elementwiseCases(),
		unary("Dot", 0, func(_, x []float32) { Dot(x, x) }),
		unary("Sum", 0, func(_, x []float32) { Sum(x) }),
		unary("MaxAbs", 0, func(_, x []float32) { MaxAbs(x) }))
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			defer FlushDenormals()()
			b.SetBytes(n * floatBytes)
			for b.Loop() {
				c.call(dst, x, x, x)
			}
		})
	}
}
