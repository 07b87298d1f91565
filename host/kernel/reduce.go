package kernel

import "math"

// Dot returns the sum of x[i]·y[i] over len(x) elements.
func Dot(x, y []float32) float64 {
	var sum float64
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return sum
}

// Sum returns the sum of x.
func Sum(x []float32) float64 {
	var sum float64
	for _, v := range x {
		sum += float64(v)
	}
	return sum
}

// MaxAbs returns the largest magnitude in x: NaN if x holds one, 0 if x is empty.
func MaxAbs(x []float32) float64 {
	var largest float64
	for _, v := range x {
		largest = max(largest, math.Abs(float64(v)))
	}
	return largest
}
