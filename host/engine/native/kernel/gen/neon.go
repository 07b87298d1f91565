package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

const (
	neonLanes       = 4
	neonBytes       = neonLanes * floatBytes
	neonTileVectors = 4
)

// neon writes arm64 assembly as text. Integer registers are named by strings,
// and vector registers by their numbers.
type neon struct {
	bindings
	text      strings.Builder
	signature *gotypes.Signature
	labels    int
}

func generateNEON() {
	n := new(neon)
	n.instructionSet("NEON", neonLanes, neonTileVectors, func() {
		for rows := 1; rows <= tileRows; rows++ {
			for vectors := 1; vectors <= neonTileVectors; vectors++ {
				n.product(rows, vectors)
			}
		}
		n.peak()
		n.rowDots()
		copyRows, transpose := n.mover(neonLanes)
		n.copyRows(copyRows)
		n.transpose(transpose)
		for _, f := range formulas() {
			n.elementwise(f)
		}
		for _, f := range rowFormulas() {
			n.rowwise(f)
		}
		n.dot()
		n.sum()
		n.maxBits()
		n.columnSums()
	})
	n.write("kernels_arm64.go")
	writeFile("kernels_arm64.s", []byte(header+"#include \"textflag.h\"\n"+n.text.String()))
}

// instruction is one on vectors. Go's assembler lacks most of them, so all are
// written as words. They work on four 32-bit lanes unless named otherwise.
type instruction struct {
	name     string
	encoding uint32
}

var (
	fadd   = instruction{"fadd", 0x4e20d400}
	fsub   = instruction{"fsub", 0x4ea0d400}
	fmul   = instruction{"fmul", 0x6e20dc00}
	fdiv   = instruction{"fdiv", 0x6e20fc00}
	fmla   = instruction{"fmla", 0x4e20cc00}
	fmax   = instruction{"fmax", 0x4e20f400}
	fmin   = instruction{"fmin", 0x4ea0f400}
	fmaxp  = instruction{"fmaxp", 0x6e20f400}
	faddp  = instruction{"faddp", 0x6e20d400}
	fsqrt  = instruction{"fsqrt", 0x6ea1f800}
	scvtf  = instruction{"scvtf", 0x4e21d800}
	fcmeq  = instruction{"fcmeq", 0x4e20e400}
	fcmge  = instruction{"fcmge", 0x6e20e400}
	fcmgt  = instruction{"fcmgt", 0x6ea0e400}
	and    = instruction{"and", 0x4e201c00}
	orr    = instruction{"orr", 0x4ea01c00}
	eor    = instruction{"eor", 0x6e201c00}
	bsl    = instruction{"bsl", 0x6e601c00}
	addInt = instruction{"add", 0x4ea08400}
	subInt = instruction{"sub", 0x6ea08400}
	umax   = instruction{"umax", 0x6ea06400}
	umaxv  = instruction{"umaxv", 0x6eb0a800}
	zip1   = instruction{"zip1", 0x4e803800}
	zip2   = instruction{"zip2", 0x4e807800}

	fcvtl   = instruction{"fcvtl", 0x0e617800}
	fcvtl2  = instruction{"fcvtl2", 0x4e617800}
	fcvtn   = instruction{"fcvtn", 0x0e616800}
	fcvtn2  = instruction{"fcvtn2", 0x4e616800}
	fadd2D  = instruction{"fadd.2d", 0x4e60d400}
	fmla2D  = instruction{"fmla.2d", 0x4e60cc00}
	faddp2D = instruction{"faddp.2d", 0x6e60d400}
)

func shl(count uint32) instruction {
	return instruction{fmt.Sprint("shl #", count), 0x4f005400 | (32+count)<<16}
}

func sshr(count uint32) instruction {
	return instruction{fmt.Sprint("sshr #", count), 0x4f000400 | (64-count)<<16}
}

// op emits an instruction, with its registers in Arm's order: the result first.
func (n *neon) op(in instruction, registers ...int) {
	fields := []int{0, 5, 16}
	word, names := in.encoding, make([]string, len(registers))
	for i, register := range registers {
		word |= uint32(register) << fields[i]
		names[i] = fmt.Sprint("v", register)
	}
	n.emit("WORD $0x%08x // %s %s", word, in.name, strings.Join(names, ", "))
}

func (n *neon) emit(format string, args ...any) {
	fmt.Fprintf(&n.text, "\t"+format+"\n", args...)
}

func (n *neon) newLabel(name string) string {
	n.labels++
	return fmt.Sprint(name, n.labels)
}

func (n *neon) label(name string) {
	fmt.Fprintf(&n.text, "\n%s:\n", name)
}

func (n *neon) begin(symbol, signature string) {
	parsed, err := gotypes.ParseSignature(standalone(signature))
	check(err)
	n.signature, n.labels = parsed, 0
	fmt.Fprintf(&n.text, "\n// func %s%s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", symbol, signature, symbol, parsed.Bytes())
}

// frame returns the address of an argument or result.
func frame(component gotypes.Component) string {
	basic, err := component.Resolve()
	check(err)
	return basic.Addr.Asm()
}

func (n *neon) param(name string) gotypes.Component { return n.signature.Params().Lookup(name) }
func (n *neon) result() string                      { return frame(n.signature.Results().At(0)) }

func (n *neon) loadInt(name, to string)    { n.emit("MOVD %s, %s", frame(n.param(name)), to) }
func (n *neon) loadStride(name, to string) { n.inBytes(frame(n.param(name)), to) }
func (n *neon) loadBase(name, to string)   { n.emit("MOVD %s, %s", frame(n.param(name).Base()), to) }
func (n *neon) loadLen(name, to string)    { n.emit("MOVD %s, %s", frame(n.param(name).Len()), to) }

// inBytes loads a count of float32s, and converts it to bytes.
func (n *neon) inBytes(from, to string) {
	n.emit("MOVD %s, %s", from, to)
	n.emit("LSL $2, %s", to)
}

// temporary is the integer register that any few lines may overwrite.
const temporary = "R17"

// constant puts the same 32 bits in every lane.
func (n *neon) constant(bits uint32, to int) {
	n.emit("MOVD $0x%08x, %s", bits, temporary)
	n.emit("VDUP %s, V%d.S4", temporary, to)
}

// broadcast does so with the word at an address.
func (n *neon) broadcast(from string, to int) {
	n.emit("FMOVS %s, F%d", from, to)
	n.emit("VDUP V%d.S[0], V%d.S4", to, to)
}

func (n *neon) clear(first, count int) {
	for v := first; v < first+count; v++ {
		n.op(eor, v, v, v)
	}
}

func (n *neon) move(to, from int) { n.op(orr, to, from, from) }

// skipIf runs body unless the branch, such as "CBZ R1," or "BEQ", is taken.
func (n *neon) skipIf(branch string, body func()) {
	skip := n.newLabel("skip")
	n.emit("%s %s", branch, skip)
	body()
	n.label(skip)
}

// countDown runs body while count is at least step, and takes step from count each time.
func (n *neon) countDown(count string, step int, body func()) {
	loop := n.newLabel("loop")
	n.emit("SUBS $%d, %s", step, count)
	n.skipIf("BLT", func() {
		n.label(loop)
		body()
		n.emit("SUBS $%d, %s", step, count)
		n.emit("BGE %s", loop)
	})
	n.emit("ADD $%d, %s", step, count)
}

// piece is a whole vector, or one element in a vector that is otherwise zero.
type piece struct {
	*neon
	mnemonic string
	bytes    int
}

// next loads from a pointer and moves it on; put stores likewise.
func (p piece) next(pointer string, to int) {
	p.emit("%s.P %d(%s), F%d", p.mnemonic, p.bytes, pointer, to)
}

func (p piece) put(from int, pointer string) {
	p.emit("%s.P F%d, %d(%s)", p.mnemonic, from, p.bytes, pointer)
}

// sweep walks over count elements: ways vectors at a time, then one, then
// element by element, as NEON has no masks.
func (n *neon) sweep(count string, ways int, body func(p piece, way int)) {
	for _, step := range slices.Compact([]int{ways, 1}) {
		n.countDown(count, step*neonLanes, func() {
			for way := range step {
				body(piece{n, "FMOVQ", neonBytes}, way)
			}
		})
	}
	n.countDown(count, 1, func() { body(piece{n, "FMOVS", floatBytes}, 0) })
}
