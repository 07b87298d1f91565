package kernel

import (
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

func TestPairsEqualTheirLoop(t *testing.T) {
	if FormatFor(true) != Paired {
		t.Skip("this CPU pairs no factors")
	}
	random, encoder := newRandom(), Encoder{}
	for _, rows := range []int{1, 2, 15, 16, 17, 2*stagedWords + 3} {
		for _, cols := range []int{1, 2, 3, 16, 17, 31, 32, 33, 64, 2*stagedWords + 5} {
			for order := range 9 {
				src, dst := newFenced(random, rows, cols, layout(order%3)), newFenced(random, rows, Paired.Words(cols), layout(order/3))
				for _, special := range []float32{nan, -inf, 1 + 0x1p-8, 1 + 0x3p-8, 0x1.ffp127} { // the last three are ties
					src.Set(random.IntN(rows), random.IntN(cols), special)
				}
				want := dst.clone()
				pairGo(want.Matrix, src.Matrix)
				encoder.Encode(Paired, dst.Matrix, src.Matrix)
				if !sameBits(dst.memory, want.memory) {
					t.Fatalf("%d×%d, from layout %d to %d", rows, cols, order%3, order/3)
				}
			}
		}
	}
}

// The instruction adds a word's second product and then its first, and rounds each sum to nearest even.
func TestAPairedTileEqualsItsLoop(t *testing.T) {
	if FormatFor(true) != Paired {
		t.Skip("this CPU pairs no factors")
	}
	const depth = maxDepth
	a, c := randomMatrix(tileRows, depth), randomMatrix(tileRows, tileRows)
	newPool(t, 1).Products(true).Gemm(1, a, a.T(), 0, c)
	Round(model.BFloat16, a.Data)
	for i := range c.Rows {
		for j := range c.Cols {
			var sum float32
			for l := range depth {
				sum += a.At(i, l^1) * a.At(j, l^1) // the product is exact
			}
			if c.At(i, j) != sum {
				t.Errorf("element (%d, %d) is %v, want %v", i, j, c.At(i, j), sum)
			}
		}
	}
}
