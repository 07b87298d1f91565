// Command linalg writes the assembly of package linalg. Each routine equals the
// Go function of the same name there, which is its specification.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa is an instruction set's name and its vector registers.
type isa struct {
	name   string
	bytes  int
	vector func() reg.VecVirtual
}

var (
	avx512 = isa{name: "AVX512", bytes: 64, vector: build.ZMM}
	avx2   = isa{name: "AVX2", bytes: 32, vector: build.YMM}
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, set := range []isa{avx512, avx2} {
		set.subtractRows()
		set.dotRows()
		set.symmetricStrip()
	}
	// These wait on the divider, which wider vectors don't speed up.
	avx2.poleSums()
	avx2.poleQuotients()
	build.Generate()
}

func (set isa) begin(routine, signature string) {
	name := routine + set.name
	build.TEXT(name, build.NOSPLIT, signature)
	build.Doc(fmt.Sprintf("%s equals %sGo.", name, routine))
	build.Pragma("noescape")
}

func end() {
	build.VZEROUPPER()
	build.RET()
}

// zeros returns n cleared registers.
func (set isa) zeros(n int) []reg.VecVirtual {
	registers := make([]reg.VecVirtual, n)
	for i := range registers {
		registers[i] = set.vector()
		build.VXORPS(registers[i], registers[i], registers[i])
	}
	return registers
}

// repeat emits: for ; left >= step; left -= step { body() }.
func repeat(label string, left reg.Register, step int, body func()) {
	build.JMP(operand.LabelRef(label + "Test"))
	build.Label(label)
	body()
	build.SUBQ(operand.U32(step), left)
	build.Label(label + "Test")
	build.CMPQ(left, operand.U32(step))
	build.JGE(operand.LabelRef(label))
}

func base(slice string) reg.Register {
	return build.Load(build.Param(slice).Base(), build.GP64())
}

func length(slice string) reg.Register {
	return build.Load(build.Param(slice).Len(), build.GP64())
}

// byteCount loads a parameter that counts float32s, and converts it to bytes.
func byteCount(name string) reg.Register {
	count := build.Load(build.Param(name), build.GP64())
	build.SHLQ(operand.U8(2), count)
	return count
}

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func advance(bytes int, pointers ...reg.Register) {
	for _, pointer := range pointers {
		build.ADDQ(operand.U32(bytes), pointer)
	}
}

func at(pointer reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: offset}
}
