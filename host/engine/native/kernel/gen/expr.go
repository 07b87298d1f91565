package main

import (
	"math"
	"slices"
)

// operation is something that every instruction set can do to each lane.
type operation int

const (
	opElement   operation = iota // of a slice argument
	opScalar                     // a float32 argument
	opPerRow                     // of a slice with a value for each row; only in a rowFormula
	opPerColumn                  // likewise
	opConstant

	opAdd
	opSub
	opMul
	opDiv
	opSqrt
	opMulAdd
	opAtLeast
	opAtMost

	// These treat a lane as 32 bits, or as an integer.
	opAnd
	opOr
	opAddInt
	opSubInt
	opShiftLeft
	opShiftRight
	opIntToFloat

	// A comparison is only ever the condition of opWhere. It is false for NaN.
	opLess
	opLessEqual
	opEqual
	opWhere

	// opList only holds the results of a formula that has several.
	opList
)

// expr is a node in the graph of a formula.
type expr struct {
	op   operation
	args []*expr
	name string // of an argument
	bits uint32 // of a constant, or the length of a shift
}

func apply(op operation, args ...*expr) *expr { return &expr{op: op, args: args} }

func element(name string) *expr   { return &expr{op: opElement, name: name} }
func scalar(name string) *expr    { return &expr{op: opScalar, name: name} }
func perRow(name string) *expr    { return &expr{op: opPerRow, name: name} }
func perColumn(name string) *expr { return &expr{op: opPerColumn, name: name} }
func bits(value uint32) *expr     { return &expr{op: opConstant, bits: value} }
func number(value float64) *expr {
	return bits(math.Float32bits(float32(value)))
}

func (x *expr) add(y *expr) *expr { return apply(opAdd, x, y) }
func (x *expr) sub(y *expr) *expr { return apply(opSub, x, y) }
func (x *expr) mul(y *expr) *expr { return apply(opMul, x, y) }
func (x *expr) div(y *expr) *expr { return apply(opDiv, x, y) }
func (x *expr) sqrt() *expr       { return apply(opSqrt, x) }

// mulAdd is x·y + z, rounded once.
func (x *expr) mulAdd(y, z *expr) *expr { return apply(opMulAdd, x, y, z) }

// atLeast and atMost keep a NaN in x. For a NaN bound their result is unspecified.
func (x *expr) atLeast(bound *expr) *expr { return apply(opAtLeast, bound, x) }
func (x *expr) atMost(bound *expr) *expr  { return apply(opAtMost, bound, x) }

func (x *expr) and(y *expr) *expr    { return apply(opAnd, x, y) }
func (x *expr) or(y *expr) *expr     { return apply(opOr, x, y) }
func (x *expr) addInt(y *expr) *expr { return apply(opAddInt, x, y) }
func (x *expr) subInt(y *expr) *expr { return apply(opSubInt, x, y) }
func (x *expr) intToFloat() *expr    { return apply(opIntToFloat, x) }

func (x *expr) shiftLeft(count uint32) *expr {
	return &expr{op: opShiftLeft, args: []*expr{x}, bits: count}
}

// shiftRight keeps the sign.
func (x *expr) shiftRight(count uint32) *expr {
	return &expr{op: opShiftRight, args: []*expr{x}, bits: count}
}

func (x *expr) less(y *expr) *expr      { return apply(opLess, x, y) }
func (x *expr) lessEqual(y *expr) *expr { return apply(opLessEqual, x, y) }
func (x *expr) equal(y *expr) *expr     { return apply(opEqual, x, y) }
func (x *expr) isNumber() *expr         { return x.equal(x) }

// where has its condition as the last argument, so that it is held only briefly.
func where(condition, then, otherwise *expr) *expr {
	return apply(opWhere, then, otherwise, condition)
}

// schedule lists the nodes of x in an order in which they can be computed.
// Constants are left out: each is loaded where it is used, to spare registers.
func (x *expr) schedule() []*expr {
	var order []*expr
	seen := map[*expr]bool{}
	var visit func(node *expr)
	visit = func(node *expr) {
		if seen[node] || node.op == opConstant {
			return
		}
		seen[node] = true
		for _, arg := range node.args {
			visit(arg)
		}
		order = append(order, node)
	}
	visit(x)
	return order
}

// arguments lists the nodes of x that are opElement, or opScalar.
func (x *expr) arguments(op operation) []*expr {
	return slices.DeleteFunc(x.schedule(), func(node *expr) bool { return node.op != op })
}
