// Command linalg writes the assembly of package linalg. Each routine equals the
// Go function of the same name there, which is its specification.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

var asm = x86.Assembler()

// isa has this command's routines as its methods.
type isa struct{ x86.ISA }

func main() {
	asm.ConstraintExpr("amd64,!purego")
	avx2 := isa{x86.AVX2}
	for _, set := range []isa{{x86.AVX512}, avx2} {
		set.subtractRows()
		set.dotRows()
		set.symmetricStrip()
	}
	// These wait on the divider, which wider vectors don't speed up.
	avx2.poleSums()
	avx2.poleQuotients()
	x86.Generate()
}

func (set isa) begin(routine, signature string) {
	name := routine + set.Name
	x86.Begin(name, signature)
	asm.Attributes(attr.NOSPLIT)
	asm.Doc(fmt.Sprintf("%s equals %sGo.", name, routine))
}
