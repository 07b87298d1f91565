// Command conv writes the assembly of package conv, for AVX-512 and AVX2 from one description.
//
// Most routines take a pointer to a struct of that package, whose comment is their specification.
// They find its fields through go_asm.h, so the layout is written down only once.
package main

import (
	"flag"
	"go/token"
	"go/types"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// asm collects the output. avo's global context could neither include a header nor name a struct.
var asm = build.NewContext()

func main() {
	commandLine := flag.NewFlagSet("conv", flag.ExitOnError)
	flags := build.NewFlags(commandLine)
	if err := commandLine.Parse(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
	asm.ConstraintExpr("amd64,!purego")
	for _, set := range []isa{avx512, avx2} {
		set.products()
		set.transforms()
		set.pooling()
		set.strips()
	}
	sparse()

	config := flags.Config()
	config.Passes = slices.Insert(config.Passes, 0, pass.Interface(pass.Func(includeLayouts)))
	os.Exit(build.Main(config, asm))
}

func includeLayouts(file *ir.File) error {
	file.Includes = append(file.Includes, "go_asm.h")
	return nil
}

// begin opens a routine whose parameters may point to the package's structs.
func begin(name, signature, doc string) {
	structs := types.NewPackage("conv", "conv")
	for _, name := range []string{"product", "terms", "transform", "windows"} {
		object := types.NewTypeName(token.NoPos, structs, name, nil)
		types.NewNamed(object, types.NewStruct(nil, nil), nil)
		structs.Scope().Insert(object)
	}
	parsed, err := gotypes.ParseSignatureInPackage(structs, signature)
	if err != nil {
		log.Fatal(err)
	}
	asm.Function(name)
	asm.Signature(parsed)
	asm.Doc(name + " " + doc)
	asm.Pragma("noescape")
}

func end() {
	asm.VZEROUPPER()
	asm.RET()
}

// field addresses a struct's field by its names in go_asm.h, such as product_finish, finish_bias.
func field(pointer reg.Register, path ...string) operand.Mem {
	return operand.Mem{Base: pointer, Symbol: operand.Symbol{Name: strings.Join(path, "+")}}
}

// lengthOf addresses the length of the slice at the given place.
func lengthOf(slice operand.Mem) operand.Mem { return slice.Offset(8) }

// word copies an operand to a new register.
func word(source operand.Op) reg.GPVirtual {
	r := asm.GP64()
	asm.MOVQ(source, r)
	return r
}

// inBytes loads a count of float32s, and converts it to bytes.
func inBytes(source operand.Op) reg.GPVirtual {
	r := word(source)
	asm.SHLQ(operand.U8(2), r)
	return r
}

// spill keeps a register's value on the stack.
func spill(r reg.Register) operand.Mem {
	slot := asm.AllocLocal(8)
	asm.MOVQ(r, slot)
	return slot
}

func at(pointer reg.Register) operand.Mem { return operand.Mem{Base: pointer} }

// element addresses the index-th float32 from a pointer.
func element(pointer, index reg.Register) operand.Mem { return at(pointer).Idx(index, floatBytes) }
