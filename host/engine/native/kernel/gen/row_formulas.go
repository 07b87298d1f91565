package main

import (
	"math"
	"slices"
)

// rowFormula is a kernel that goes once over each row of some matrices, all of one rowShape.
type rowFormula struct {
	name, slices string
	stores       []store
	totals       []total
}

// store writes a value to an element, or to its column's entry.
type store struct{ to, value *expr }

// total combines a value over each row, by opAdd or opAtLeast, into that row's entry.
type total struct {
	to      *expr
	combine operation
	value   *expr
}

func rowFormulas() []rowFormula {
	x, y, p, d, dx, dy := element("x"), element("y"), element("p"), element("d"), element("dx"), element("dy")
	largest, sums, dots := perRow("largest"), perRow("sums"), perRow("dots")
	mean, deviation := perRow("mean"), perRow("deviation")
	weight, bias, dWeight, dBias := perColumn("weight"), perColumn("bias"), perColumn("dWeight"), perColumn("dBias")

	fraction, scale := splitExp2(x.sub(largest).mul(number(math.Log2E)).atLeast(exp2Floor))
	exponential := fraction.mul(scale)

	centered, inverse := x.sub(mean), one.div(deviation)
	normal, weighted := centered.mul(inverse), dy.mul(weight)
	projected := weighted.sub(normal.mulAdd(dots, sums))

	activated, slope := geluWithSlope(x)

	gate, dGate, cos, sin := element("gate"), element("dGate"), element("cos"), element("sin")
	silu, siluSlope := siluWithSlope(gate)
	gated, gateSlope := silu.mul(x), siluSlope.mul(x)

	const gradientSlices = "dx, dy, x, mean, deviation, weight, sums, dots"
	return []rowFormula{
		{"rowMax", "largest, x", nil, []total{{largest, opAtLeast, x}}},
		{"rowSum", "sums, x", nil, []total{{sums, opAdd, x}}},
		{"rowDot", "dots, p, d", nil, []total{{dots, opAdd, p.mul(d)}}},
		{"rowSquares", "sums, x, mean", nil, []total{{sums, opAdd, centered.mul(centered)}}},
		{"rowExp", "sums, x, largest", []store{{x, exponential}}, []total{{sums, opAdd, exponential}}},
		{"rowDivide", "x, sums", []store{{x, x.mul(one.div(sums))}}, nil},
		{"softmaxGrad", "d, p, dots", []store{{d, p.mul(d.sub(dots))}}, nil},
		{"normalize", "y, x, mean, deviation, weight, bias", []store{{y, normal.mulAdd(weight, bias)}}, nil},
		{
			"normSums", "sums, dots, dWeight, dBias, dy, x, mean, deviation, weight",
			[]store{{dWeight, dy.mulAdd(normal, dWeight)}, {dBias, dBias.add(dy)}},
			[]total{{sums, opAdd, weighted}, {dots, opAdd, weighted.mul(normal)}},
		},
		{"normGrad", gradientSlices, []store{{dx, projected.mul(inverse)}}, nil},
		{"normGradAdding", gradientSlices, []store{{dx, projected.mulAdd(inverse, dx)}}, nil},
		{
			"normTangent", "dy, x, mean, deviation, weight, dWeight, dBias",
			[]store{{dy, dy.mulAdd(weight, normal.mulAdd(dWeight, dBias))}}, nil,
		},
		{"geluAndGrad", "y, d, x", []store{{y, activated}, {d, d.mul(slope)}}, nil},
		{"swiglu", "y, gate, x", []store{{y, gated}}, nil},
		{"swigluAndGrad", "y, dGate, dx, gate, x", []store{{dGate, gateSlope.mul(y)}, {dx, silu.mul(y)}, {y, gated}}, nil},
		{"swigluAndTangent", "y, dy, dGate, dx, gate, x", []store{{dy, gateSlope.mulAdd(dGate, silu.mul(dx))}, {y, gated}}, nil},
		{"rotate", "x, y, cos, sin", []store{{x, x.mul(cos).sub(y.mul(sin))}, {y, x.mulAdd(sin, y.mul(cos))}}, nil},
		{"rmsGrad", "d, y, dots, deviation", []store{{d, d.sub(y.mul(dots)).mul(inverse)}}, nil},
	}
}

func (f rowFormula) signature() string { return "(s rowShape, " + f.slices + " []float32)" }

// results is the list of all that the formula computes for an element.
func (f rowFormula) results() *expr {
	list := apply(opList)
	for _, s := range f.stores {
		list.args = append(list.args, s.value)
	}
	for _, t := range f.totals {
		list.args = append(list.args, t.value)
	}
	return list
}

// schedule orders the nodes: those to compute once for a row, and those for each element.
func (f rowFormula) schedule() (ofRow, ofElement []*expr) {
	order := f.results().schedule()
	for _, node := range order[:len(order)-1] {
		if slices.ContainsFunc(node.schedule(), (*expr).alongRow) {
			ofElement = append(ofElement, node)
		} else {
			ofRow = append(ofRow, node)
		}
	}
	return ofRow, ofElement
}

// alongRow reports whether x is an argument that is read along a row.
func (x *expr) alongRow() bool { return x.op == opElement || x.op == opPerColumn }

// swept lists the arguments that are read or written along a row.
func (f rowFormula) swept() []*expr {
	all := f.results()
	for _, s := range f.stores {
		all.args = append(all.args, s.to)
	}
	return slices.DeleteFunc(all.schedule(), func(node *expr) bool { return !node.alongRow() })
}

// neutral is the value that leaves the total as it is.
func (t total) neutral() *expr {
	if t.combine == opAtLeast {
		return number(math.Inf(-1))
	}
	return zero
}
