package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

const (
	lanes = 16 // divides the length of every vector
	group = 4  // rows whose dot products are summed side by side
)

// subtractRows keeps a piece of y in registers while it goes down the rows. The
// pieces are eight registers wide, which hides the latency of an FMA, and then
// narrower for what remains.
func (set isa) subtractRows() {
	set.begin("subtractRows", "func(y, rows []float32, stride int, weights []float32, scale float32)")
	y, left, rows, stride := x86.SliceBase("y"), x86.SliceLen("y"), x86.SliceBase("rows"), x86.StrideArgument("stride")
	scale := set.Broadcast(asm.Load(asm.Param("scale"), asm.XMM()))

	for width := 8 * set.Bytes() / x86.FloatBytes; width >= lanes; width /= 2 {
		x86.Repeat(fmt.Sprint("columns", width), left, width, func() {
			sums := make([]reg.VecVirtual, width*x86.FloatBytes/set.Bytes())
			for i := range sums {
				sums[i] = set.Load(x86.At(y).Offset(i*set.Bytes()), nil)
			}
			row, nextWeight := x86.Word(rows), x86.SliceBase("weights")
			x86.Repeat(fmt.Sprint("rows", width), x86.SliceLen("weights"), 1, func() {
				weight := set.Broadcast(x86.At(nextWeight))
				for i, sum := range sums {
					asm.VFNMADD231PS(x86.At(row).Offset(i*set.Bytes()), weight, sum)
				}
				asm.ADDQ(stride, row)
				x86.Advance(x86.FloatBytes, nextWeight)
			})
			for i, sum := range sums {
				asm.VMULPS(scale, sum, sum)
				asm.VMOVUPS(sum, x86.At(y).Offset(i*set.Bytes()))
			}
			x86.Advance(width*x86.FloatBytes, y, rows)
		})
	}
	x86.End()
}

func (set isa) dotRows() {
	set.begin("dotRows", "func(dots, rows []float32, stride int, x []float32)")
	dots, rows := x86.SliceBase("dots"), newRowGroup()
	x86.Repeat("groups", x86.SliceLen("dots"), group, func() {
		sums := set.Zeros(group)
		columns, x := rows.clone(), x86.SliceBase("x")
		x86.Repeat("columns", x86.SliceLen("x"), lanes, func() {
			set.addDots(sums, columns, x)
			x86.Advance(lanes*x86.FloatBytes, columns.first, x)
		})
		asm.VMOVUPS(set.totals(sums), x86.At(dots))
		x86.Advance(group*x86.FloatBytes, dots)
		rows.next()
	})
	x86.End()
}

// symmetricStrip uses each element that it loads twice: for its own row's dot
// product, and as its mirror image.
func (set isa) symmetricStrip() {
	set.begin("symmetricStrip", "func(y, rows []float32, stride int, x []float32)")
	rows, ownY, ownX := newRowGroup(), x86.SliceBase("y"), x86.SliceBase("x")
	rowsLeft := x86.Word(U32(lanes))
	x86.Repeat("groups", rowsLeft, group, func() {
		weights := make([]reg.VecVirtual, group)
		for k := range weights {
			weights[k] = set.Broadcast(x86.At(ownX).Offset(k * x86.FloatBytes))
		}
		sums := set.Zeros(group)
		columns, x, y, left := rows.clone(), x86.SliceBase("x"), x86.SliceBase("y"), x86.SliceLen("y")

		asm.Comment("The diagonal block has no mirror image.")
		set.addDots(sums, columns, x)
		asm.SUBQ(U32(lanes), left)
		x86.Repeat("columns", left, lanes, func() {
			x86.Advance(lanes*x86.FloatBytes, columns.first, x, y)
			for offset := 0; offset < lanes*x86.FloatBytes; offset += set.Bytes() {
				xs, ys := set.Load(x86.At(x).Offset(offset), nil), set.Load(x86.At(y).Offset(offset), nil)
				for k, sum := range sums {
					a := set.Load(columns.place(k, offset), nil)
					asm.VFMADD231PS(a, xs, sum)
					asm.VFMADD231PS(a, weights[k], ys)
				}
				asm.VMOVUPS(ys, x86.At(y).Offset(offset))
			}
		})

		totals := set.totals(sums)
		asm.VADDPS(x86.At(ownY), totals, totals)
		asm.VMOVUPS(totals, x86.At(ownY))
		x86.Advance(group*x86.FloatBytes, ownY, ownX)
		rows.next()
	})
	x86.End()
}

// addDots adds the products of lanes columns with x to each row's sum.
func (set isa) addDots(sums []reg.VecVirtual, rows rowGroup, x reg.Register) {
	for offset := 0; offset < lanes*x86.FloatBytes; offset += set.Bytes() {
		xs := set.Load(x86.At(x).Offset(offset), nil)
		for k, sum := range sums {
			asm.VFMADD231PS(rows.place(k, offset), xs, sum)
		}
	}
}

// totals adds up the lanes of each of four sums, into the lanes of one XMM.
func (set isa) totals(sums []reg.VecVirtual) reg.Register {
	if set.IsAVX512() {
		for _, sum := range sums {
			asm.VADDPS(set.UpperHalf(sum), sum.AsY(), sum.AsY())
		}
	}
	totals, others, high := asm.YMM(), asm.YMM(), asm.XMM()
	asm.VHADDPS(sums[1].AsY(), sums[0].AsY(), totals)
	asm.VHADDPS(sums[3].AsY(), sums[2].AsY(), others)
	asm.VHADDPS(others, totals, totals)
	asm.VEXTRACTF128(U8(1), totals, high)
	asm.VADDPS(high, totals.AsX(), high)
	return high
}

// A rowGroup addresses four neighbouring rows.
type rowGroup struct {
	first reg.Register
	x86.Strided
}

func newRowGroup() rowGroup {
	return rowGroup{x86.SliceBase("rows"), x86.NewStrided(x86.StrideArgument("stride"), group)}
}

func (g rowGroup) clone() rowGroup {
	g.first = x86.Word(g.first)
	return g
}

func (g rowGroup) next() { asm.LEAQ(g.Row(g.first, group), g.first) }

func (g rowGroup) place(row, offset int) Mem { return g.Row(g.first, row).Offset(offset) }
