package main

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

// A matrix is one side of a Winograd transform. F(4, 3) evaluates polynomials at 0, ±α, ±β and ∞, in
// that order. Points with αβ = 1 that lie near 1 lose fewer bits than the customary ±1 and ±2.
type matrix [][]float64

const (
	alpha = math.Sqrt2 / 2
	beta  = math.Sqrt2
)

// inputMatrix is Bᵀ. Each row holds the coefficients of the polynomial that vanishes at the other points.
var inputMatrix = matrix{
	{1, 0, -2.5, 0, 1, 0},
	{0, -beta, -2, alpha, 1, 0},
	{0, beta, -2, -alpha, 1, 0},
	{0, -alpha, -0.5, beta, 1, 0},
	{0, alpha, -0.5, -beta, 1, 0},
	{0, 1, 0, -2.5, 0, 1},
}

// filterMatrix is G. Each row is divided by the value of Bᵀ's polynomial at its own point.
var filterMatrix = powers(3, -1.5, 6)

// signalMatrix is A.
var signalMatrix = powers(4, 1, 1)

// powers returns the first n powers of each point, with those of ±α and ±β divided by a number.
func powers(n int, atAlpha, atBeta float64) matrix {
	m := make(matrix, 6)
	divisors := []float64{1, atAlpha, atAlpha, atBeta, atBeta}
	for i, point := range []float64{0, alpha, -alpha, beta, -beta} {
		for power := range n {
			m[i] = append(m[i], math.Pow(point, float64(power))/divisors[i])
		}
	}
	m[5] = make([]float64, n)
	m[5][n-1] = 1
	return m
}

// A multiplier emits products of a matrix with vectors of registers. It uses that the rows for
// ±point are the sum and the difference of the same even and odd parts.
type multiplier struct {
	isa
	matrix    matrix
	constants map[float32]reg.Register // by magnitude
}

// newMultiplier loads the matrix's entries into registers.
func (set isa) newMultiplier(m matrix) multiplier {
	loaded := map[float32]reg.Register{}
	for _, row := range m {
		for _, entry := range row {
			if size := magnitude(entry); size != 0 && size != 1 && loaded[size] == nil {
				loaded[size] = set.Constant(math.Float32bits(size))
			}
		}
	}
	return multiplier{set, m, loaded}
}

func magnitude(entry float64) float32 { return float32(math.Abs(entry)) }

// times emits the matrix times x, and hands over each entry as soon as it is known.
func (m multiplier) times(x []reg.Register, put func(reg.Register)) {
	put(m.dot(m.matrix[0], x))
	for _, row := range []int{1, 3} {
		var parts [2]reg.Register
		for parity := range parts {
			weights := make([]float64, len(x))
			for i := parity; i < len(x); i += 2 {
				weights[i] = m.matrix[row][i]
			}
			parts[parity] = m.dot(weights, x)
		}
		sum, difference := m.sumAndDifference(parts[0], parts[1])
		put(sum)
		put(difference)
	}
	put(m.dot(m.matrix[5], x))
}

// transposeTimes is like times for the matrix's transpose.
func (m multiplier) transposeTimes(x []reg.Register, put func(reg.Register)) {
	alphaSum, alphaDifference := m.sumAndDifference(x[1], x[2])
	betaSum, betaDifference := m.sumAndDifference(x[3], x[4])
	byParity := [2][]reg.Register{{x[0], alphaSum, betaSum, x[5]}, {x[0], alphaDifference, betaDifference, x[5]}}
	for i := range m.matrix[0] {
		put(m.dot([]float64{m.matrix[0][i], m.matrix[1][i], m.matrix[3][i], m.matrix[5][i]}, byParity[i%2]))
	}
}

func (m multiplier) sumAndDifference(a, b reg.Register) (sum, difference reg.Register) {
	sum, difference = m.Vector(), m.Vector()
	asm.VADDPS(b, a, sum)
	asm.VSUBPS(b, a, difference)
	return sum, difference
}

// dot returns Σ weights[i]·x[i] in a new register. Terms of weight 1 go first, and need no multiplication.
func (m multiplier) dot(weights []float64, x []reg.Register) reg.Register {
	var sum reg.Register
	for i, weight := range weights {
		switch {
		case weight != 1:
		case sum == nil:
			sum = m.Clone(x[i])
		default:
			asm.VADDPS(x[i], sum, sum)
		}
	}
	for i, weight := range weights {
		if weight == 0 || weight == 1 {
			continue
		}
		if sum == nil {
			sum = m.Zero()
		}
		if weight > 0 {
			asm.VFMADD231PS(x[i], m.constants[magnitude(weight)], sum)
		} else {
			asm.VFNMADD231PS(x[i], m.constants[magnitude(weight)], sum)
		}
	}
	return sum
}
