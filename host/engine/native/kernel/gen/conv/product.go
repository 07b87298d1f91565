package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// widest returns the most vectors in a row of a kernel's sums.
func (set isa) widest() int {
	if set.IsAVX512() {
		return 4
	}
	return 2
}

// tallest returns the most rows of so many vectors whose sums fit the registers.
func (set isa) tallest(width int) int {
	const maxHeight = 8 // each row takes a general register
	return min(maxHeight, 6*set.widest()/width)
}

// products writes a kernel for each even height and each width in vectors.
func (set isa) products() {
	const maxStack = 3 // as many as one register's multiples can address
	for width := 1; width <= set.widest(); width++ {
		for height := 2; height <= set.tallest(width); height += 2 {
			set.product(height, width)
			if width > 1 && width <= maxStack {
				set.stack(height, width)
			}
		}
	}
}

// A productKernel is the state of one kernel's generation. What the inner loop has no register for lies on the stack.
type productKernel struct {
	isa
	height, width             int
	aStep, bStep              reg.Register
	rows, rowsEnd, b, runsEnd Mem

	name string       // of the variant, for labels
	last x86.Mask     // of the last vector, or of each in a stack
	bGap reg.Register // only in a stack
}

func (set isa) product(height, width int) {
	begin(fmt.Sprintf("multiply%dx%d%s", height, width, set.suffix()), "func(p *product)",
		fmt.Sprintf("computes a product of a multiple of %d rows, and %d to %d columns.", height, (width-1)*set.Lanes+1, width*set.Lanes))
	p := x86.Argument("p")
	k := set.newProductKernel(p, height, width)
	asm.TESTQ(U32(set.Lanes-1), field(p, "product_width"))
	asm.JNZ(LabelRef("partial"))
	k.loop()

	asm.Label("partial")
	k.name, k.last = "partial", set.LeftoverLanes(field(p, "product_width"))
	k.loop()
}

func (set isa) stack(height, products int) {
	begin(fmt.Sprintf("stack%dx%d%s", height, products, set.suffix()), "func(p *product)",
		fmt.Sprintf("computes a stack of %d products of a multiple of %d rows.", products, height))
	p := x86.Argument("p")
	k := set.newProductKernel(p, height, products)
	k.last, k.bGap = set.FirstLanes(x86.Word(field(p, "product_width"))), x86.InBytes(field(p, "product_bGap"))
	k.loop()
}

func (set isa) newProductKernel(p reg.Register, height, width int) productKernel {
	return productKernel{
		isa: set, height: height, width: width, name: "whole",
		aStep:   x86.Word(field(p, "product_aStep")),
		bStep:   x86.InBytes(field(p, "product_bStep")),
		rows:    x86.Spill(x86.Word(field(p, "product_rows"))),
		rowsEnd: x86.Spill(endOf(field(p, "product_rows"), "row")),
		b:       x86.Spill(x86.Word(field(p, "product_b"))),
		runsEnd: x86.Spill(endOf(field(p, "product_runs"), "run")),
	}
}

// endOf returns the address just past a slice of structs.
func endOf(slice Mem, elementType string) reg.Register {
	size := asm.GP64()
	asm.XORQ(size, size)
	skipStructs(size, 1, elementType)
	asm.IMULQ(lengthOf(slice), size)
	asm.ADDQ(slice, size)
	return size
}

// skipStructs moves a pointer past some structs.
func skipStructs(pointer reg.Register, count int, elementType string) {
	asm.LEAQ(field(pointer, fmt.Sprintf("%d*%s__size", count, elementType)), pointer)
}

func (k productKernel) label(name string) string { return k.name + name }

func (k productKernel) ref(name string) LabelRef { return LabelRef(k.label(name)) }

func (k productKernel) maskOf(column int) x86.Mask {
	if column == k.width-1 || k.bGap != nil {
		return k.last
	}
	return nil
}

// vectorAt addresses a row's vector: next to the one before or, in a stack, a gap further on.
func (k productKernel) vectorAt(row, gap reg.Register, column int) Mem {
	if gap == nil || column == 0 {
		return x86.At(row).Offset(column * k.Bytes())
	}
	return x86.At(row).Idx(gap, uint8(column))
}

func (k productKernel) loop() {
	asm.Label(k.label("Rows"))
	sums := make([][]reg.VecVirtual, k.height)
	bias := x86.Word(field(x86.Argument("p"), "product_finish", "finish_bias"))
	for column := range k.width {
		sums[0] = append(sums[0], k.Load(x86.At(bias).Offset(column*k.Bytes()), nil))
		for i := 1; i < k.height; i++ {
			sums[i] = append(sums[i], k.Clone(sums[0][column]))
		}
	}
	k.accumulate(sums)
	k.finish(sums)

	next := x86.Word(k.rows)
	skipStructs(next, k.height, "row")
	asm.MOVQ(next, k.rows)
	asm.CMPQ(next, k.rowsEnd)
	asm.JB(k.ref("Rows"))
	x86.End()
}

// rowPointers returns the present rows' addresses in the matrix a or c.
func (k productKernel) rowPointers(matrix string) []reg.Register {
	base, rows := x86.Word(field(x86.Argument("p"), "product_"+matrix)), x86.Word(k.rows)
	pointers := make([]reg.Register, k.height)
	for i := range pointers {
		pointers[i] = x86.Word(field(rows, fmt.Sprintf("%d*row__size", i), "row_"+matrix))
		asm.LEAQ(x86.Element(base, pointers[i]), pointers[i])
	}
	return pointers
}

func (k productKernel) accumulate(sums [][]reg.VecVirtual) {
	a := k.rowPointers("a")
	run := x86.Word(field(x86.Argument("p"), "product_runs"))
	asm.CMPQ(run, k.runsEnd)
	asm.JE(k.ref("Finish"))

	asm.Label(k.label("Run"))
	prefetch(k.name, "product")
	index, b, left := x86.Word(field(run, "run_a")), x86.InBytes(field(run, "run_b")), x86.Word(field(run, "run_length"))
	asm.ADDQ(k.b, b)
	asm.Label(k.label("Term"))
	columns := make([]reg.Register, k.width)
	for j := range columns {
		columns[j] = k.Load(k.vectorAt(b, k.bGap, j), k.maskOf(j))
	}
	for i, row := range sums {
		k.addMultiple(row, x86.Element(a[i], index), columns)
	}
	asm.ADDQ(k.aStep, index)
	asm.ADDQ(k.bStep, b)
	asm.DECQ(left)
	asm.JNZ(k.ref("Term"))
	skipStructs(run, 1, "run")
	asm.CMPQ(run, k.runsEnd)
	asm.JB(k.ref("Run"))
	asm.Label(k.label("Finish"))
}

// addMultiple adds the columns, times one word in memory, to a row of sums.
func (set isa) addMultiple(sums []reg.VecVirtual, word Mem, columns []reg.Register) {
	if len(sums) == 1 && set.IsAVX512() && !set.paired {
		asm.VFMADD231PS_BCST(word, columns[0], sums[0])
		return
	}
	factor := set.Broadcast(word)
	for j, sum := range sums {
		x86.MultiplyAdd(set.paired, factor, columns[j], sum)
	}
}

// prefetch asks for the next burst of both streams in the field ahead of the argument p.
func prefetch(label, structType string) {
	for stream := range 2 {
		p, name := x86.Argument("p"), fmt.Sprint(label, "Stream", stream)
		ahead := func(member string) Mem {
			return field(p, structType+"_ahead", fmt.Sprintf("%d*stream__size", stream), "stream_"+member)
		}
		line := x86.Word(ahead("next"))
		asm.CMPQ(line, ahead("end"))
		asm.JAE(LabelRef(name + "Done"))
		left := x86.Word(ahead("burst"))
		asm.Label(name)
		asm.PREFETCHT1(x86.At(line))
		asm.ADDQ(U8(x86.LineBytes), line)
		asm.DECQ(left)
		asm.JNZ(LabelRef(name))
		asm.ADDQ(ahead("gap"), line)
		asm.MOVQ(line, ahead("next"))
		asm.Label(name + "Done")
	}
}

func (k productKernel) finish(sums [][]reg.VecVirtual) {
	c := k.rowPointers("c")
	var cGap reg.Register
	if k.bGap != nil {
		cGap = x86.InBytes(field(x86.Argument("p"), "product_cGap"))
	}
	each := func(visit func(sum reg.Register, place Mem, m x86.Mask)) {
		for i, row := range sums {
			for j, sum := range row {
				visit(sum, k.vectorAt(c[i], cGap, j), k.maskOf(j))
			}
		}
	}
	p := x86.Argument("p")
	asm.CMPB(field(p, "product_finish", "finish_add"), U8(0))
	asm.JE(k.ref("Floor"))
	each(func(sum reg.Register, place Mem, m x86.Mask) { asm.VADDPS(k.Load(place, m), sum, sum) })

	asm.Label(k.label("Floor"))
	asm.CMPL(field(p, "product_finish", "finish_floor"), U32(math.Float32bits(float32(math.Inf(-1)))))
	asm.JE(k.ref("Store"))
	floor := k.Broadcast(field(p, "product_finish", "finish_floor"))
	each(func(sum reg.Register, _ Mem, _ x86.Mask) { x86.AtLeast(sum, floor) })

	asm.Label(k.label("Store"))
	each(k.Store)
}
