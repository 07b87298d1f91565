package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes = 4
	lanes      = 16 // divides the length of every vector
	group      = 4  // rows whose dot products are summed side by side
)

// subtractRows keeps a piece of y in registers while it goes down the rows. The
// pieces are eight registers wide, which hides the latency of an FMA, and then
// narrower for what remains.
func (set isa) subtractRows() {
	set.begin("subtractRows", "func(y, rows []float32, stride int, weights []float32, scale float32)")
	y, left, rows, stride := base("y"), length("y"), base("rows"), byteCount("stride")
	scale := set.vector()
	build.VBROADCASTSS(build.Load(build.Param("scale"), build.XMM()), scale)

	for width := 8 * set.bytes / floatBytes; width >= lanes; width /= 2 {
		repeat(fmt.Sprint("columns", width), left, width, func() {
			sums := make([]reg.VecVirtual, width*floatBytes/set.bytes)
			for i := range sums {
				sums[i] = set.vector()
				build.VMOVUPS(at(y, i*set.bytes), sums[i])
			}
			row, nextWeight := clone(rows), base("weights")
			repeat(fmt.Sprint("rows", width), length("weights"), 1, func() {
				weight := set.vector()
				build.VBROADCASTSS(at(nextWeight, 0), weight)
				for i, sum := range sums {
					build.VFNMADD231PS(at(row, i*set.bytes), weight, sum)
				}
				build.ADDQ(stride, row)
				advance(floatBytes, nextWeight)
			})
			for i, sum := range sums {
				build.VMULPS(scale, sum, sum)
				build.VMOVUPS(sum, at(y, i*set.bytes))
			}
			advance(width*floatBytes, y, rows)
		})
	}
	end()
}

func (set isa) dotRows() {
	set.begin("dotRows", "func(dots, rows []float32, stride int, x []float32)")
	dots, rows := base("dots"), newRowGroup()
	repeat("groups", length("dots"), group, func() {
		sums := set.zeros(group)
		columns, x := rows.clone(), base("x")
		repeat("columns", length("x"), lanes, func() {
			set.addDots(sums, columns, x)
			advance(lanes*floatBytes, columns.first, x)
		})
		build.VMOVUPS(set.totals(sums), at(dots, 0))
		advance(group*floatBytes, dots)
		rows.next()
	})
	end()
}

// symmetricStrip uses each element that it loads twice: for its own row's dot
// product, and as its mirror image.
func (set isa) symmetricStrip() {
	set.begin("symmetricStrip", "func(y, rows []float32, stride int, x []float32)")
	rows, ownY, ownX := newRowGroup(), base("y"), base("x")
	rowsLeft := build.GP64()
	build.MOVQ(operand.U32(lanes), rowsLeft)
	repeat("groups", rowsLeft, group, func() {
		weights := make([]reg.VecVirtual, group)
		for k := range weights {
			weights[k] = set.vector()
			build.VBROADCASTSS(at(ownX, k*floatBytes), weights[k])
		}
		sums := set.zeros(group)
		columns, x, y, left := rows.clone(), base("x"), base("y"), length("y")

		build.Comment("The diagonal block has no mirror image.")
		set.addDots(sums, columns, x)
		build.SUBQ(operand.U32(lanes), left)
		repeat("columns", left, lanes, func() {
			advance(lanes*floatBytes, columns.first, x, y)
			for offset := 0; offset < lanes*floatBytes; offset += set.bytes {
				xs, ys := set.vector(), set.vector()
				build.VMOVUPS(at(x, offset), xs)
				build.VMOVUPS(at(y, offset), ys)
				for k, sum := range sums {
					a := set.vector()
					build.VMOVUPS(columns.at(k, offset), a)
					build.VFMADD231PS(a, xs, sum)
					build.VFMADD231PS(a, weights[k], ys)
				}
				build.VMOVUPS(ys, at(y, offset))
			}
		})

		totals := set.totals(sums)
		build.VADDPS(at(ownY, 0), totals, totals)
		build.VMOVUPS(totals, at(ownY, 0))
		advance(group*floatBytes, ownY, ownX)
		rows.next()
	})
	end()
}

// addDots adds the products of lanes columns with x to each row's sum.
func (set isa) addDots(sums []reg.VecVirtual, rows rowGroup, x reg.Register) {
	for offset := 0; offset < lanes*floatBytes; offset += set.bytes {
		xs := set.vector()
		build.VMOVUPS(at(x, offset), xs)
		for k, sum := range sums {
			build.VFMADD231PS(rows.at(k, offset), xs, sum)
		}
	}
}

// totals adds up the lanes of each of four sums, into the lanes of one XMM.
func (set isa) totals(sums []reg.VecVirtual) reg.Register {
	if set.bytes == avx512.bytes {
		for _, sum := range sums {
			high := build.YMM()
			build.VEXTRACTF64X4(operand.U8(1), sum, high)
			build.VADDPS(high, sum.AsY(), sum.AsY())
		}
	}
	totals, others, high := build.YMM(), build.YMM(), build.XMM()
	build.VHADDPS(sums[1].AsY(), sums[0].AsY(), totals)
	build.VHADDPS(sums[3].AsY(), sums[2].AsY(), others)
	build.VHADDPS(others, totals, totals)
	build.VEXTRACTF128(operand.U8(1), totals, high)
	build.VADDPS(high, totals.AsX(), high)
	return high
}

// A rowGroup addresses four neighbouring rows.
type rowGroup struct {
	first, stride, threeStrides reg.Register
}

func newRowGroup() rowGroup {
	g := rowGroup{first: base("rows"), stride: byteCount("stride"), threeStrides: build.GP64()}
	build.LEAQ(operand.Mem{Base: g.stride, Index: g.stride, Scale: 2}, g.threeStrides)
	return g
}

func (g rowGroup) clone() rowGroup {
	g.first = clone(g.first)
	return g
}

func (g rowGroup) next() {
	build.LEAQ(operand.Mem{Base: g.first, Index: g.stride, Scale: group}, g.first)
}

func (g rowGroup) at(row, offset int) operand.Mem {
	switch row {
	case 0:
		return at(g.first, offset)
	case 3:
		return at(g.first, offset).Idx(g.threeStrides, 1)
	default:
		return at(g.first, offset).Idx(g.stride, uint8(row))
	}
}
