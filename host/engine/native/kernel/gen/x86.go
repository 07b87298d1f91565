package main

import (
	"fmt"
	"slices"
	"sync"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // Instructions read as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // So do their operands.
	"github.com/mmcloughlin/avo/reg"
)

// x86 generates the kernels for one width of vector register.
type x86 struct {
	*bindings
	lanes       int
	tileVectors int
}

func generateX86() {
	ConstraintExpr("!purego")
	declared := new(bindings)
	x86{declared, 16, 4}.generate("AVX512")
	x86{declared, 8, 2}.generate("AVX2")
	declared.write("kernels_amd64.go")
	Generate()
}

func (x x86) generate(suffix string) {
	x.instructionSet(suffix, x.lanes, x.tileVectors, func() {
		x.install("prefetches", true)
		for rows := 1; rows <= tileRows; rows++ {
			for vectors := 1; vectors <= x.tileVectors; vectors++ {
				x.product(rows, vectors)
			}
		}
		x.peak()
		x.rowDots()
		for lanes := 4; lanes <= x.lanes; lanes *= 2 {
			x86{bindings: x.bindings, lanes: lanes}.movers()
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

func (x x86) avx512() bool { return x.lanes == 16 }
func (x x86) bytes() int   { return x.lanes * floatBytes }

func begin(symbol, signature string) {
	TEXT(symbol, NOSPLIT, standalone(signature))
}

func end() {
	VZEROUPPER()
	RET()
}

func (x x86) vector() reg.VecVirtual {
	switch x.lanes {
	case 16:
		return ZMM()
	case 8:
		return YMM()
	}
	return XMM()
}

func (x x86) zeros(count int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, count)
	for i := range vectors {
		vectors[i] = x.vector()
		VXORPS(vectors[i], vectors[i], vectors[i])
	}
	return vectors
}

func (x x86) load(from Mem) reg.VecVirtual {
	v := x.vector()
	VMOVUPS(from, v)
	return v
}

func (x x86) broadcast(from Mem) reg.VecVirtual {
	v := x.vector()
	VBROADCASTSS(from, v)
	return v
}

var constants = map[uint32]Mem{}

func (x x86) constant(bits uint32) reg.VecVirtual {
	if _, known := constants[bits]; !known {
		constants[bits] = ConstData(fmt.Sprintf("bits%08x", bits), U32(bits))
	}
	return x.broadcast(constants[bits])
}

func intParam(name string) reg.Register  { return Load(Param(name), GP64()) }
func sliceBase(name string) reg.Register { return Load(Param(name).Base(), GP64()) }
func sliceLen(name string) reg.Register  { return Load(Param(name).Len(), GP64()) }

// strideParam loads a stride, in bytes.
func strideParam(name string) reg.Register {
	stride := intParam(name)
	SHLQ(U8(2), stride)
	return stride
}

func clone(from Op) reg.Register {
	r := GP64()
	MOVQ(from, r)
	return r
}

// countDown runs body while count is at least step, and takes step from count each time.
func countDown(label string, count reg.Register, step int, body func()) {
	SUBQ(U32(step), count)
	JL(LabelRef(label + "_done"))
	Label(label)
	body()
	SUBQ(U32(step), count)
	JGE(LabelRef(label))
	Label(label + "_done")
	ADDQ(U32(step), count)
}

// strided addresses up to six rows that lie a stride apart, from one pointer.
type strided struct {
	stride, triple, quintuple reg.Register
}

func newStrided(stride reg.Register, rows int) strided {
	s := strided{stride, GP64(), GP64()}
	if rows > 3 {
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, s.triple)
	}
	if rows > 5 {
		LEAQ(Mem{Base: stride, Index: stride, Scale: 4}, s.quintuple)
	}
	return s
}

func (s strided) row(base reg.Register, i int) Mem {
	switch i {
	case 0:
		return Mem{Base: base}
	case 3:
		return Mem{Base: base, Index: s.triple, Scale: 1}
	case 5:
		return Mem{Base: base, Index: s.quintuple, Scale: 1}
	}
	return Mem{Base: base, Index: s.stride, Scale: uint8(i)}
}

// access reads and writes vectors: whole ones, or only the lanes of a mask.
type access struct {
	x86
	mask reg.Register
}

func (x x86) whole() access { return access{x86: x} }

// maskTable is eight lanes of ones and eight of zeros. A window on it is an AVX2 mask.
var maskTable = sync.OnceValue(func() Mem {
	table := GLOBL("maskTable", RODATA|NOPTR)
	for i := range 16 {
		DATA(i*floatBytes, I32(i/8-1))
	}
	return table
})

// first gives access to the first count lanes.
func (x x86) first(count reg.Register) access {
	if x.avx512() {
		ones, mask := GP64(), K()
		MOVQ(I32(-1), ones)
		BZHIQ(count, ones, ones)
		KMOVW(ones.As32(), mask)
		return access{x, mask}
	}
	table, back := GP64(), clone(count)
	LEAQ(maskTable(), table)
	NEGQ(back)
	return access{x, x.load(Mem{Base: table, Index: back, Scale: floatBytes, Disp: x.bytes()})}
}

// read leaves zero in the lanes outside the mask.
func (a access) read(from Mem) reg.VecVirtual {
	v := a.vector()
	switch {
	case a.mask == nil:
		VMOVUPS(from, v)
	case a.avx512():
		VMOVUPS_Z(from, a.mask, v)
	default:
		VMASKMOVPS(from, a.mask, v)
	}
	return v
}

func (a access) write(v reg.VecVirtual, to Mem) {
	switch {
	case a.mask == nil:
		VMOVUPS(v, to)
	case a.avx512():
		VMOVUPS(v, a.mask, to)
	default:
		VMASKMOVPS(v, a.mask, to)
	}
}

// sweep walks over count elements: ways vectors at a time, then one at a time,
// then the last few under a mask. body finds vector i of a slice at(base, i).
func (x x86) sweep(count reg.Register, ways int, body func(a access, ways int, at locator)) {
	offset := GP64()
	XORQ(offset, offset)
	at := func(base reg.Register, i int) Mem {
		return Mem{Base: base, Index: offset, Scale: 1, Disp: i * x.bytes()}
	}
	for _, step := range slices.Compact([]int{ways, 1}) {
		countDown(fmt.Sprintf("by%d", step), count, step*x.lanes, func() {
			body(x.whole(), step, at)
			ADDQ(U32(step*x.bytes()), offset)
		})
	}
	JZ(LabelRef("swept"))
	body(x.first(count), 1, at)
	Label("swept")
}

type locator func(base reg.Register, vector int) Mem

// upperHalf returns the upper lanes of v, in a register of half the width.
func (x x86) upperHalf(v reg.VecVirtual) reg.Register {
	half := x.vector()
	if x.avx512() {
		VEXTRACTF64X4(U8(1), v, half.AsY())
		return half.AsY()
	}
	VEXTRACTF128(U8(1), v, half.AsX())
	return half.AsX()
}

func (x x86) lowerHalf(v reg.VecVirtual) reg.Register {
	if x.avx512() {
		return v.AsY()
	}
	return v.AsX()
}

// fold combines the halves of v until 128 bits are left.
func (x x86) fold(v reg.VecVirtual, combine func(...Op)) reg.Register {
	if x.avx512() {
		combine(x.upperHalf(v), v.AsY(), v.AsY())
	}
	upper := XMM()
	VEXTRACTF128(U8(1), v.AsY(), upper)
	combine(upper, v.AsX(), v.AsX())
	return v.AsX()
}
