package main

import (
	"sync"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// A storer emits the store of some of a vector's lanes.
type storer func(v reg.Register, place Mem)

// halfLanes is the length of half an AVX2 vector.
const halfLanes = 4

// counting is 0, 1, 2, …, from which a permutation takes its indices.
var counting = sync.OnceValue(func() Mem {
	table := x86.Table("counting")
	for lane := range halfLanes + x86.AVX2.Lanes {
		asm.AddDatum(lane*x86.FloatBytes, U32(lane))
	}
	return table
})

// withStorer emits the body once for each way to store the lanes of m, which are the last of count values.
// AVX2's masked store is slow on AMD's cores, so four lanes or more go as two halves that overlap.
func (set isa) withStorer(name string, count Op, m x86.Mask, body func(name string, put storer)) {
	masked := func(v reg.Register, place Mem) { set.Store(v, place, m) }
	if m == nil || set.IsAVX512() {
		body(name, masked)
		return
	}
	shift := x86.Word(count)
	asm.ANDQ(U8(set.Lanes-1), shift)
	asm.SUBQ(U8(halfLanes), shift)
	asm.JGE(LabelRef(name + "Halves"))
	body(name, masked)
	asm.JMP(LabelRef(name + "Stored"))

	asm.Label(name + "Halves")
	table := asm.GP64()
	asm.LEAQ(counting(), table)
	order := set.Load(x86.Element(table, shift), nil)
	body(name+"Halves", func(v reg.Register, place Mem) {
		first, last := asm.GP64(), set.Vector()
		asm.LEAQ(place, first)
		asm.VPERMPS(v, order, last)
		asm.VMOVUPS(v.(reg.Vec).AsX(), x86.At(first))
		asm.VMOVUPS(last.AsX(), x86.Element(first, shift))
	})
	asm.Label(name + "Stored")
}
