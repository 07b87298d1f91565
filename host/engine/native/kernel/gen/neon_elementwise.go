package main

import (
	"fmt"
	"log"
	"slices"
)

// simpleNEON has the operations that are one instruction, with arguments in the same order.
var simpleNEON = map[operation]instruction{
	opAdd: fadd, opSub: fsub, opMul: fmul, opDiv: fdiv, opSqrt: fsqrt,
	opAtLeast: fmax, opAtMost: fmin, opEqual: fcmeq,
	opAnd: and, opOr: orr, opAddInt: addInt, opSubInt: subInt, opIntToFloat: scvtf,
}

// registerFile says which node each vector register holds.
type registerFile [32]*expr

func (r *registerFile) assign(node *expr) int {
	free := slices.Index(r[:], nil)
	if free < 0 {
		log.Fatal("a formula needs more registers than NEON has")
	}
	r[free] = node
	return free
}

func (r *registerFile) find(node *expr) int { return slices.Index(r[:], node) }

// release frees the registers that no later node reads. Scalars and constants
// are loaded once, and stay.
func (r *registerFile) release(later []*expr) {
	for i, held := range r {
		reads := func(node *expr) bool { return slices.Contains(node.args, held) }
		if held != nil && held.op != opScalar && held.op != opConstant && !slices.ContainsFunc(later, reads) {
			r[i] = nil
		}
	}
}

// maxHeldConstants leaves enough registers for the longest formula's values.
const maxHeldConstants = 18

func (n *neon) elementwise(f formula) {
	const dst, count = "R0", "R1"
	n.begin(n.kernel(f.name, f.signature), f.signature)
	n.loadBase("dst", dst)
	n.loadLen("dst", count)
	pointers := map[*expr]string{}
	for i, node := range f.value.arguments(opElement) {
		pointers[node] = fmt.Sprint("R", 2+i)
		n.loadBase(node.name, pointers[node])
	}
	var invariant registerFile
	for _, node := range f.value.arguments(opScalar) {
		n.broadcast(frame(n.param(node.name)), invariant.assign(node))
	}
	order := f.value.schedule()
	for _, node := range order {
		if invariant[maxHeldConstants] == nil {
			n.loadConstants(node, &invariant)
		}
	}

	ways := 1
	if len(order) <= 8 {
		ways = 4
	}
	n.sweep(count, ways, func(p piece, _ int) {
		registers := invariant
		for i, node := range order {
			registers.release(order[i:])
			switch node.op {
			case opScalar:
			case opElement:
				p.next(pointers[node], registers.assign(node))
			default:
				n.compute(node, registers.assign(node), registers)
			}
		}
		p.put(registers.find(f.value), dst)
	})
	n.emit("RET")
}

func (n *neon) loadConstants(node *expr, registers *registerFile) {
	for _, arg := range node.args {
		if arg.op == opConstant && registers.find(arg) < 0 {
			n.constant(arg.bits, registers.assign(arg))
		}
	}
}

// compute takes a copy of the registers, so the constants that it loads last only for this node.
func (n *neon) compute(node *expr, result int, registers registerFile) {
	n.loadConstants(node, &registers)
	var args []int
	for _, arg := range node.args {
		args = append(args, registers.find(arg))
	}
	switch node.op {
	case opShiftLeft:
		n.op(shl(node.bits), result, args[0])
	case opShiftRight:
		n.op(sshr(node.bits), result, args[0])
	case opLess:
		n.op(fcmgt, result, args[1], args[0])
	case opLessEqual:
		n.op(fcmge, result, args[1], args[0])
	case opMulAdd:
		n.move(result, args[2])
		n.op(fmla, result, args[0], args[1])
	case opWhere:
		n.move(result, args[2])
		n.op(bsl, result, args[0], args[1])
	default:
		n.op(simpleNEON[node.op], append([]int{result}, args...)...)
	}
}
