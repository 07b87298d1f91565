package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // Instructions read as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // So do their operands.
	"github.com/mmcloughlin/avo/reg"
)

// The movers need no masks: where a length is not a whole number of steps, the
// last step is moved back to end with it, and writes some elements again.

func (x x86) movers() {
	copyRows, transpose := x.mover(x.lanes)
	x.copyRows(copyRows)
	x.transpose(transpose)
}

// overlapping runs body at positions 0, step, 2·step, … and last at length − step.
func overlapping(label string, length reg.Register, step int, body func(position reg.Register)) {
	position, last := GP64(), GP64()
	XORQ(position, position)
	LEAQ(Mem{Base: length, Disp: -step}, last)
	Label(label)
	CMPQ(position, last)
	CMOVQGT(last, position)
	body(position)
	ADDQ(U8(step), position)
	CMPQ(position, length)
	JL(LabelRef(label))
}

func (x x86) copyRows(symbol string) {
	begin(symbol, moveSignature)
	dst, dstStride := sliceBase("dst"), strideParam("dstStride")
	src, srcStride := sliceBase("src"), strideParam("srcStride")
	cols := intParam("cols")
	countDown("row", intParam("rows"), 1, func() {
		overlapping("col", cols, x.lanes, func(col reg.Register) {
			v := x.load(Mem{Base: src, Index: col, Scale: floatBytes})
			VMOVUPS(v, Mem{Base: dst, Index: col, Scale: floatBytes})
		})
		ADDQ(srcStride, src)
		ADDQ(dstStride, dst)
	})
	end()
}

// side is that of the squares that a transposition turns within 128 bits.
const side = 4

// transpose turns a vector's worth of rows at a time: by as many columns if there are enough, and else by four.
func (x x86) transpose(symbol string) {
	begin(symbol, moveSignature)
	if x.lanes > side {
		CMPQ(intParam("cols"), U8(x.lanes))
		JL(LabelRef("narrow"))
		x.transposeBy("wide", x.lanes)
		Label("narrow")
	}
	x.transposeBy("narrow", side)
}

// transposeBy loads each 4×4 square into a 128-bit lane, so no shuffle has to cross lanes. It is done
// with one row before it reads the next, since rows may lie so that they evict each other from the cache.
func (x x86) transposeBy(label string, width int) {
	dstRows := newStrided(strideParam("dstStride"), side)
	srcRows := newStrided(strideParam("srcStride"), side)
	cols := intParam("cols")
	overlapping(label+"_row", intParam("rows"), x.lanes, func(row reg.Register) {
		overlapping(label+"_col", cols, width, func(col reg.Register) {
			from := address("src", srcRows.stride, row, col)
			squares := make([][side]reg.VecVirtual, width/side)
			for lane := range x.lanes / side {
				for i := range side {
					for j := range squares {
						squares[j][i] = x.loadLane(squares[j][i], lane, srcRows.row(from, i).Offset(j*side*floatBytes))
					}
				}
				LEAQ(srcRows.row(from, side), from)
			}
			to := address("dst", dstRows.stride, col, row)
			for _, square := range squares {
				for i, v := range x.transposeSquares(square) {
					VMOVUPS(v, dstRows.row(to, i))
				}
				LEAQ(dstRows.row(to, side), to)
			}
		})
	})
	end()
}

// address points to element (i, j) of a slice argument.
func address(slice string, stride, i, j reg.Register) reg.Register {
	pointer := clone(i)
	IMULQ(stride, pointer)
	ADDQ(sliceBase(slice), pointer)
	LEAQ(Mem{Base: pointer, Index: j, Scale: floatBytes}, pointer)
	return pointer
}

// loadLane fills 128 bits of v. Lane 0 starts a new vector.
func (x x86) loadLane(v reg.VecVirtual, lane int, from Mem) reg.VecVirtual {
	switch {
	case lane == 0:
		v = x.vector()
		if x.avx512() {
			VBROADCASTF32X4(from, v)
		} else if x.lanes == 8 {
			VBROADCASTF128(from, v)
		} else {
			VMOVUPS(from, v)
		}
	case x.avx512():
		VINSERTF32X4(U8(lane), from, v, v)
	default:
		VINSERTF128(U8(lane), from, v, v)
	}
	return v
}

// transposeSquares interleaves rows twice, which transposes each lane's square.
func (x x86) transposeSquares(rows [4]reg.VecVirtual) [4]reg.VecVirtual {
	for range 2 {
		var mixed [4]reg.VecVirtual
		for i := range 2 {
			mixed[2*i], mixed[2*i+1] = x.vector(), x.vector()
			VUNPCKLPS(rows[i+2], rows[i], mixed[2*i])
			VUNPCKHPS(rows[i+2], rows[i], mixed[2*i+1])
		}
		rows = mixed
	}
	return rows
}
