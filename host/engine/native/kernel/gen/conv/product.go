package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// products writes a kernel for each even height and each width in vectors whose sums fit the registers.
func (set isa) products() {
	const (
		maxHeight = 8 // each row takes a general register
		maxStack  = 3 // as many as one register's multiples can address
	)
	maxWidth, maxSums := 4, 24
	if !set.hasOpmasks() {
		maxWidth, maxSums = 2, 12
	}
	for width := 1; width <= maxWidth; width++ {
		for height := 2; height <= min(maxHeight, maxSums/width); height += 2 {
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
	rows, rowsEnd, b, runsEnd operand.Mem

	name string       // of the variant, for labels
	last mask         // of the last vector, or of each in a stack
	bGap reg.Register // only in a stack
}

func (set isa) product(height, width int) {
	begin(fmt.Sprintf("multiply%dx%d%s", height, width, set.name), "func(p *product)",
		fmt.Sprintf("computes a product of a multiple of %d rows, and %d to %d columns.", height, (width-1)*set.lanes+1, width*set.lanes))
	p := argument("p")
	k := set.newProductKernel(p, height, width)
	asm.TESTQ(operand.U32(set.lanes-1), field(p, "product_width"))
	asm.JNZ(operand.LabelRef("partial"))
	k.loop()

	asm.Label("partial")
	k.name, k.last = "partial", set.firstLanes(field(p, "product_width"))
	k.loop()
}

func (set isa) stack(height, products int) {
	begin(fmt.Sprintf("stack%dx%d%s", height, products, set.name), "func(p *product)",
		fmt.Sprintf("computes a stack of %d products of a multiple of %d rows.", products, height))
	p := argument("p")
	k := set.newProductKernel(p, height, products)
	k.last, k.bGap = set.leadingLanes(word(field(p, "product_width"))), inBytes(field(p, "product_bGap"))
	k.loop()
}

func (set isa) newProductKernel(p reg.Register, height, width int) productKernel {
	return productKernel{
		isa: set, height: height, width: width, name: "whole",
		aStep:   word(field(p, "product_aStep")),
		bStep:   inBytes(field(p, "product_bStep")),
		rows:    spill(word(field(p, "product_rows"))),
		rowsEnd: spill(endOf(field(p, "product_rows"), "row")),
		b:       spill(word(field(p, "product_b"))),
		runsEnd: spill(endOf(field(p, "product_runs"), "run")),
	}
}

func argument(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

// endOf returns the address just past a slice of structs.
func endOf(slice operand.Mem, elementType string) reg.Register {
	size := asm.GP64()
	asm.XORQ(size, size)
	advance(size, 1, elementType)
	asm.IMULQ(lengthOf(slice), size)
	asm.ADDQ(slice, size)
	return size
}

// advance moves a pointer past some structs.
func advance(pointer reg.Register, count int, elementType string) {
	asm.LEAQ(field(pointer, fmt.Sprintf("%d*%s__size", count, elementType)), pointer)
}

func (k productKernel) label(name string) string { return k.name + name }

func (k productKernel) ref(name string) operand.LabelRef { return operand.LabelRef(k.label(name)) }

func (k productKernel) maskOf(column int) mask {
	if column == k.width-1 || k.bGap != nil {
		return k.last
	}
	return nil
}

// vectorAt addresses a row's vector: next to the one before or, in a stack, a gap further on.
func (k productKernel) vectorAt(row, gap reg.Register, column int) operand.Mem {
	if gap == nil || column == 0 {
		return at(row).Offset(column * k.bytes())
	}
	return at(row).Idx(gap, uint8(column))
}

func (k productKernel) loop() {
	asm.Label(k.label("Rows"))
	sums := make([][]reg.VecVirtual, k.height)
	bias := word(field(argument("p"), "product_finish", "finish_bias"))
	for column := range k.width {
		sums[0] = append(sums[0], k.load(at(bias).Offset(column*k.bytes()), nil))
		for i := 1; i < k.height; i++ {
			sums[i] = append(sums[i], k.clone(sums[0][column]))
		}
	}
	k.accumulate(sums)
	k.finish(sums)

	next := word(k.rows)
	advance(next, k.height, "row")
	asm.MOVQ(next, k.rows)
	asm.CMPQ(next, k.rowsEnd)
	asm.JB(k.ref("Rows"))
	end()
}

// rowPointers returns the present rows' addresses in the matrix a or c.
func (k productKernel) rowPointers(matrix string) []reg.Register {
	base, rows := word(field(argument("p"), "product_"+matrix)), word(k.rows)
	pointers := make([]reg.Register, k.height)
	for i := range pointers {
		pointers[i] = word(field(rows, fmt.Sprintf("%d*row__size", i), "row_"+matrix))
		asm.LEAQ(element(base, pointers[i]), pointers[i])
	}
	return pointers
}

func (k productKernel) accumulate(sums [][]reg.VecVirtual) {
	a := k.rowPointers("a")
	run := word(field(argument("p"), "product_runs"))
	asm.CMPQ(run, k.runsEnd)
	asm.JE(k.ref("Finish"))

	asm.Label(k.label("Run"))
	k.prefetch(0)
	k.prefetch(1)
	index, b, left := word(field(run, "run_a")), inBytes(field(run, "run_b")), word(field(run, "run_length"))
	asm.ADDQ(k.b, b)
	asm.Label(k.label("Term"))
	columns := make([]reg.Register, k.width)
	for j := range columns {
		columns[j] = k.load(k.vectorAt(b, k.bGap, j), k.maskOf(j))
	}
	for i, row := range sums {
		if k.width == 1 && k.hasOpmasks() {
			asm.VFMADD231PS_BCST(element(a[i], index), columns[0], row[0])
			continue
		}
		factor := k.broadcast(element(a[i], index))
		for j, sum := range row {
			asm.VFMADD231PS(factor, columns[j], sum)
		}
	}
	asm.ADDQ(k.aStep, index)
	asm.ADDQ(k.bStep, b)
	asm.DECQ(left)
	asm.JNZ(k.ref("Term"))
	advance(run, 1, "run")
	asm.CMPQ(run, k.runsEnd)
	asm.JB(k.ref("Run"))
	asm.Label(k.label("Finish"))
}

// prefetch asks for the next burst of a stream.
func (k productKernel) prefetch(stream int) {
	p, name := argument("p"), fmt.Sprint("Stream", stream)
	ahead := func(member string) operand.Mem {
		return field(p, "product_ahead", fmt.Sprintf("%d*stream__size", stream), "stream_"+member)
	}
	line := word(ahead("next"))
	asm.CMPQ(line, ahead("end"))
	asm.JAE(k.ref(name + "Done"))
	left := word(ahead("burst"))
	asm.Label(k.label(name))
	asm.PREFETCHT1(at(line))
	asm.ADDQ(operand.U8(lineBytes), line)
	asm.DECQ(left)
	asm.JNZ(k.ref(name))
	asm.ADDQ(ahead("gap"), line)
	asm.MOVQ(line, ahead("next"))
	asm.Label(k.label(name + "Done"))
}

func (k productKernel) finish(sums [][]reg.VecVirtual) {
	c := k.rowPointers("c")
	var cGap reg.Register
	if k.bGap != nil {
		cGap = inBytes(field(argument("p"), "product_cGap"))
	}
	each := func(visit func(sum reg.Register, place operand.Mem, m mask)) {
		for i, row := range sums {
			for j, sum := range row {
				visit(sum, k.vectorAt(c[i], cGap, j), k.maskOf(j))
			}
		}
	}
	p := argument("p")
	asm.CMPB(field(p, "product_finish", "finish_add"), operand.U8(0))
	asm.JE(k.ref("Floor"))
	each(func(sum reg.Register, place operand.Mem, m mask) { asm.VADDPS(k.load(place, m), sum, sum) })

	asm.Label(k.label("Floor"))
	asm.CMPL(field(p, "product_finish", "finish_floor"), operand.U32(math.Float32bits(float32(math.Inf(-1)))))
	asm.JE(k.ref("Store"))
	floor := k.broadcast(field(p, "product_finish", "finish_floor"))
	each(func(sum reg.Register, _ operand.Mem, _ mask) { raise(sum, floor) })

	asm.Label(k.label("Store"))
	each(k.store)
}
