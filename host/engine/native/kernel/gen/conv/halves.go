package main

import (
	"sync"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A storer emits the store of some of a vector's lanes.
type storer func(v reg.Register, place operand.Mem)

// halfLanes is the length of half an AVX2 vector.
const halfLanes = 4

// counting is 0, 1, 2, …, from which a permutation takes its indices.
var counting = sync.OnceValue(func() operand.Mem {
	table := asm.StaticGlobal("counting")
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	for lane := range halfLanes + avx2.lanes {
		asm.AddDatum(lane*floatBytes, operand.U32(lane))
	}
	return table
})

// withStorer emits the body once for each way to store the lanes of m, which are the last of count values.
// AVX2's masked store is slow on AMD's cores, so four lanes or more go as two halves that overlap.
func (set isa) withStorer(name string, count operand.Op, m mask, body func(name string, put storer)) {
	masked := func(v reg.Register, place operand.Mem) { set.store(v, place, m) }
	if m == nil || set.hasOpmasks() {
		body(name, masked)
		return
	}
	shift := word(count)
	asm.ANDQ(operand.U8(set.lanes-1), shift)
	asm.SUBQ(operand.U8(halfLanes), shift)
	asm.JGE(operand.LabelRef(name + "Halves"))
	body(name, masked)
	asm.JMP(operand.LabelRef(name + "Stored"))

	asm.Label(name + "Halves")
	table := asm.GP64()
	asm.LEAQ(counting(), table)
	order := set.load(element(table, shift), nil)
	body(name+"Halves", func(v reg.Register, place operand.Mem) {
		first, last := asm.GP64(), set.vector()
		asm.LEAQ(place, first)
		asm.VPERMPS(v, order, last)
		asm.VMOVUPS(v.(reg.Vec).AsX(), at(first))
		asm.VMOVUPS(last.AsX(), element(first, shift))
	})
	asm.Label(name + "Stored")
}
