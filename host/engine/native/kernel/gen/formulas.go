package main

import "math"

// formula is an elementwise kernel: dst[i] = value, for each i.
type formula struct {
	name, signature string
	value           *expr
}

func formulas() []formula {
	const (
		unary    = "(dst, x []float32)"
		binary   = "(dst, x, y []float32)"
		gradient = "(dst, dy, y []float32)"
	)
	x, y, z, v, dy := element("x"), element("y"), element("z"), element("v"), element("dy")
	a, b := scalar("a"), scalar("b")
	return []formula{
		{"fill", "(dst []float32, a float32)", a},
		{"affine", "(dst []float32, a float32, x []float32, b float32)", a.mulAdd(x, b)},
		{"axpby", "(dst []float32, a float32, x []float32, b float32, y []float32)", a.mulAdd(x, b.mul(y))},
		{"mulAdd", "(dst []float32, a float32, x, y []float32, b float32, z []float32)", a.mul(x).mulAdd(y, b.mul(z))},
		{"mul", binary, x.mul(y)},
		{"div", binary, x.div(y)},
		{"min", binary, where(y.isNumber(), x.atMost(y), y)},
		{"max", binary, where(y.isNumber(), x.atLeast(y), y)},
		{"greater", binary, where(y.less(x), one, zero)},
		{"divSqrt", "(dst, x, v []float32, scale, eps float32)", x.div(scalar("scale").mul(v).sqrt().add(scalar("eps")))},
		{"sqrt", unary, x.sqrt()},
		{"abs", unary, abs(x)},
		{"sign", unary, where(zero.less(abs(x)), withSignOf(x, one), x)},
		{"exp", unary, exp(x)},
		{"log", unary, logarithm(x)},
		{"tanh", unary, tanh(x)},
		{"sigmoid", unary, sigmoid(x)},
		{"softplus", unary, softplus(x)},
		{"gelu", unary, gelu(x)},
		{"geluGrad", "(dst, dy, x []float32)", dy.mul(geluSlope(x))},
		{"relu", unary, x.atLeast(zero)},
		{"pow", "(dst, x []float32, exponent, ofMinusOne float32)", pow(x, scalar("exponent"), scalar("ofMinusOne"))},
		{"reluGrad", gradient, where(y.lessEqual(zero), zero, dy)},
		{"tanhGrad", gradient, dy.mul(one.sub(y)).mul(one.add(y))},
		{"sigmoidGrad", gradient, dy.mul(y).mul(one.sub(y))},
		{"roundFloat16", unary, roundFloat16(x)},
		{"roundBFloat16", unary, roundBFloat16(x)},
	}
}

// The layout of a float32.
const (
	fractionBits = 23
	exponentBias = 127
	signMask     = 1 << 31
	exponentMask = 0xff << fractionBits
)

var (
	zero     = number(0)
	one      = number(1)
	two      = number(2)
	infinity = number(math.Inf(1))

	// rounder is so large that a sum with it has no fraction, and holds the
	// other term, rounded to an integer, in its low bits.
	rounder = number(3 << (fractionBits - 1))
)

// ln 2 in two parts, the first so short that its product with an exponent is exact.
const (
	ln2High = 0x1.62ep-1
	ln2Low  = math.Ln2 - ln2High
)

func abs(x *expr) *expr      { return x.and(bits(signMask - 1)) }
func minusAbs(x *expr) *expr { return x.or(bits(signMask)) }

func withSignOf(x, magnitude *expr) *expr {
	return magnitude.or(x.and(bits(signMask)))
}

// polynomial is the sum of coefficient(i)·xⁱ for i up to degree.
func polynomial(x *expr, degree int, coefficient func(i float64) float64) *expr {
	sum := number(coefficient(float64(degree)))
	for i := degree - 1; i >= 0; i-- {
		sum = sum.mulAdd(x, number(coefficient(float64(i))))
	}
	return sum
}

// splitExp writes x as n·ln 2 + r with |r| ≤ ½·ln 2. n is an integer lane.
func splitExp(x *expr) (n, r *expr) {
	shifted := x.mulAdd(number(math.Log2E), rounder)
	whole := shifted.sub(rounder)
	r = whole.mulAdd(number(-ln2Low), whole.mulAdd(number(-ln2High), x))
	return shifted.subInt(rounder), r
}

// expSlope is (eʳ − 1) / r for |r| ≤ ½·ln 2, by Taylor's series.
func expSlope(r *expr) *expr {
	return polynomial(r, 6, func(i float64) float64 { return 1 / math.Gamma(i+2) })
}

func powerOfTwo(n *expr) *expr {
	return n.addInt(bits(exponentBias)).shiftLeft(fractionBits)
}

// joinExp is 2ⁿ·eʳ. It scales in two halves, so that the result overflows and
// underflows where it should.
func joinExp(n, r *expr) *expr {
	half := n.shiftRight(1)
	return expSlope(r).mulAdd(r, one).mul(powerOfTwo(half)).mul(powerOfTwo(n.subInt(half)))
}

// Beyond these arguments, eˣ is 0 or infinite in float32.
var expFloor, expCeiling = number(-105), number(89)

func exp(x *expr) *expr {
	return joinExp(splitExp(x.atLeast(expFloor).atMost(expCeiling)))
}

// decay is e to the power −|x|.
func decay(x *expr) *expr {
	return joinExp(splitExp(minusAbs(x).atLeast(expFloor)))
}

// tanh is t / (t + 2) with t = e²ˣ − 1, which is found without cancellation.
func tanh(x *expr) *expr {
	const saturated = 10
	n, r := splitExp(abs(x).atMost(number(saturated)).mul(two))
	scale := powerOfTwo(n)
	t := expSlope(r).mul(r).mulAdd(scale, scale.sub(one))
	return withSignOf(x, t.div(t.add(two)))
}

func sigmoid(x *expr) *expr {
	e := decay(x)
	return where(x.less(zero), e, one).div(one.add(e))
}

// splitExp2 writes 2ᵗ, for t from −127 to 128, as fraction·scale. It takes half the work of exp,
// and gives up the ends of the range: scale is 0 below −126.5, and infinite above 127.5.
func splitExp2(t *expr) (fraction, scale *expr) {
	biasedRounder := number(3<<(fractionBits-1) + exponentBias)
	shifted := t.add(biasedRounder)
	r := t.sub(shifted.sub(biasedRounder))
	taylor := func(i float64) float64 { return math.Pow(math.Ln2, i) / math.Gamma(i+1) }
	return polynomial(r, 6, taylor), shifted.shiftLeft(fractionBits)
}

var exp2Floor, exp2Ceiling = number(-exponentBias), number(exponentBias + 1)

// GELU's tanh form is x·σ(u), with u = geluLinear·x + geluCubic·x³.
const (
	geluLinear = 2 * math.Sqrt2 / math.SqrtPi
	geluCubic  = 0.044715 * geluLinear
)

// logistic gives σ(u) and 1 − σ(u), where 2ᵗ is the odds e⁻ᵘ. It finds 1 − σ without cancellation,
// as σ·e⁻ᵘ. That is NaN where the odds are infinite, and 1 is then right.
func logistic(t *expr) (sigma, complement *expr) {
	fraction, scale := splitExp2(t.atLeast(exp2Floor).atMost(exp2Ceiling))
	odds := fraction.mul(scale)
	sigma = one.div(odds.add(one))
	return sigma, where(odds.less(infinity), odds.mul(sigma), one)
}

// siluWithSlope gives x·σ(x) and σ + x·σ·(1 − σ).
func siluWithSlope(x *expr) (value, slope *expr) {
	sigma, complement := logistic(x.mul(number(-math.Log2E)))
	value = x.mul(sigma)
	return value, value.mulAdd(complement, sigma)
}

func gelu(x *expr) *expr {
	value, _ := geluWithSlope(x)
	return value
}

func geluSlope(x *expr) *expr {
	_, slope := geluWithSlope(x)
	return slope
}

// geluWithSlope gives x·σ and σ + x·σ·(1 − σ)·u′.
func geluWithSlope(x *expr) (value, slope *expr) {
	square := x.mul(x)
	sigma, complement := logistic(square.mulAdd(number(-geluCubic*math.Log2E), number(-geluLinear*math.Log2E)).mul(x))
	value = x.mul(sigma)
	steepness := square.atMost(number(geluFlat*geluFlat)).mulAdd(number(3*geluCubic), number(geluLinear))
	return value, value.mul(complement).mulAdd(steepness, sigma)
}

// geluFlat is a size beyond which σ is 0 or 1. Stopping u′ there keeps it finite.
const geluFlat = 11

// log1p is log(1 + f) = 2·atanh(s) with s = f / (2 + f), by that many terms of
// the series after the first. As 2s = f − s·f, the leading term is exact.
func log1p(f *expr, terms int) *expr {
	s := f.div(f.add(two))
	square := s.mul(s)
	rest := polynomial(square, terms-1, func(i float64) float64 { return 2 / (2*i + 3) })
	return s.mulAdd(rest.mul(square).sub(f), f)
}

func softplus(x *expr) *expr {
	return log1p(decay(x), 7).add(x.atLeast(zero))
}

// splitLog writes a positive, finite x as 2ᵉ·m with √½ ≤ m < √2, and returns e and log m.
func splitLog(x *expr) (e, logM *expr) {
	const lift = 24 // makes any denormal number normal
	smallest := number(0x1p-126)
	normal := where(x.less(smallest), x.mul(number(1<<lift)), x)
	exponent := normal.subInt(number(math.Sqrt2 / 2)).shiftRight(fractionBits)
	m := normal.subInt(exponent.shiftLeft(fractionBits))
	return exponent.intToFloat().sub(where(x.less(smallest), number(lift), zero)), log1p(m.sub(one), 4)
}

func logarithm(x *expr) *expr {
	e, logM := splitLog(x)
	result := e.mulAdd(number(ln2High), e.mulAdd(number(ln2Low), logM))
	result = where(x.less(infinity), result, x)
	result = where(x.less(zero), number(math.NaN()), result)
	return where(x.equal(zero), number(math.Inf(-1)), result)
}

// pow is xʸ for a y that is neither zero nor large. ofMinusOne is (−1)ʸ: 1, −1 or NaN.
func pow(x, y, ofMinusOne *expr) *expr {
	const beyondRange = 200
	size := abs(x)
	e, logM := splitLog(size)

	// |x|ʸ = 2ⁿ·eʳ. Taking n from y·e before rounding keeps r accurate for any e.
	whole := logM.mulAdd(number(math.Log2E), e).mulAdd(y, rounder).sub(rounder)
	r := e.mulAdd(y, zero.sub(whole)).mulAdd(number(math.Ln2), logM.mul(y))
	n := whole.atLeast(number(-beyondRange)).atMost(number(beyondRange)).add(rounder).subInt(rounder)
	result := joinExp(n, r).mul(where(x.less(zero), abs(ofMinusOne), one))

	extreme := where(y.less(zero), one.div(size), size)
	result = where(size.less(infinity), where(size.equal(zero), extreme, result), extreme)
	return where(ofMinusOne.less(zero), withSignOf(x, result), result)
}

// roundFloat16 adds and takes away a power of two whose last place is that of the result.
func roundFloat16(x *expr) *expr {
	const (
		smallestNormal = 0x1p-14
		droppedBits    = 13
		overflow       = 65520
	)
	size := abs(x)
	offset := x.and(bits(exponentMask)).atLeast(number(smallestNormal)).mul(number(1 << droppedBits))
	return withSignOf(x, where(number(overflow).lessEqual(size), infinity, size.add(offset).sub(offset)))
}

func roundBFloat16(x *expr) *expr {
	lastKept := x.shiftRight(16).and(bits(1))
	rounded := x.addInt(lastKept).addInt(bits(0x7fff)).and(bits(0xffff0000))
	return where(x.isNumber(), rounded, x)
}
