package x86

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"
)

// ISA is an instruction set, with the width of vector to use.
type ISA struct {
	Name  string
	Lanes int // of float32: 16, 8 or 4
}

// The instruction sets, at their full widths.
var (
	AVX512 = ISA{"AVX512", 16}
	AVX2   = ISA{"AVX2", 8}
)

// IsAVX512 reports whether vectors have 512 bits, and masks have registers of their own.
func (set ISA) IsAVX512() bool { return set.Lanes == AVX512.Lanes }

// Bytes is the size of a vector.
func (set ISA) Bytes() int { return set.Lanes * FloatBytes }

// Vector returns a new register.
func (set ISA) Vector() reg.VecVirtual {
	switch set.Lanes {
	case 16:
		return asm.ZMM()
	case 8:
		return asm.YMM()
	}
	return asm.XMM()
}

// Zero returns a cleared register.
func (set ISA) Zero() reg.VecVirtual {
	v := set.Vector()
	asm.VXORPS(v, v, v)
	return v
}

// Zeros returns so many cleared registers.
func (set ISA) Zeros(count int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, count)
	for i := range vectors {
		vectors[i] = set.Zero()
	}
	return vectors
}

// Clone copies a vector to a new register.
func (set ISA) Clone(source reg.Register) reg.VecVirtual {
	v := set.Vector()
	asm.VMOVAPS(source, v)
	return v
}

// Broadcast puts one float32 in every lane.
func (set ISA) Broadcast(source Op) reg.VecVirtual {
	v := set.Vector()
	asm.VBROADCASTSS(source, v)
	return v
}

var constants = map[uint32]Mem{}

// Constant puts the same 32 bits in every lane.
func (set ISA) Constant(bits uint32) reg.VecVirtual {
	if _, known := constants[bits]; !known {
		constants[bits] = asm.ConstData(fmt.Sprintf("bits%08x", bits), U32(bits))
	}
	return set.Broadcast(constants[bits])
}

// Load reads the lanes of a mask, and clears the others.
func (set ISA) Load(source Mem, m Mask) reg.VecVirtual {
	v := set.Vector()
	switch {
	case m == nil:
		asm.VMOVUPS(source, v)
	case set.IsAVX512():
		asm.VMOVUPS_Z(source, m, v)
	default:
		asm.VMASKMOVPS(source, m, v)
	}
	return v
}

// Store writes the lanes of a mask.
func (set ISA) Store(v reg.Register, destination Mem, m Mask) {
	switch {
	case m == nil:
		asm.VMOVUPS(v, destination)
	case set.IsAVX512():
		asm.VMOVUPS(v, m, destination)
	default:
		asm.VMASKMOVPS(v, m, destination)
	}
}

// AtLeast sets v to max(floor, v), and keeps its NaNs.
func AtLeast(v, floor reg.Register) { asm.VMAXPS(v, floor, v) }

// UpperHalf returns the upper lanes of v, in a register of half the width.
func (set ISA) UpperHalf(v reg.VecVirtual) reg.Register {
	half := set.LowerHalf(set.Vector())
	if set.IsAVX512() {
		asm.VEXTRACTF64X4(U8(1), v, half)
	} else {
		asm.VEXTRACTF128(U8(1), v, half)
	}
	return half
}

// LowerHalf names the lower lanes of v.
func (set ISA) LowerHalf(v reg.VecVirtual) reg.Register {
	if set.IsAVX512() {
		return v.AsY()
	}
	return v.AsX()
}

// Fold combines the halves of v until 128 bits are left.
func (set ISA) Fold(v reg.VecVirtual, combine func(...Op)) reg.Register {
	if set.IsAVX512() {
		combine(set.UpperHalf(v), v.AsY(), v.AsY())
	}
	upper := asm.XMM()
	asm.VEXTRACTF128(U8(1), v.AsY(), upper)
	combine(upper, v.AsX(), v.AsX())
	return v.AsX()
}
