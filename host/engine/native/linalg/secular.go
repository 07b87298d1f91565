package linalg

import "math"

// A secular equation gives the eigenvalues λ of D + ρ·z·zᵀ:
//
//	f(λ) = 1 + Σ wᵢ/(dᵢ − λ) = 0,  wᵢ = ρ·zᵢ²
//
// The poles dᵢ ascend strictly and the weights are positive, so f rises through
// one root after each pole.
type secular struct {
	poles, weights []float64
}

// A root is λ = origin + offset, where origin is the nearest pole. In that form
// every dᵢ − λ keeps its digits. With the offset good to more digits than
// float32 has, the eigenvectors zᵢ/(dᵢ − λ) are orthogonal in float32 as they
// stand, and z need not be recomputed from the roots.
type root struct {
	origin, offset float64
	slope          float64 // f′(λ)
}

const (
	offsetTolerance = 0x1p-28 // relative
	sumRounding     = 0x1p-50 // relative error of a sum in float64

	// Interpolation takes a handful of steps. Should it stall, bisection takes
	// over, with enough steps to settle any offset that deflation lets through.
	maxInterpolations = 40
	maxBisections     = 200
)

// secularSums holds the sums over the poles on each side of a point, and their
// derivatives.
type secularSums struct {
	left, leftSlope, right, rightSlope float64
}

func (s secularSums) value() float64 { return 1 + s.left + s.right }
func (s secularSums) slope() float64 { return s.leftSlope + s.rightSlope }

// evaluate returns the sums at origin + offset, which lies after pole j.
func (e secular) evaluate(j int, origin, offset float64) (s secularSums) {
	s.left, s.leftSlope = inner.poleSums(e.poles[:j+1], e.weights[:j+1], origin, offset)
	s.right, s.rightSlope = inner.poleSums(e.poles[j+1:], e.weights[j+1:], origin, offset)
	return s
}

// solve returns the root after pole j.
func (e secular) solve(j int) root {
	origin := e.poles[j]
	var gap float64 // from the origin to the pole on the root's other side, if any
	var offset float64
	if j+1 < len(e.poles) {
		gap = e.poles[j+1] - origin
		offset = gap / 2
	} else {
		for _, w := range e.weights {
			offset += w
		}
	}
	sums := e.evaluate(j, origin, offset)
	if gap > 0 && sums.value() < 0 {
		origin, gap, offset = e.poles[j+1], -gap, -offset
	}

	low, high := min(0, offset), max(0, offset)
	for step := range maxInterpolations + maxBisections {
		f := sums.value()
		noise := sumRounding * (1 - sums.left + sums.right)
		if math.Abs(f) <= noise+offsetTolerance*math.Abs(offset)*sums.slope() {
			break
		}
		if f < 0 {
			low = offset
		} else {
			high = offset
		}
		offset = sums.interpolate(offset, gap)
		if inside := low < offset && offset < high; !inside || step >= maxInterpolations {
			offset = (low + high) / 2
		}
		sums = e.evaluate(j, origin, offset)
	}
	return root{origin: origin, offset: offset, slope: sums.slope()}
}

// interpolate returns the root of c − p/t + q/(gap − t), which matches the value
// and slope of each side's sum at t = offset. This is Li's "middle way".
func (s secularSums) interpolate(offset, gap float64) float64 {
	nearSlope, farSlope := s.leftSlope, s.rightSlope
	if gap < 0 {
		nearSlope, farSlope = farSlope, nearSlope
	}
	far := gap - offset
	p, q := offset*offset*nearSlope, far*far*farSlope
	c := s.value() + offset*nearSlope - far*farSlope
	if gap == 0 {
		return p / c
	}
	// Of the two forms of the quadratic's root, take the one that doesn't cancel.
	b := c*gap + p + q
	radical := math.Sqrt(math.Abs(b*b - 4*c*gap*p))
	if b > 0 {
		return 2 * p * gap / (b + radical)
	}
	return (b - radical) / (2 * c)
}

// poleSumsGo returns Σ weights[i]/δᵢ and Σ weights[i]/δᵢ², where
// δᵢ = (poles[i] − origin) − offset.
func poleSumsGo(poles, weights []float64, origin, offset float64) (value, slope float64) {
	for i, pole := range poles {
		reciprocal := 1 / ((pole - origin) - offset)
		term := weights[i] * reciprocal
		value += term
		slope += term * reciprocal
	}
	return value, slope
}

// poleQuotientsGo sets dst[i] to scale·numerators[i]/δᵢ, with δ as in poleSumsGo.
func poleQuotientsGo(dst []float32, poles, numerators []float64, origin, offset, scale float64) {
	for i := range dst {
		dst[i] = float32(scale * numerators[i] / ((poles[i] - origin) - offset))
	}
}
