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
	paired      bool // the products take words of two bfloat16 values
}

func generateX86() {
	asm.ConstraintExpr("!purego")
	declared := new(bindings)
	avx512 := x86Kernels{bindings: declared, ISA: x86.AVX512, tileVectors: 4}
	avx512.generate()
	x86Kernels{bindings: declared, ISA: x86.AVX2, tileVectors: 2}.generate()
	avx512.generatePairs()
	declared.write("kernels_amd64.go")
	x86.Generate()
}

func (x x86Kernels) generate() {
	x.instructionSet(x.Name, x.Lanes, x.tileVectors, func() {
		x.install("prefetches", true)
		x.products()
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
