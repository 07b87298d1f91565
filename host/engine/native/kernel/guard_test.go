//go:build linux || darwin

package kernel

import (
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded returns memory that is followed by a page that cannot be read.
func guarded(t *testing.T) []float32 {
	size := 16 * os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, size+os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[size:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&memory[0])), size/floatBytes)
}

// Sentinels cannot show a read whose value is thrown away, but the end of a
// mapping, such as that of shared memory, turns it into a crash.
func TestNoKernelReadsPastItsOperands(t *testing.T) {
	regions := [][]float32{guarded(t), guarded(t), guarded(t)}
	atEnd := func(region, rows, cols int) Matrix {
		return Dense(regions[region][len(regions[region])-rows*cols:], rows, cols)
	}
	eachISA(t, func(t *testing.T) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		pool, cases := newPool(t, 1), elementwiseCases()
		for n := 1; n <= 70; n++ {
			x, y := atEnd(0, 1, n).Data, atEnd(1, 1, n).Data
			fault := recovered(func() {
				for _, c := range cases {
					c.call(y, x, x, x)
				}
				Fill(y, float32(Dot(x, y)+Sum(x)+MaxAbs(x)))
				Gelu(y, x)
				GeluGrad(y, x, x)
				GeluAndGrad(y, y, x)
				pairs := atEnd(2, 1, 2*n).Data
				SwiGLU(y, pairs)
				SwiGLUAndGrad(y, pairs, pairs)
				SwiGLUAndTangent(y, x, pairs, pairs)
				norm := LayerNorm{X: x, Weight: x, Bias: x, Mean: atEnd(2, 1, 1).Data, Deviation: atEnd(2, 1, 1).Data}
				pool.Normalize(norm, y)
				pool.NormalizeBackward(norm, x, y, y, y, true)
				pool.NormalizeTangent(norm, y, x, x, x)
				for _, m := range []int{1, 7} {
					attention, out, dQKV := attentionOf(1, m, 1, n, atEnd(0, m, 3*n).Data), atEnd(1, m, n).Data, atEnd(2, m, 3*n).Data
					pool.Attend(attention, out)
					pool.AttendBackward(attention, out, dQKV)
					pool.AttendTangent(attention, out, dQKV)
					for _, k := range []int{1, 5, 27} {
						a, c := atEnd(0, m, k), atEnd(2, m, n)
						pool.Gemm(1, a, atEnd(1, k, n), 1, c)
						pool.Gemm(1, atEnd(0, k, m).T(), atEnd(1, n, k).T(), 1, c)
						pool.Linear(a, atEnd(1, n, k+1), true, true, c)
						Copy(atEnd(0, k, n), atEnd(1, n, k).T())
						ColumnSums(y, atEnd(0, k, n))
					}
				}
			})
			if fault != nil {
				t.Fatalf("at width %d: %v", n, fault)
			}
		}
	})
}
