package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// x86Rows generates the kernel of a rowFormula.
type x86Rows struct {
	x86Kernels
	rowFormula
	row      reg.Register           // its index
	pointers map[*expr]reg.Register // to this row of each swept argument
	held     map[*expr]reg.Register // the values that are the same all along the row
}

func (x x86Kernels) rowwise(f rowFormula) {
	begin(x.kernel(f.name, f.signature()), f.signature())
	r := x86Rows{x, f, asm.GP64(), map[*expr]reg.Register{}, map[*expr]reg.Register{}}
	for _, node := range f.swept() {
		r.pointers[node] = x86.SliceBase(node.name)
	}
	cols := x86.Word(shapeField("cols"))
	asm.XORQ(r.row, r.row)
	asm.JMP(LabelRef("next"))

	asm.Label("row")
	r.oneRow(x86.Word(cols))
	stride := x86.Word(shapeField("stride"))
	for _, node := range f.swept() {
		if node.op == opElement {
			asm.LEAQ(x86.Element(r.pointers[node], stride), r.pointers[node])
		}
	}
	asm.ADDQ(shapeField("growth"), cols)
	asm.INCQ(r.row)
	asm.Label("next")
	asm.CMPQ(r.row, shapeField("rows"))
	asm.JL(LabelRef("row"))
	x86.End()
}

func shapeField(name string) Mem { return x86.Place(asm.Param("s").Field(name)) }

// entry is the place of this row's value in an opPerRow argument.
func (r x86Rows) entry(node *expr) Mem {
	return x86.Element(x86.SliceBase(node.name), r.row)
}

func (r x86Rows) oneRow(count reg.Register) {
	ofRow, ofElement := r.schedule()
	for _, node := range ofRow {
		if node.op == opPerRow {
			r.held[node] = r.Broadcast(r.entry(node))
			continue
		}
		r.held[node] = r.compute(node, func(i int) reg.Register {
			if node.args[i].op == opConstant {
				return r.Constant(node.args[i].bits)
			}
			return r.held[node.args[i]]
		})
	}
	totals := make([]reg.VecVirtual, len(r.totals))
	for i, t := range r.totals {
		totals[i] = r.Constant(t.neutral().bits)
	}

	r.EachVectorUnrolled(count, r.Lanes/4, func(m x86.Mask, ways int, at x86.Locator) {
		values := r.evaluate(ofElement, m, ways, at)
		for way := range ways {
			for _, s := range r.stores {
				r.Store(values[s.value][way], at(r.pointers[s.to], way), m)
			}
		}
		for i, t := range r.totals {
			r.combine(t.combine, m, values[t.value], totals[i])
		}
	})

	for i, t := range r.totals {
		combine := binaryX86[t.combine]
		asm.VMOVSS(foldLanes(r.Fold(totals[i], combine), combine), r.entry(t.to))
	}
}

// evaluate computes the nodes for some vectors side by side.
func (r x86Rows) evaluate(order []*expr, m x86.Mask, ways int, at x86.Locator) map[*expr][]reg.Register {
	values := map[*expr][]reg.Register{}
	for node, value := range r.held {
		values[node] = slices.Repeat([]reg.Register{value}, ways)
	}
	for _, node := range order {
		r.loadConstants(node, ways, values)
		results := make([]reg.Register, ways)
		for way := range results {
			if node.alongRow() {
				results[way] = r.Load(at(r.pointers[node], way), m)
			} else {
				results[way] = r.compute(node, func(i int) reg.Register { return values[node.args[i]][way] })
			}
		}
		values[node] = results
	}
	return values
}

// combine takes values into a total, in the lanes of the mask. It goes through them
// first, so that only one step waits for the total.
func (x x86Kernels) combine(op operation, m x86.Mask, values []reg.Register, total reg.VecVirtual) {
	apply, value := binaryX86[op], values[0]
	for _, next := range values[1:] {
		both := x.Vector()
		apply(next, value, both)
		value = both
	}
	switch {
	case m == nil:
		apply(value, total, total)
	case x.IsAVX512():
		apply(value, total, m, total)
	default:
		all := x.Vector()
		apply(value, total, all)
		x.Blend(total, m, all)
	}
}
