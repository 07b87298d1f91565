package main

import (
	"fmt"
	"math"
	"sync"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes = 4
	lineBytes  = 64
)

// An isa is an instruction set's name and its vector registers.
type isa struct {
	name   string
	lanes  int
	vector func() reg.VecVirtual
}

var (
	avx512 = isa{"AVX512", 16, asm.ZMM}
	avx2   = isa{"AVX2", 8, asm.YMM}
)

func (set isa) bytes() int { return set.lanes * floatBytes }

func (set isa) hasOpmasks() bool { return set.name == avx512.name }

// A mask picks lanes: an opmask under AVX-512, and a vector under AVX2. A nil mask picks them all.
type mask reg.Register

func (set isa) newMask() mask {
	if set.hasOpmasks() {
		return asm.K()
	}
	return set.vector()
}

// ramp is eight lanes of ones and eight of zeros, through which a window slides.
var ramp = sync.OnceValue(func() operand.Mem {
	table := asm.StaticGlobal("ramp")
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	for lane := range 2 * avx2.lanes {
		asm.AddDatum(lane*floatBytes, operand.U32(math.MaxUint32*uint32(1-lane/avx2.lanes)))
	}
	return table
})

// firstLanes returns the mask of the first count mod lanes lanes.
func (set isa) firstLanes(count operand.Op) mask {
	n := word(count)
	asm.ANDQ(operand.U8(set.lanes-1), n)
	return set.leadingLanes(n)
}

// leadingLanes returns the mask of the first n lanes, which may be all. It spoils n.
func (set isa) leadingLanes(n reg.Register) mask {
	m, scratch := set.newMask(), asm.GP64()
	if set.hasOpmasks() {
		asm.MOVQ(operand.I32(-1), scratch)
		asm.BZHIQ(n, scratch, scratch)
		asm.KMOVW(scratch.As32(), m)
		return m
	}
	asm.LEAQ(ramp(), scratch)
	asm.NEGQ(n)
	asm.VMOVUPS(element(scratch, n).Offset(set.bytes()), m)
	return m
}

// load reads the lanes of a mask, and clears the others.
func (set isa) load(source operand.Mem, m mask) reg.VecVirtual {
	v := set.vector()
	switch {
	case m == nil:
		asm.VMOVUPS(source, v)
	case set.hasOpmasks():
		asm.VMOVUPS_Z(source, m, v)
	default:
		asm.VMASKMOVPS(source, m, v)
	}
	return v
}

func (set isa) store(v reg.Register, destination operand.Mem, m mask) {
	switch {
	case m == nil:
		asm.VMOVUPS(v, destination)
	case set.hasOpmasks():
		asm.VMOVUPS(v, m, destination)
	default:
		asm.VMASKMOVPS(v, m, destination)
	}
}

func (set isa) zero() reg.VecVirtual {
	v := set.vector()
	asm.VXORPS(v, v, v)
	return v
}

func (set isa) clone(source reg.Register) reg.VecVirtual {
	v := set.vector()
	asm.VMOVAPS(source, v)
	return v
}

func (set isa) broadcast(source operand.Mem) reg.VecVirtual {
	v := set.vector()
	asm.VBROADCASTSS(source, v)
	return v
}

var constants = map[float32]operand.Mem{}

func (set isa) constant(value float32) reg.VecVirtual {
	if _, ok := constants[value]; !ok {
		bits := math.Float32bits(value)
		constants[value] = asm.ConstData(fmt.Sprintf("float%08x", bits), operand.U32(bits))
	}
	return set.broadcast(constants[value])
}

// Predicates of VCMPPS.
const (
	unordered      = 0x03
	notEqual       = 0x04 // true for NaN
	notLessOrEqual = 0x16 // true for NaN
	greater        = 0x1e // false for NaN
)

// compare returns the lanes in which "a predicate b" holds.
func (set isa) compare(a reg.Register, predicate int, b reg.Register) mask {
	m := set.newMask()
	asm.VCMPPS(operand.U8(predicate), b, a, m)
	return m
}

// sameBits returns the lanes in which a and b are equal as integers.
func (set isa) sameBits(a, b reg.Register) mask {
	m := set.newMask()
	asm.VPCMPEQD(a, b, m)
	return m
}

// include adds the lanes of other to m.
func (set isa) include(m, other mask) {
	if set.hasOpmasks() {
		asm.KORW(other, m, m)
		return
	}
	asm.VORPS(other, m, m)
}

// blend copies the lanes of a mask from source to v.
func (set isa) blend(v reg.Register, m mask, source reg.Register) {
	if set.hasOpmasks() {
		asm.VBLENDMPS(source, v, m, v)
		return
	}
	asm.VBLENDVPS(m, source, v, v)
}

// only returns the lanes of a mask from v, and zero in the others.
func (set isa) only(v reg.Register, m mask) reg.VecVirtual {
	kept := set.vector()
	if set.hasOpmasks() {
		asm.VMOVAPS_Z(v, m, kept)
	} else {
		asm.VANDPS(v, m, kept)
	}
	return kept
}

// raise sets v to max(floor, v), and keeps its NaNs.
func raise(v, floor reg.Register) { asm.VMAXPS(v, floor, v) }

// eachVector emits a loop over count values: the body on whole vectors, and then on the rest, masked.
// Its labels start with the name that it passes on.
func (set isa) eachVector(count operand.Op, body func(name string, index reg.Register, m mask)) {
	index, whole := asm.GP64(), word(count)
	asm.XORQ(index, index)
	asm.ANDQ(operand.I8(-set.lanes), whole)
	asm.JZ(operand.LabelRef("rest"))
	asm.Label("whole")
	body("whole", index, nil)
	asm.ADDQ(operand.U8(set.lanes), index)
	asm.CMPQ(index, whole)
	asm.JL(operand.LabelRef("whole"))
	asm.Label("rest")
	asm.CMPQ(index, count)
	asm.JE(operand.LabelRef("done"))
	body("rest", index, set.firstLanes(count))
	asm.Label("done")
}
