package x86

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"
)

// CountDown runs body while count is at least step, and takes step from count each time.
// It needs no comparison, because count is a step too low inside body.
func CountDown(label string, count reg.Register, step int, body func()) {
	asm.SUBQ(U32(step), count)
	asm.JL(LabelRef(label + "_done"))
	asm.Label(label)
	body()
	asm.SUBQ(U32(step), count)
	asm.JGE(LabelRef(label))
	asm.Label(label + "_done")
	asm.ADDQ(U32(step), count)
}

// Repeat is CountDown as Go would have it: for ; left >= step; left -= step { body() }.
func Repeat(label string, left reg.Register, step int, body func()) {
	asm.JMP(LabelRef(label + "Test"))
	asm.Label(label)
	body()
	asm.SUBQ(U32(step), left)
	asm.Label(label + "Test")
	asm.CMPQ(left, U32(step))
	asm.JGE(LabelRef(label))
}

// EachVector walks over count elements: whole vectors, and then the rest under a mask.
// The body's labels must start with the name that it is given.
func (set ISA) EachVector(count Op, body func(name string, index reg.Register, m Mask)) {
	index, whole := asm.GP64(), Word(count)
	asm.XORQ(index, index)
	asm.ANDQ(I8(-set.Lanes), whole)
	asm.JZ(LabelRef("rest"))
	asm.Label("whole")
	body("whole", index, nil)
	asm.ADDQ(U8(set.Lanes), index)
	asm.CMPQ(index, whole)
	asm.JL(LabelRef("whole"))
	asm.Label("rest")
	asm.CMPQ(index, count)
	asm.JE(LabelRef("done"))
	body("rest", index, set.LeftoverLanes(count))
	asm.Label("done")
}

// Locator addresses one of the vectors that a loop's body takes from a slice.
type Locator func(base reg.Register, vector int) Mem

// EachVectorUnrolled walks over count elements, and uses count up: ways vectors at a time,
// then one at a time, then the rest under a mask.
func (set ISA) EachVectorUnrolled(count reg.Register, ways int, body func(m Mask, ways int, at Locator)) {
	offset := asm.GP64()
	asm.XORQ(offset, offset)
	at := func(base reg.Register, i int) Mem { return At(base).Idx(offset, 1).Offset(i * set.Bytes()) }
	for _, step := range slices.Compact([]int{ways, 1}) {
		CountDown(fmt.Sprintf("by%d", step), count, step*set.Lanes, func() {
			body(nil, step, at)
			Advance(step*set.Bytes(), offset)
		})
	}
	asm.JZ(LabelRef("swept"))
	body(set.FirstLanesKeeping(count), 1, at)
	asm.Label("swept")
}
