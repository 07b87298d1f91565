package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// sparse writes the kernels of a weight gradient that skips zeros. They are AVX2's alone.
func (set isa) sparse() {
	const maxHeight = 10 // each row takes a general register
	set.keepNonzero()
	for height := 2; height <= maxHeight; height += 2 {
		set.sumTerms(height)
	}
}

// setLanes lists, in a byte each, the lanes that each mask of eight bits has set.
func (set isa) setLanes() Mem {
	table := x86.Table("setLanes")
	for bits := range 1 << set.Lanes {
		var lanes uint64
		for lane := set.Lanes - 1; lane >= 0; lane-- {
			if bits>>lane&1 == 1 {
				lanes = lanes<<8 | uint64(lane)
			}
		}
		asm.AddDatum(bits*set.Lanes, U64(lanes))
	}
	return table
}

func (set isa) keepNonzero() {
	begin("keepNonzero"+set.Name, "func(t *terms, values []float32, places []int32)",
		"sets t's terms to the values that are not zero, with their places.")
	t, table, zero := x86.Argument("t"), asm.GP64(), set.Zero()
	values, count, places := x86.SliceBase("values"), x86.SliceLen("values"), x86.SliceBase("places")
	keptValues, keptPlaces, kept := x86.Word(field(t, "terms_values")), x86.Word(field(t, "terms_places")), asm.GP64()
	asm.LEAQ(set.setLanes(), table)
	asm.XORQ(kept, kept)
	set.EachVector(count, func(_ string, index reg.Register, lanes x86.Mask) {
		v, bits, order := set.Load(x86.Element(values, index), lanes), asm.GP64(), set.Vector()
		asm.VMOVMSKPS(set.Compare(v, x86.NotEqual, zero), bits.As32())
		asm.VPMOVZXBD(x86.At(table).Idx(bits, uint8(set.Lanes)), order)
		pack := func(v, list reg.Register) {
			asm.VPERMPS(v, order, v)
			set.Store(v, x86.Element(list, kept), nil)
		}
		pack(v, keptValues)
		pack(set.Load(x86.Element(places, index), lanes), keptPlaces)
		asm.POPCNTQ(bits, bits)
		asm.ADDQ(bits, kept)
	})
	asm.MOVQ(kept, field(t, "terms_count"))
	x86.End()
}

func (set isa) sumTerms(height int) {
	begin(fmt.Sprintf("sumTerms%d%s", height, set.Name), "func(t *terms)", fmt.Sprintf("computes the first %d rows of t.", height))
	rowAddresses := func(matrix, offset string, each func(i int, address reg.Register)) {
		base, rows := x86.Word(field(x86.Argument("t"), "terms_"+matrix)), x86.Word(field(x86.Argument("t"), "terms_rows"))
		for i := range height {
			address := x86.Word(field(rows, fmt.Sprintf("%d*row__size", i), "row_"+offset))
			asm.LEAQ(x86.Element(base, address), address)
			each(i, address)
		}
	}
	b, sums := make([]reg.Register, height), make([]reg.Register, height)
	rowAddresses("b", "a", func(i int, address reg.Register) { b[i], sums[i] = address, set.Zero() })

	t := x86.Argument("t")
	value, last := x86.Word(field(t, "terms_values")), x86.InBytes(field(t, "terms_count"))
	asm.ADDQ(value, last)
	valuesEnd, place := x86.Spill(last), x86.Word(field(t, "terms_places"))
	asm.JMP(LabelRef("next"))
	asm.Label("term")
	index, factor := asm.GP64(), set.Broadcast(x86.At(value))
	asm.MOVLQSX(x86.At(place), index)
	for i, sum := range sums {
		asm.VFMADD231PS(x86.Element(b[i], index), factor, sum)
	}
	asm.ADDQ(U8(x86.FloatBytes), value)
	asm.ADDQ(U8(x86.FloatBytes), place)
	asm.Label("next")
	asm.CMPQ(value, valuesEnd)
	asm.JB(LabelRef("term"))

	rowAddresses("c", "c", func(i int, address reg.Register) { set.Store(sums[i], x86.At(address), nil) })
	x86.End()
}
