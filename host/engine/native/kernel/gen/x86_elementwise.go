package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// binaryX86 has the instructions that take two vectors. The bounds come first
// in opAtLeast and opAtMost because x86 passes on a NaN in the second operand.
var binaryX86 = map[operation]func(...Op){
	opAdd: asm.VADDPS, opSub: asm.VSUBPS, opMul: asm.VMULPS, opDiv: asm.VDIVPS,
	opAtLeast: asm.VMAXPS, opAtMost: asm.VMINPS,
	opAnd: asm.VANDPS, opOr: asm.VORPS, opAddInt: asm.VPADDD, opSubInt: asm.VPSUBD,
}

var predicates = map[operation]int{opEqual: x86.Equal, opLess: x86.Less, opLessEqual: x86.LessOrEqual}

// elementwiseAhead is how far past its operands a kernel prefetches, in bytes. It is one tile
// of a chain of commands, so the next tile arrives while the chain computes on this one.
const elementwiseAhead = 2048

func (x x86Kernels) elementwise(f formula) {
	begin(x.kernel(f.name, f.signature), f.signature)
	dst, count := x86.SliceBase("dst"), x86.SliceLen("dst")
	arguments := map[*expr]reg.Register{}
	for _, node := range f.value.arguments(opElement) {
		arguments[node] = x86.SliceBase(node.name)
	}
	for _, node := range f.value.arguments(opScalar) {
		arguments[node] = x.Broadcast(x86.Place(asm.Param(node.name)))
	}

	order := f.value.schedule()
	x.EachVectorUnrolled(count, x.interleaving(len(order)), func(m x86.Mask, ways int, at x86.Locator) {
		values := map[*expr][]reg.Register{}
		for _, node := range order {
			x.loadConstants(node, ways, values)
			results := make([]reg.Register, ways)
			for way := range results {
				switch node.op {
				case opElement:
					results[way] = x.Load(at(arguments[node], way), m)
					if ways > 1 && way*x.Bytes()%x86.LineBytes == 0 {
						asm.PREFETCHT1(at(arguments[node], way).Offset(elementwiseAhead))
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
			x.Store(result, at(dst, way), m)
		}
	})
	x86.End()
}

// interleaving is how many vectors go through a formula side by side, to hide
// its latency. The longer the formula, the fewer fit in the registers.
func (x x86Kernels) interleaving(nodes int) int {
	switch {
	case nodes <= 8:
		return 4
	case nodes <= 40:
		return x.Lanes / 4
	}
	return x.Lanes / 8
}

func (x x86Kernels) loadConstants(node *expr, ways int, values map[*expr][]reg.Register) {
	for _, arg := range node.args {
		if arg.op == opConstant {
			values[arg] = slices.Repeat([]reg.Register{x.Constant(arg.bits)}, ways)
		}
	}
}

// compute emits one operation. Go's assembler lists operands last to first.
func (x x86Kernels) compute(node *expr, arg func(i int) reg.Register) reg.Register {
	result := x.Vector()
	switch node.op {
	case opSqrt:
		asm.VSQRTPS(arg(0), result)
	case opIntToFloat:
		asm.VCVTDQ2PS(arg(0), result)
	case opShiftLeft:
		asm.VPSLLD(U8(node.bits), arg(0), result)
	case opShiftRight:
		asm.VPSRAD(U8(node.bits), arg(0), result)
	case opMulAdd:
		asm.VMOVAPS(arg(2), result)
		asm.VFMADD231PS(arg(1), arg(0), result)
	case opLess, opLessEqual, opEqual:
		return x.Compare(arg(0), predicates[node.op], arg(1))
	case opWhere:
		if x.IsAVX512() {
			asm.VMOVAPS(arg(1), result)
			asm.VMOVAPS(arg(0), arg(2), result)
		} else {
			asm.VBLENDVPS(arg(2), arg(0), arg(1), result)
		}
	default:
		binaryX86[node.op](arg(1), arg(0), result)
	}
	return result
}
