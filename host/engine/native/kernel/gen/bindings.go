package main

import (
	"fmt"
	"go/format"
	"strings"
)

// The signatures of the kernels that are not formulas.
const (
	tileSignature       = "(t *tile)"
	peakSignature       = "(rounds int)"
	rowDotsSignature    = "(dst, a []float32, stride int, x []float32)"
	columnSumsSignature = "(dst, src []float32, rows, stride int)"
	dotSignature        = "(x, y []float32) float64"
	sumSignature        = "(x []float32) float64"
	maxBitsSignature    = "(x []float32) uint32"
	moveSignature       = "(dst []float32, dstStride int, src []float32, srcStride, rows, cols int)"
)

// bindings is the Go file that declares an architecture's assembly, and has a
// function for each instruction set that installs its kernels in a kernelSet.
type bindings struct {
	declarations, installers strings.Builder
	suffix                   string
}

// installer records the kernels that generate adds under the given suffix.
func (b *bindings) installer(suffix string, generate func()) {
	b.suffix = suffix
	fmt.Fprintf(&b.installers, "func install%s(set *kernelSet) {\n", suffix)
	generate()
	b.installers.WriteString("}\n\n")
}

// instructionSet is the installer of a whole set.
func (b *bindings) instructionSet(suffix string, lanes, tileVectors int, generate func()) {
	b.installer(suffix, func() {
		b.install("lanes", lanes)
		b.install("tileVectors", tileVectors)
		generate()
	})
}

func (b *bindings) install(field string, value any) {
	fmt.Fprintf(&b.installers, "set.%s = %v\n", field, value)
}

// declare adds a function of the current instruction set, and returns its full name.
func (b *bindings) declare(name, signature string) string {
	name += b.suffix
	fmt.Fprintf(&b.declarations, "//go:noescape\nfunc %s%s\n\n", name, signature)
	return name
}

// kernel declares a function, and installs it in the field of its name.
func (b *bindings) kernel(name, signature string) string {
	symbol := b.declare(name, signature)
	b.install(name, symbol)
	return symbol
}

// tile declares the product kernel of one shape, and installs it in a field of type products.
func (b *bindings) tile(products string, rows, vectors int) string {
	symbol := b.declare(fmt.Sprintf("tile%dx%d", rows, vectors), tileSignature)
	b.install(fmt.Sprintf("%s.tiles[%d][%d]", products, rows-1, vectors-1), symbol)
	return symbol
}

// peakOf likewise declares and installs the loop that measures the peak.
func (b *bindings) peakOf(products string) string {
	symbol := b.declare("peak", peakSignature)
	b.install(products+".peak", symbol)
	return symbol
}

// mover declares and installs the two copying kernels of one register width.
func (b *bindings) mover(lanes int) (copyRows, transpose string) {
	copyRows = b.declare(fmt.Sprintf("copyRows%d", lanes), moveSignature)
	transpose = b.declare(fmt.Sprintf("transpose%d", lanes), moveSignature)
	b.install("movers", fmt.Sprintf("append(set.movers, mover{%d, %s, %s})", lanes, copyRows, transpose))
	return copyRows, transpose
}

func (b *bindings) write(name string) {
	source, err := format.Source([]byte(header + "package kernel\n\n" + b.installers.String() + b.declarations.String()))
	check(err)
	writeFile(name, source)
}
