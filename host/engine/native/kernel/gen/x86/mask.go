package x86

import (
	"sync"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"
)

// Mask picks lanes: an opmask under AVX-512, and a vector under AVX2. A nil Mask picks them all.
type Mask reg.Register

func (set ISA) newMask() Mask {
	if set.IsAVX512() {
		return asm.K()
	}
	return set.Vector()
}

// Table opens a read-only table, which the following calls of AddDatum fill.
func Table(name string) Mem {
	table := asm.StaticGlobal(name)
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	return table
}

// maskTable is eight lanes of ones and eight of zeros. A window on it is an AVX2 mask.
var maskTable = sync.OnceValue(func() Mem {
	table := Table("maskTable")
	for lane := range 2 * AVX2.Lanes {
		asm.AddDatum(lane*FloatBytes, I32(lane/AVX2.Lanes-1))
	}
	return table
})

// FirstLanes returns the mask of the first n lanes, which may be all. It overwrites n under AVX2.
func (set ISA) FirstLanes(n reg.Register) Mask { return set.firstLanes(n, asm.GP64()) }

// FirstLanesKeeping is FirstLanes, and leaves n as it is.
func (set ISA) FirstLanesKeeping(n reg.Register) Mask {
	scratch := asm.GP64()
	if !set.IsAVX512() {
		n = Word(n)
	}
	return set.firstLanes(n, scratch)
}

func (set ISA) firstLanes(n, scratch reg.Register) Mask {
	m := set.newMask()
	if set.IsAVX512() {
		asm.MOVQ(I32(-1), scratch)
		asm.BZHIQ(n, scratch, scratch)
		asm.KMOVW(scratch.(reg.GP).As32(), m)
		return m
	}
	asm.LEAQ(maskTable(), scratch)
	asm.NEGQ(n)
	asm.VMOVUPS(Element(scratch, n).Offset(set.Bytes()), m)
	return m
}

// LeftoverLanes returns the mask of what is left of count elements after the last whole vector.
func (set ISA) LeftoverLanes(count Op) Mask {
	n := Word(count)
	asm.ANDQ(U8(set.Lanes-1), n)
	return set.FirstLanes(n)
}

// The predicates of Compare.
const (
	Equal          = 0x00
	Unordered      = 0x03
	NotEqual       = 0x04 // true for NaN
	Less           = 0x11
	LessOrEqual    = 0x12
	NotLessOrEqual = 0x16 // true for NaN
	Greater        = 0x1e
)

// Compare returns the lanes in which "a predicate b" holds.
func (set ISA) Compare(a reg.Register, predicate int, b reg.Register) Mask {
	m := set.newMask()
	asm.VCMPPS(U8(predicate), b, a, m)
	return m
}

// SameBits returns the lanes in which a and b are equal as integers.
func (set ISA) SameBits(a, b reg.Register) Mask {
	m := set.newMask()
	asm.VPCMPEQD(a, b, m)
	return m
}

// Include adds the lanes of other to m.
func (set ISA) Include(m, other Mask) {
	if set.IsAVX512() {
		asm.KORW(other, m, m)
		return
	}
	asm.VORPS(other, m, m)
}

// Blend copies the lanes of a mask from source to v.
func (set ISA) Blend(v reg.Register, m Mask, source reg.Register) {
	if set.IsAVX512() {
		asm.VBLENDMPS(source, v, m, v)
		return
	}
	asm.VBLENDVPS(m, source, v, v)
}

// Only returns the lanes of a mask from v, and zero in the others.
func (set ISA) Only(v reg.Register, m Mask) reg.VecVirtual {
	kept := set.Vector()
	if set.IsAVX512() {
		asm.VMOVAPS_Z(v, m, kept)
	} else {
		asm.VANDPS(v, m, kept)
	}
	return kept
}
