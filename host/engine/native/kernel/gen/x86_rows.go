package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // Instructions read as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // So do their operands.
	"github.com/mmcloughlin/avo/reg"
)

// x86Rows generates the kernel of a rowFormula.
type x86Rows struct {
	x86
	rowFormula
	row      reg.Register           // its index
	pointers map[*expr]reg.Register // to this row of each swept argument
	held     map[*expr]reg.Register // the values that are the same all along the row
}

func (x x86) rowwise(f rowFormula) {
	begin(x.kernel(f.name, f.signature()), f.signature())
	r := x86Rows{x, f, GP64(), map[*expr]reg.Register{}, map[*expr]reg.Register{}}
	for _, node := range f.swept() {
		r.pointers[node] = sliceBase(node.name)
	}
	cols := clone(shapeField("cols"))
	XORQ(r.row, r.row)
	JMP(LabelRef("next"))

	Label("row")
	r.oneRow(clone(cols))
	stride := clone(shapeField("stride"))
	for _, node := range f.swept() {
		if node.op == opElement {
			LEAQ(Mem{Base: r.pointers[node], Index: stride, Scale: floatBytes}, r.pointers[node])
		}
	}
	ADDQ(shapeField("growth"), cols)
	INCQ(r.row)
	Label("next")
	CMPQ(r.row, shapeField("rows"))
	JL(LabelRef("row"))
	end()
}

func shapeField(name string) Mem {
	field, err := Param("s").Field(name).Resolve()
	check(err)
	return field.Addr
}

// entry is the place of this row's value in an opPerRow argument.
func (r x86Rows) entry(node *expr) Mem {
	return Mem{Base: sliceBase(node.name), Index: r.row, Scale: floatBytes}
}

func (r x86Rows) oneRow(count reg.Register) {
	ofRow, ofElement := r.schedule()
	for _, node := range ofRow {
		if node.op == opPerRow {
			r.held[node] = r.broadcast(r.entry(node))
			continue
		}
		r.held[node] = r.compute(node, func(i int) reg.Register {
			if node.args[i].op == opConstant {
				return r.constant(node.args[i].bits)
			}
			return r.held[node.args[i]]
		})
	}
	totals := make([]reg.VecVirtual, len(r.totals))
	for i, t := range r.totals {
		totals[i] = r.constant(t.neutral().bits)
	}

	r.sweep(count, r.lanes/4, func(a access, ways int, at locator) {
		values := r.evaluate(ofElement, a, ways, at)
		for way := range ways {
			for _, s := range r.stores {
				a.write(values[s.value][way].(reg.VecVirtual), at(r.pointers[s.to], way))
			}
		}
		for i, t := range r.totals {
			a.combine(t.combine, values[t.value], totals[i])
		}
	})

	for i, t := range r.totals {
		combine := binaryX86[t.combine]
		VMOVSS(foldLanes(r.fold(totals[i], combine), combine), r.entry(t.to))
	}
}

// evaluate computes the nodes for some vectors side by side.
func (r x86Rows) evaluate(order []*expr, a access, ways int, at locator) map[*expr][]reg.Register {
	values := map[*expr][]reg.Register{}
	for node, value := range r.held {
		values[node] = slices.Repeat([]reg.Register{value}, ways)
	}
	for _, node := range order {
		r.loadConstants(node, ways, values)
		results := make([]reg.Register, ways)
		for way := range results {
			if node.alongRow() {
				results[way] = a.read(at(r.pointers[node], way))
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
func (a access) combine(op operation, values []reg.Register, total reg.VecVirtual) {
	apply, value := binaryX86[op], values[0]
	for _, next := range values[1:] {
		both := a.vector()
		apply(next, value, both)
		value = both
	}
	switch {
	case a.mask == nil:
		apply(value, total, total)
	case a.avx512():
		apply(value, total, a.mask, total)
	default:
		all := a.vector()
		apply(value, total, all)
		VBLENDVPS(a.mask, all, total, total)
	}
}
