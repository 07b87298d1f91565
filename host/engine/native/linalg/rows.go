package linalg

// The routines in this file are the matrix-vector products that blocking
// cannot turn into Gemm. Row k of their matrix starts at rows[k*stride], and is
// as long as their vectors. Each has an equal in assembly.

// lanes divides the length of every vector that these routines get. Workspace
// matrices are padded to suit, so the assembly has no remainders to handle.
const lanes = 16

// dotGroup divides the number of rows that dotRows gets.
const dotGroup = 4

// padded rounds n up to a multiple of lanes.
func padded(n int) int {
	return pieces(n, lanes) * lanes
}

// aligned rounds i down to a multiple of lanes.
func aligned(i int) int {
	return i / lanes * lanes
}

// subtractRowsGo sets y to scale·(y − Σ weights[k]·row k).
func subtractRowsGo(y, rows []float32, stride int, weights []float32, scale float32) {
	for k, weight := range weights {
		for i, a := range rows[k*stride:][:len(y)] {
			y[i] -= weight * a
		}
	}
	for i := range y {
		y[i] *= scale
	}
}

// dotRowsGo sets dots[k] to row k · x.
func dotRowsGo(dots, rows []float32, stride int, x []float32) {
	for k := range dots {
		dots[k] = dot(rows[k*stride:], x)
	}
}

// symmetricStripGo adds to y the part of A·x that is due to the first lanes
// rows of a symmetric A, and to their mirror image below the diagonal block.
func symmetricStripGo(y, rows []float32, stride int, x []float32) {
	for k := range lanes {
		a := rows[k*stride:][:len(y)]
		y[k] += dot(a, x)
		weight := x[k]
		for i := lanes; i < len(y); i++ {
			y[i] += weight * a[i]
		}
	}
}

// dot keeps four partial sums, for speed and for accuracy.
func dot(a, x []float32) float32 {
	var s0, s1, s2, s3 float32
	for i := 0; i < len(x); i += 4 {
		a, x := a[i:i+4], x[i:i+4]
		s0 += a[0] * x[0]
		s1 += a[1] * x[1]
		s2 += a[2] * x[2]
		s3 += a[3] * x[3]
	}
	return (s0 + s1) + (s2 + s3)
}
