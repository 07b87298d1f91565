package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// reduceWays is how many vectors a reduction takes at a time, each with sums of its own.
const reduceWays = 4

// widen reads a vector as two of float64.
func (x x86Kernels) widen(from Mem, m x86.Mask) [2]reg.VecVirtual {
	low, high := x.Vector(), x.Vector()
	if m == nil {
		asm.VCVTPS2PD(from, low)
		asm.VCVTPS2PD(from.Offset(x.Bytes()/2), high)
	} else {
		v := x.Load(from, m)
		asm.VCVTPS2PD(x.LowerHalf(v), low)
		asm.VCVTPS2PD(x.UpperHalf(v), high)
	}
	return [2]reg.VecVirtual{low, high}
}

// foldAll combines the vectors into one of 128 bits.
func (x x86Kernels) foldAll(vectors []reg.VecVirtual, combine func(...Op)) reg.Register {
	for _, v := range vectors[1:] {
		combine(v, vectors[0], vectors[0])
	}
	return x.Fold(vectors[0], combine)
}

// foldLanes combines the four lanes of 128 bits.
func foldLanes(v reg.Register, combine func(...Op)) reg.Register {
	const swapPairs, swapNeighbours = 0b01_00_11_10, 0b10_11_00_01
	for _, order := range []U8{swapPairs, swapNeighbours} {
		swapped := asm.XMM()
		asm.VPSHUFD(order, v, swapped)
		combine(swapped, v, v)
	}
	return v
}

// returnTotal returns the sum of all the float64 lanes.
func (x x86Kernels) returnTotal(sums []reg.VecVirtual) {
	total := x.foldAll(sums, asm.VADDPD)
	asm.VHADDPD(total, total, total)
	asm.VZEROUPPER()
	asm.Store(total, asm.ReturnIndex(0))
	asm.RET()
}

func (x x86Kernels) dot() {
	begin(x.kernel("dot", dotSignature), dotSignature)
	left, right, sums := x86.SliceBase("x"), x86.SliceBase("y"), x.Zeros(2*reduceWays)
	x.EachVectorUnrolled(x86.SliceLen("x"), reduceWays, func(m x86.Mask, ways int, at x86.Locator) {
		for way := range ways {
			factors := x.widen(at(right, way), m)
			for half, v := range x.widen(at(left, way), m) {
				asm.VFMADD231PD(v, factors[half], sums[2*way+half])
			}
		}
	})
	x.returnTotal(sums)
}

// addWide adds so many vectors of a slice to their sums, which are two for each.
func (x x86Kernels) addWide(sums []reg.VecVirtual, slice reg.Register, m x86.Mask, ways int, at x86.Locator) {
	for way := range ways {
		for half, v := range x.widen(at(slice, way), m) {
			asm.VADDPD(v, sums[2*way+half], sums[2*way+half])
		}
	}
}

func (x x86Kernels) sum() {
	begin(x.kernel("sum", sumSignature), sumSignature)
	values, sums := x86.SliceBase("x"), x.Zeros(2*reduceWays)
	x.EachVectorUnrolled(x86.SliceLen("x"), reduceWays, func(m x86.Mask, ways int, at x86.Locator) {
		x.addWide(sums, values, m, ways, at)
	})
	x.returnTotal(sums)
}

// maxBits compares magnitudes as integers, an order in which NaN is the largest.
func (x x86Kernels) maxBits() {
	begin(x.kernel("maxBits", maxBitsSignature), maxBitsSignature)
	values, largest, magnitude := x86.SliceBase("x"), x.Zeros(reduceWays), x.Constant(signMask-1)
	x.EachVectorUnrolled(x86.SliceLen("x"), reduceWays, func(m x86.Mask, ways int, at x86.Locator) {
		for way := range ways {
			v := x.Load(at(values, way), m)
			asm.VANDPS(magnitude, v, v)
			asm.VPMAXSD(v, largest[way], largest[way])
		}
	})
	result := asm.GP32()
	asm.VMOVD(foldLanes(x.foldAll(largest, asm.VPMAXSD), asm.VPMAXSD), result)
	asm.Store(result, asm.ReturnIndex(0))
	x86.End()
}

// columnSums goes down the matrix once for each few vectors of columns, adding in float64.
func (x x86Kernels) columnSums() {
	begin(x.kernel("columnSums", columnSumsSignature), columnSumsSignature)
	dst, src, stride := x86.SliceBase("dst"), x86.SliceBase("src"), x86.StrideArgument("stride")
	passes := 0
	x.EachVectorUnrolled(x86.SliceLen("dst"), reduceWays, func(m x86.Mask, ways int, at x86.Locator) {
		passes++
		row, sums := x86.Word(src), x.Zeros(2*ways)
		x86.CountDown(fmt.Sprintf("pass%d", passes), x86.Argument("rows"), 1, func() {
			x.addWide(sums, row, m, ways, at)
			asm.ADDQ(stride, row)
		})
		for way := range ways {
			x.Store(x.narrow(sums[2*way], sums[2*way+1]), at(dst, way), m)
		}
	})
	x86.End()
}

// narrow is the inverse of widen. It overwrites its operands.
func (x x86Kernels) narrow(low, high reg.VecVirtual) reg.VecVirtual {
	if x.IsAVX512() {
		asm.VCVTPD2PS(low, low.AsY())
		asm.VCVTPD2PS(high, high.AsY())
		asm.VINSERTF64X4(U8(1), high.AsY(), low, low)
	} else {
		asm.VCVTPD2PSY(low, low.AsX())
		asm.VCVTPD2PSY(high, high.AsX())
		asm.VINSERTF128(U8(1), high.AsX(), low, low)
	}
	return low
}
