package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // Instructions read as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // So do their operands.
	"github.com/mmcloughlin/avo/reg"
)

// binaryX86 has the instructions that take two vectors. The bounds come first
// in opAtLeast and opAtMost because x86 passes on a NaN in the second operand.
var binaryX86 = map[operation]func(...Op){
	opAdd: VADDPS, opSub: VSUBPS, opMul: VMULPS, opDiv: VDIVPS,
	opAtLeast: VMAXPS, opAtMost: VMINPS,
	opAnd: VANDPS, opOr: VORPS, opAddInt: VPADDD, opSubInt: VPSUBD,
}

// predicates are the ordered, quiet comparisons of VCMPPS.
var predicates = map[operation]U8{opEqual: 0x00, opLess: 0x11, opLessEqual: 0x12}

// elementwiseAhead is how far past its operands a kernel prefetches, in bytes. It is one tile
// of a chain of commands, so the next tile arrives while the chain computes on this one.
const elementwiseAhead = 2048

func (x x86) elementwise(f formula) {
	begin(x.kernel(f.name, f.signature), f.signature)
	dst, count := sliceBase("dst"), sliceLen("dst")
	arguments := map[*expr]reg.Register{}
	for _, node := range f.value.arguments(opElement) {
		arguments[node] = sliceBase(node.name)
	}
	for _, node := range f.value.arguments(opScalar) {
		param, err := Param(node.name).Resolve()
		check(err)
		arguments[node] = x.broadcast(param.Addr)
	}

	order := f.value.schedule()
	x.sweep(count, x.interleaving(len(order)), func(a access, ways int, at locator) {
		values := map[*expr][]reg.Register{}
		for _, node := range order {
			x.loadConstants(node, ways, values)
			results := make([]reg.Register, ways)
			for way := range results {
				switch node.op {
				case opElement:
					results[way] = a.read(at(arguments[node], way))
					if ways > 1 && way*x.bytes()%lineBytes == 0 {
						PREFETCHT1(at(arguments[node], way).Offset(elementwiseAhead))
					}
				case opScalar:
					results[way] = arguments[node]
				default:
					results[way] = x.compute(node, func(i int) reg.Register { return values[node.args[i]][way] })
				}
			}
			values[node] = results
		}
		for way, result := range values[f.value] {
			a.write(result.(reg.VecVirtual), at(dst, way))
		}
	})
	end()
}

// interleaving is how many vectors go through a formula side by side, to hide
// its latency. The longer the formula, the fewer fit in the registers.
func (x x86) interleaving(nodes int) int {
	switch {
	case nodes <= 8:
		return 4
	case nodes <= 40:
		return x.lanes / 4
	}
	return x.lanes / 8
}

func (x x86) loadConstants(node *expr, ways int, values map[*expr][]reg.Register) {
	for _, arg := range node.args {
		if arg.op == opConstant {
			values[arg] = slices.Repeat([]reg.Register{x.constant(arg.bits)}, ways)
		}
	}
}

// compute emits one operation. Go's assembler lists operands last to first.
func (x x86) compute(node *expr, arg func(i int) reg.Register) reg.Register {
	result := x.vector()
	switch node.op {
	case opSqrt:
		VSQRTPS(arg(0), result)
	case opIntToFloat:
		VCVTDQ2PS(arg(0), result)
	case opShiftLeft:
		VPSLLD(U8(node.bits), arg(0), result)
	case opShiftRight:
		VPSRAD(U8(node.bits), arg(0), result)
	case opMulAdd:
		VMOVAPS(arg(2), result)
		VFMADD231PS(arg(1), arg(0), result)
	case opLess, opLessEqual, opEqual:
		var condition reg.Register = result
		if x.avx512() {
			condition = K()
		}
		VCMPPS(predicates[node.op], arg(1), arg(0), condition)
		return condition
	case opWhere:
		if x.avx512() {
			VMOVAPS(arg(1), result)
			VMOVAPS(arg(0), arg(2), result)
		} else {
			VBLENDVPS(arg(2), arg(0), arg(1), result)
		}
	default:
		binaryX86[node.op](arg(1), arg(0), result)
	}
	return result
}
