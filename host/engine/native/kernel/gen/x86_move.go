package main

import (
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// The movers need no masks: where a length is not a whole number of steps, the
// last step is moved back to end with it, and writes some elements again.

func (x x86Kernels) movers() {
	copyRows, transpose := x.mover(x.Lanes)
	x.copyRows(copyRows)
	x.transpose(transpose)
}

// overlapping runs body at positions 0, step, 2·step, … and last at length − step.
func overlapping(label string, length reg.Register, step int, body func(position reg.Register)) {
	position, last := asm.GP64(), asm.GP64()
	asm.XORQ(position, position)
	asm.LEAQ(Mem{Base: length, Disp: -step}, last)
	asm.Label(label)
	asm.CMPQ(position, last)
	asm.CMOVQGT(last, position)
	body(position)
	asm.ADDQ(U8(step), position)
	asm.CMPQ(position, length)
	asm.JL(LabelRef(label))
}

func (x x86Kernels) copyRows(symbol string) {
	begin(symbol, moveSignature)
	dst, dstStride := x86.SliceBase("dst"), x86.StrideArgument("dstStride")
	src, srcStride := x86.SliceBase("src"), x86.StrideArgument("srcStride")
	cols := x86.Argument("cols")
	x86.CountDown("row", x86.Argument("rows"), 1, func() {
		overlapping("col", cols, x.Lanes, func(col reg.Register) {
			v := x.Load(x86.Element(src, col), nil)
			asm.VMOVUPS(v, x86.Element(dst, col))
		})
		asm.ADDQ(srcStride, src)
		asm.ADDQ(dstStride, dst)
	})
	x86.End()
}

// side is that of the squares that a transposition turns within 128 bits.
const side = 4

// transpose turns a vector's worth of rows at a time: by as many columns if there are enough, and else by four.
func (x x86Kernels) transpose(symbol string) {
	begin(symbol, moveSignature)
	if x.Lanes > side {
		asm.CMPQ(x86.Argument("cols"), U8(x.Lanes))
		asm.JL(LabelRef("narrow"))
		x.transposeBy("wide", x.Lanes)
		asm.Label("narrow")
	}
	x.transposeBy("narrow", side)
}

// transposeBy loads each 4×4 square into a 128-bit lane, so no shuffle has to cross lanes. It is done
// with one row before it reads the next, since rows may lie so that they evict each other from the cache.
func (x x86Kernels) transposeBy(label string, width int) {
	dstRows := x86.NewStrided(x86.StrideArgument("dstStride"), side)
	srcRows := x86.NewStrided(x86.StrideArgument("srcStride"), side)
	cols := x86.Argument("cols")
	overlapping(label+"_row", x86.Argument("rows"), x.Lanes, func(row reg.Register) {
		overlapping(label+"_col", cols, width, func(col reg.Register) {
			from := address("src", srcRows.Stride, row, col)
			squares := make([][side]reg.VecVirtual, width/side)
			for lane := range x.Lanes / side {
				for i := range side {
					for j := range squares {
						squares[j][i] = x.loadLane(squares[j][i], lane, srcRows.Row(from, i).Offset(j*side*x86.FloatBytes))
					}
				}
				asm.LEAQ(srcRows.Row(from, side), from)
			}
			to := address("dst", dstRows.Stride, col, row)
			for _, square := range squares {
				for i, v := range x.transposeSquares(square) {
					asm.VMOVUPS(v, dstRows.Row(to, i))
				}
				asm.LEAQ(dstRows.Row(to, side), to)
			}
		})
	})
	x86.End()
}

// address points to element (i, j) of a slice argument.
func address(slice string, stride, i, j reg.Register) reg.Register {
	pointer := x86.Word(i)
	asm.IMULQ(stride, pointer)
	asm.ADDQ(x86.SliceBase(slice), pointer)
	asm.LEAQ(x86.Element(pointer, j), pointer)
	return pointer
}

// loadLane fills 128 bits of v. Lane 0 starts a new vector.
func (x x86Kernels) loadLane(v reg.VecVirtual, lane int, from Mem) reg.VecVirtual {
	switch {
	case lane == 0:
		v = x.Vector()
		if x.IsAVX512() {
			asm.VBROADCASTF32X4(from, v)
		} else if x.Lanes == 8 {
			asm.VBROADCASTF128(from, v)
		} else {
			asm.VMOVUPS(from, v)
		}
	case x.IsAVX512():
		asm.VINSERTF32X4(U8(lane), from, v, v)
	default:
		asm.VINSERTF128(U8(lane), from, v, v)
	}
	return v
}

// transposeSquares interleaves rows twice, which transposes each lane's square.
func (x x86Kernels) transposeSquares(rows [4]reg.VecVirtual) [4]reg.VecVirtual {
	for range 2 {
		var mixed [4]reg.VecVirtual
		for i := range 2 {
			mixed[2*i], mixed[2*i+1] = x.Vector(), x.Vector()
			asm.VUNPCKLPS(rows[i+2], rows[i], mixed[2*i])
			asm.VUNPCKHPS(rows[i+2], rows[i], mixed[2*i+1])
		}
		rows = mixed
	}
	return rows
}
