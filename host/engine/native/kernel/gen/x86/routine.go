// Package x86 is the vocabulary in which the generators of packages kernel, conv and linalg write
// AVX-512 and AVX2 code from one description, on top of avo.
package x86

import (
	"flag"
	"go/token"
	"go/types"
	"log"
	"os"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// asm collects the output. avo's global context could neither include a header nor name a struct.
var asm = build.NewContext()

// Assembler returns the context to which this package adds its instructions, for callers to add theirs.
func Assembler() *build.Context { return asm }

// Generate writes the files that avo's flags name. The assembly includes the given headers.
func Generate(headers ...string) {
	commandLine := flag.NewFlagSet(os.Args[0], flag.ExitOnError)
	flags := build.NewFlags(commandLine)
	check(commandLine.Parse(os.Args[1:]))
	config := flags.Config()
	config.Passes = slices.Insert(config.Passes, 0, pass.Interface(pass.Func(func(file *ir.File) error {
		file.Includes = append(file.Includes, headers...)
		return nil
	})))
	config.Passes = slices.Insert(config.Passes, 2, pass.Interface(pass.FunctionPass(encodeBFloat16))) // just after pass.Compile
	if status := build.Main(config, asm); status != 0 {
		os.Exit(status)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Begin opens a routine, whose parameters may point to the named structs.
func Begin(name, signature string, structs ...string) {
	scope := types.NewPackage("generated", "generated")
	for _, name := range structs {
		object := types.NewTypeName(token.NoPos, scope, name, nil)
		types.NewNamed(object, types.NewStruct(nil, nil), nil)
		scope.Scope().Insert(object)
	}
	parsed, err := gotypes.ParseSignatureInPackage(scope, signature)
	check(err)
	asm.Function(name)
	asm.Signature(parsed)
	asm.Pragma("noescape")
}

// End returns from a routine.
func End() {
	asm.VZEROUPPER()
	asm.RET()
}

// Place returns where a parameter, or a field of one, lies in memory.
func Place(parameter gotypes.Component) Mem {
	resolved, err := parameter.Resolve()
	check(err)
	return resolved.Addr
}

// Argument loads an integer or a pointer.
func Argument(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

// StrideArgument loads a count of float32s, and converts it to bytes.
func StrideArgument(name string) reg.Register { return InBytes(Place(asm.Param(name))) }

// SliceBase loads the address of a slice argument's first element.
func SliceBase(name string) reg.Register { return asm.Load(asm.Param(name).Base(), asm.GP64()) }

// SliceLen loads the length of a slice argument.
func SliceLen(name string) reg.Register { return asm.Load(asm.Param(name).Len(), asm.GP64()) }
