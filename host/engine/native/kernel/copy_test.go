package kernel

import "testing"

func TestCopy(t *testing.T) {
	sizes := []int{0, 1, 3, 4, 7, 8, 16, 19, 67}
	layouts := []layout{byRows, byColumns, scattered}
	eachISA(t, func(t *testing.T) {
		random := newRandom()
		for _, rows := range sizes {
			for _, cols := range sizes {
				for _, from := range layouts {
					for _, to := range layouts {
						checkCopy(t, newFenced(random, rows, cols, to), newFenced(random, rows, cols, from).Matrix)
					}
				}
			}
		}
	})
}

func TestCopyRepeatsARowOrColumnOfStrideZero(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random := newRandom()
		repeated := Matrix{Data: randomSlice(random, 21), Rows: 21, Cols: 21, ColStride: 1}
		checkCopy(t, newFenced(random, 21, 21, byRows), repeated)
		checkCopy(t, newFenced(random, 21, 21, byRows), repeated.T())
	})
}

func checkCopy(t *testing.T, dst fenced, src Matrix) {
	t.Helper()
	Copy(dst.Matrix, src)
	dst.checkFence(t)
	for i := range src.Rows {
		for j := range src.Cols {
			if dst.At(i, j) != src.At(i, j) {
				t.Fatalf("%d×%d from strides %d,%d to %d,%d: element (%d, %d) is %v, want %v", src.Rows, src.Cols,
					src.RowStride, src.ColStride, dst.RowStride, dst.ColStride, i, j, dst.At(i, j), src.At(i, j))
			}
		}
	}
}
