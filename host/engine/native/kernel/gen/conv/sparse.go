package main

import (
	"fmt"
	"sync"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sparse writes the kernels of a weight gradient that skips zeros. They are AVX2's alone.
func sparse() {
	const maxHeight = 10 // each row takes a general register
	keepNonzero()
	for height := 2; height <= maxHeight; height += 2 {
		sumTerms(height)
	}
}

// setLanes lists, in a byte each, the lanes that each mask of eight bits has set.
var setLanes = sync.OnceValue(func() operand.Mem {
	table := asm.StaticGlobal("setLanes")
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	for bits := range 1 << avx2.lanes {
		var lanes uint64
		for lane := avx2.lanes - 1; lane >= 0; lane-- {
			if bits>>lane&1 == 1 {
				lanes = lanes<<8 | uint64(lane)
			}
		}
		asm.AddDatum(bits*avx2.lanes, operand.U64(lanes))
	}
	return table
})

func keepNonzero() {
	begin("keepNonzero"+avx2.name, "func(t *terms, values []float32, places []int32)",
		"sets t's terms to the values that are not zero, with their places.")
	t, table, zero := argument("t"), asm.GP64(), avx2.zero()
	values, count := asm.Load(asm.Param("values").Base(), asm.GP64()), asm.Load(asm.Param("values").Len(), asm.GP64())
	places := asm.Load(asm.Param("places").Base(), asm.GP64())
	keptValues, keptPlaces, kept := word(field(t, "terms_values")), word(field(t, "terms_places")), asm.GP64()
	asm.LEAQ(setLanes(), table)
	asm.XORQ(kept, kept)
	avx2.eachVector(count, func(_ string, index reg.Register, lanes mask) {
		v, bits, order := avx2.load(element(values, index), lanes), asm.GP64(), avx2.vector()
		asm.VMOVMSKPS(avx2.compare(v, notEqual, zero), bits.As32())
		asm.VPMOVZXBD(at(table).Idx(bits, uint8(avx2.lanes)), order)
		pack := func(v, list reg.Register) {
			asm.VPERMPS(v, order, v)
			avx2.store(v, element(list, kept), nil)
		}
		pack(v, keptValues)
		pack(avx2.load(element(places, index), lanes), keptPlaces)
		asm.POPCNTQ(bits, bits)
		asm.ADDQ(bits, kept)
	})
	asm.MOVQ(kept, field(t, "terms_count"))
	end()
}

func sumTerms(height int) {
	begin(fmt.Sprintf("sumTerms%d%s", height, avx2.name), "func(t *terms)", fmt.Sprintf("computes the first %d rows of t.", height))
	rowAddresses := func(matrix, offset string, each func(i int, address reg.Register)) {
		base, rows := word(field(argument("t"), "terms_"+matrix)), word(field(argument("t"), "terms_rows"))
		for i := range height {
			address := word(field(rows, fmt.Sprintf("%d*row__size", i), "row_"+offset))
			asm.LEAQ(element(base, address), address)
			each(i, address)
		}
	}
	b, sums := make([]reg.Register, height), make([]reg.Register, height)
	rowAddresses("b", "a", func(i int, address reg.Register) { b[i], sums[i] = address, avx2.zero() })

	t := argument("t")
	value, last := word(field(t, "terms_values")), inBytes(field(t, "terms_count"))
	asm.ADDQ(value, last)
	valuesEnd, place := spill(last), word(field(t, "terms_places"))
	asm.JMP(operand.LabelRef("next"))
	asm.Label("term")
	index, factor := asm.GP64(), avx2.broadcast(at(value))
	asm.MOVLQSX(at(place), index)
	for i, sum := range sums {
		asm.VFMADD231PS(element(b[i], index), factor, sum)
	}
	asm.ADDQ(operand.U8(floatBytes), value)
	asm.ADDQ(operand.U8(floatBytes), place)
	asm.Label("next")
	asm.CMPQ(value, valuesEnd)
	asm.JB(operand.LabelRef("term"))

	rowAddresses("c", "c", func(i int, address reg.Register) { avx2.store(sums[i], at(address), nil) })
	end()
}
