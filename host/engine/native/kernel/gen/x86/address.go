package x86

import (
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"
)

// The sizes of a float32 and of a cache line.
const (
	FloatBytes = 4
	LineBytes  = 64
)

// Word copies 64 bits to a new general register.
func Word(source Op) reg.Register {
	r := asm.GP64()
	asm.MOVQ(source, r)
	return r
}

// InBytes loads a count of float32s, and converts it to bytes.
func InBytes(source Op) reg.Register {
	r := Word(source)
	asm.SHLQ(U8(2), r)
	return r
}

// Spill keeps a register's value on the stack.
func Spill(r reg.Register) Mem {
	slot := asm.AllocLocal(8)
	asm.MOVQ(r, slot)
	return slot
}

// Advance moves pointers on.
func Advance(bytes int, pointers ...reg.Register) {
	for _, pointer := range pointers {
		asm.ADDQ(U32(bytes), pointer)
	}
}

// At addresses what a register points to.
func At(pointer reg.Register) Mem { return Mem{Base: pointer} }

// Element addresses the index-th float32 from a pointer.
func Element(pointer, index reg.Register) Mem { return At(pointer).Idx(index, FloatBytes) }

// Strided addresses up to six rows that lie a stride apart, from one pointer.
type Strided struct {
	Stride            reg.Register // in bytes
	triple, quintuple reg.Register
}

// NewStrided computes the multiples of a stride that so many rows need.
func NewStrided(stride reg.Register, rows int) Strided {
	s := Strided{stride, asm.GP64(), asm.GP64()}
	if rows > 3 {
		asm.LEAQ(At(stride).Idx(stride, 2), s.triple)
	}
	if rows > 5 {
		asm.LEAQ(At(stride).Idx(stride, 4), s.quintuple)
	}
	return s
}

// Row addresses the i-th row from a pointer.
func (s Strided) Row(first reg.Register, i int) Mem {
	switch i {
	case 0:
		return At(first)
	case 3:
		return At(first).Idx(s.triple, 1)
	case 5:
		return At(first).Idx(s.quintuple, 1)
	}
	return At(first).Idx(s.Stride, uint8(i))
}
