// Command conv writes the assembly of package conv, for AVX-512 and AVX2 from one description.
//
// Most routines take a pointer to a struct of that package, whose comment is their specification.
// They find its fields through go_asm.h, so the layout is written down only once.
package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

var asm = x86.Assembler()

// isa has this command's kernels as its methods.
type isa struct {
	x86.ISA
	paired bool // the products take words of two bfloat16 values
}

// suffix ends the names of the products.
func (set isa) suffix() string {
	if set.paired {
		return "Pairs"
	}
	return set.Name
}

func main() {
	asm.ConstraintExpr("amd64,!purego")
	for _, set := range []isa{{ISA: x86.AVX512}, {ISA: x86.AVX2}} {
		set.products()
		set.multiplyPlanes()
		set.transforms()
		set.pooling()
		set.strips()
	}
	isa{x86.AVX512, true}.products()
	isa{ISA: x86.AVX2}.sparse()
	x86.Generate("go_asm.h")
}

// begin opens a routine whose parameters may point to the package's structs.
func begin(name, signature, doc string) {
	x86.Begin(name, signature, "planeProduct", "product", "terms", "transform", "windows")
	asm.Doc(name + " " + doc)
}

// field addresses a struct's field by its names in go_asm.h, such as product_finish, finish_bias.
func field(pointer reg.Register, path ...string) Mem {
	return Mem{Base: pointer, Symbol: Symbol{Name: strings.Join(path, "+")}}
}

// lengthOf addresses the length of the slice at the given place.
func lengthOf(slice Mem) Mem { return slice.Offset(8) }
