package main

import (
	"github.com/mmcloughlin/avo/attr"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

var asm = x86.Assembler()

// x86Kernels generates the kernels for one width of vector register.
type x86Kernels struct {
	*bindings
	x86.ISA
	tileVectors int
}

func generateX86() {
	asm.ConstraintExpr("!purego")
	declared := new(bindings)
	x86Kernels{declared, x86.AVX512, 4}.generate()
	x86Kernels{declared, x86.AVX2, 2}.generate()
	declared.write("kernels_amd64.go")
	x86.Generate()
}

func (x x86Kernels) generate() {
	x.instructionSet(x.Name, x.Lanes, x.tileVectors, func() {
		x.install("prefetches", true)
		for rows := 1; rows <= tileRows; rows++ {
			for vectors := 1; vectors <= x.tileVectors; vectors++ {
				x.product(rows, vectors)
			}
		}
		x.peak()
		x.rowDots()
		for lanes := 4; lanes <= x.Lanes; lanes *= 2 {
			x86Kernels{bindings: x.bindings, ISA: x86.ISA{Lanes: lanes}}.movers()
		}
		for _, f := range formulas() {
			x.elementwise(f)
		}
		for _, f := range rowFormulas() {
			x.rowwise(f)
		}
		x.dot()
		x.sum()
		x.maxBits()
		x.columnSums()
	})
}

func begin(symbol, signature string) {
	x86.Begin(symbol, standalone(signature))
	asm.Attributes(attr.NOSPLIT)
}
