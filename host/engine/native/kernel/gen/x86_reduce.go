package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // Instructions read as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // So do their operands.
	"github.com/mmcloughlin/avo/reg"
)

// reduceWays is how many vectors a reduction takes at a time, each with sums of its own.
const reduceWays = 4

// widen reads a vector as two of float64.
func (a access) widen(from Mem) [2]reg.VecVirtual {
	low, high := a.vector(), a.vector()
	if a.mask == nil {
		VCVTPS2PD(from, low)
		VCVTPS2PD(from.Offset(a.bytes()/2), high)
	} else {
		v := a.read(from)
		VCVTPS2PD(a.lowerHalf(v), low)
		VCVTPS2PD(a.upperHalf(v), high)
	}
	return [2]reg.VecVirtual{low, high}
}

// foldAll combines the vectors into one of 128 bits.
func (x x86) foldAll(vectors []reg.VecVirtual, combine func(...Op)) reg.Register {
	for _, v := range vectors[1:] {
		combine(v, vectors[0], vectors[0])
	}
	return x.fold(vectors[0], combine)
}

// foldLanes combines the four lanes of 128 bits.
func foldLanes(v reg.Register, combine func(...Op)) reg.Register {
	const swapPairs, swapNeighbours = 0b01_00_11_10, 0b10_11_00_01
	for _, order := range []U8{swapPairs, swapNeighbours} {
		swapped := XMM()
		VPSHUFD(order, v, swapped)
		combine(swapped, v, v)
	}
	return v
}

// returnTotal returns the sum of all the float64 lanes.
func (x x86) returnTotal(sums []reg.VecVirtual) {
	total := x.foldAll(sums, VADDPD)
	VHADDPD(total, total, total)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

func (x x86) dot() {
	begin(x.kernel("dot", dotSignature), dotSignature)
	left, right, sums := sliceBase("x"), sliceBase("y"), x.zeros(2*reduceWays)
	x.sweep(sliceLen("x"), reduceWays, func(a access, ways int, at locator) {
		for way := range ways {
			factors := a.widen(at(right, way))
			for half, v := range a.widen(at(left, way)) {
				VFMADD231PD(v, factors[half], sums[2*way+half])
			}
		}
	})
	x.returnTotal(sums)
}

func (x x86) sum() {
	begin(x.kernel("sum", sumSignature), sumSignature)
	values, sums := sliceBase("x"), x.zeros(2*reduceWays)
	x.sweep(sliceLen("x"), reduceWays, func(a access, ways int, at locator) {
		for way := range ways {
			for half, v := range a.widen(at(values, way)) {
				VADDPD(v, sums[2*way+half], sums[2*way+half])
			}
		}
	})
	x.returnTotal(sums)
}

// maxBits compares magnitudes as integers, an order in which NaN is the largest.
func (x x86) maxBits() {
	begin(x.kernel("maxBits", maxBitsSignature), maxBitsSignature)
	values, largest, magnitude := sliceBase("x"), x.zeros(reduceWays), x.constant(signMask-1)
	x.sweep(sliceLen("x"), reduceWays, func(a access, ways int, at locator) {
		for way := range ways {
			v := a.read(at(values, way))
			VANDPS(magnitude, v, v)
			VPMAXSD(v, largest[way], largest[way])
		}
	})
	result := GP32()
	VMOVD(foldLanes(x.foldAll(largest, VPMAXSD), VPMAXSD), result)
	Store(result, ReturnIndex(0))
	end()
}

// columnSums goes down the matrix once for each few vectors of columns, adding in float64.
func (x x86) columnSums() {
	begin(x.kernel("columnSums", columnSumsSignature), columnSumsSignature)
	dst, src, stride := sliceBase("dst"), sliceBase("src"), strideParam("stride")
	passes := 0
	x.sweep(sliceLen("dst"), reduceWays, func(a access, ways int, at locator) {
		passes++
		row, sums := clone(src), x.zeros(2*ways)
		countDown(fmt.Sprintf("pass%d", passes), intParam("rows"), 1, func() {
			for way := range ways {
				for half, v := range a.widen(at(row, way)) {
					VADDPD(v, sums[2*way+half], sums[2*way+half])
				}
			}
			ADDQ(stride, row)
		})
		for way := range ways {
			a.write(x.narrow(sums[2*way], sums[2*way+1]), at(dst, way))
		}
	})
	end()
}

// narrow is the inverse of widen. It overwrites its operands.
func (x x86) narrow(low, high reg.VecVirtual) reg.VecVirtual {
	if x.avx512() {
		VCVTPD2PS(low, low.AsY())
		VCVTPD2PS(high, high.AsY())
		VINSERTF64X4(U8(1), high.AsY(), low, low)
	} else {
		VCVTPD2PSY(low, low.AsX())
		VCVTPD2PSY(high, high.AsX())
		VINSERTF128(U8(1), high.AsX(), low, low)
	}
	return low
}
