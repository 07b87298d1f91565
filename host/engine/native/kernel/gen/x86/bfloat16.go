package x86

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"
)

// RoundToBFloat16 rounds vectors in place to nearest even, by Veltkamp's splitting. It needs
// no AVX512_BF16, but makes NaN of a value beyond 5·10³³.
func (set ISA) RoundToBFloat16(vectors ...reg.Register) {
	splitter := set.Constant(math.Float32bits(1<<16 + 1))
	for _, v := range vectors {
		scaled := set.Vector()
		asm.VMULPS(splitter, v, scaled)
		asm.VSUBPS(v, scaled, v)
		asm.VSUBPS(v, scaled, v)
	}
}

// MultiplyAdd adds x·y to sum. If paired, each of their lanes holds two bfloat16 values, and both products are added.
func MultiplyAdd(paired bool, x, y, sum reg.Register) {
	if !paired {
		asm.VFMADD231PS(x, y, sum)
		return
	}
	asm.Instruction(&ir.Instruction{Opcode: "VDPBF16PS", Operands: []Op{x, y, sum}, Inputs: []Op{x, y, sum}, Outputs: []Op{sum}})
}

// Narrow returns the values of first and then those of second, each rounded to bfloat16.
func Narrow(first, second reg.Register) reg.VecVirtual {
	v := AVX512.Vector()
	asm.Instruction(&ir.Instruction{Opcode: "VCVTNE2PS2BF16", Operands: []Op{first, second, v}, Inputs: []Op{first, second}, Outputs: []Op{v}})
	return v
}

// bfloat16Opcodes are the instructions of AVX512_BF16, which Go's assembler lacks. Both are EVEX.512.0F38.W0.
var bfloat16Opcodes = map[string]struct{ prefix, opcode uint8 }{
	"VDPBF16PS":      {0b10, 0x52}, // F3
	"VCVTNE2PS2BF16": {0b11, 0x72}, // F2
}

// encodeBFloat16 is a pass that replaces those instructions by their bytes, once their three registers are known.
func encodeBFloat16(function *ir.Function) error {
	var nodes []ir.Node
	for _, node := range function.Nodes {
		instruction, _ := node.(*ir.Instruction)
		if instruction == nil || bfloat16Opcodes[instruction.Opcode].opcode == 0 {
			nodes = append(nodes, node)
			continue
		}
		code, operands := bfloat16Opcodes[instruction.Opcode], instruction.Operands
		number := func(operand int) uint32 { return uint32(operands[operand].(reg.Physical).PhysicalIndex()) }
		rm, vvvv, dst := number(0), number(1), number(2)
		p0 := ^(dst>>3&1<<3|rm>>4<<2|rm>>3&1<<1|dst>>4)&0xf<<4 | 0b10
		p1 := ^vvvv&0xf<<3 | 0b100 | uint32(code.prefix)
		p2 := 0b10<<5 | ^vvvv>>4&1<<3
		modRM := 0b11<<6 | dst&7<<3 | rm&7
		nodes = append(nodes, &ir.Instruction{Opcode: fmt.Sprintf("LONG $0x%08x; WORD $0x%04x // %s",
			0x62|p0<<8|p1<<16|p2<<24, uint32(code.opcode)|modRM<<8, instruction.Opcode), Operands: operands})
	}
	function.Nodes = nodes
	return nil
}
