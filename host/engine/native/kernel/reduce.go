package kernel

import "math"

// The reductions run on one thread. They multiply and add in float64, so they
// neither overflow nor lose accuracy over millions of elements.

// Dot returns the sum of x[i]·y[i] over len(x) elements.
func Dot(x, y []float32) float64 {
	return active.dot(x, y[:len(x)])
}

// Sum returns the sum of x.
func Sum(x []float32) float64 {
	return active.sum(x)
}

// MaxAbs returns the largest magnitude in x: NaN if x holds one, 0 if x is empty.
func MaxAbs(x []float32) float64 {
	return float64(math.Float32frombits(active.maxBits(x)))
}

// ColumnSums stores the sum of each column of m in dst.
func ColumnSums(dst []float32, m Matrix) {
	m.check()
	dst = dst[:m.Cols]
	switch {
	case m.empty():
		clear(dst)
	case m.colMajor() && m.Rows > 1:
		for j := range dst {
			dst[j] = float32(Sum(m.from(0, j)[:m.Rows]))
		}
	case m.rowMajor():
		active.columnSums(dst, m.Data, m.Rows, m.RowStride)
	default:
		for j := range dst {
			columnSumsGo(dst[j:j+1], m.from(0, j), m.Rows, m.RowStride)
		}
	}
}

func dotGo(x, y []float32) float64 {
	var sum float64
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return sum
}

func sumGo(x []float32) float64 {
	var sum float64
	for _, v := range x {
		sum += float64(v)
	}
	return sum
}

// maxBitsGo compares magnitudes by their bits, an order in which NaN is the largest.
func maxBitsGo(x []float32) uint32 {
	const signBit = 1 << 31
	var largest uint32
	for _, v := range x {
		largest = max(largest, math.Float32bits(v)&^signBit)
	}
	return largest
}

func columnSumsGo(dst, src []float32, rows, stride int) {
	for j := range dst {
		var sum float64
		for i := range rows {
			sum += float64(src[i*stride+j])
		}
		dst[j] = float32(sum)
	}
}
