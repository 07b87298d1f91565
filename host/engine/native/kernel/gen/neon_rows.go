package main

import "fmt"

// The integer registers of a row kernel. The pointers to the swept arguments follow them.
const (
	rowIndex     = "R0"
	rowsLeft     = "R1"
	rowCols      = "R2"
	rowCount     = "R3"
	rowStart     = "R4" // in bytes
	rowEntries   = "R5"
	firstPointer = 6
)

// neonRows generates the kernel of a rowFormula.
type neonRows struct {
	*neon
	rowFormula
	pointers map[*expr]string // to this row of each swept argument
	held     registerFile     // the totals, and the values that are the same all along the row
}

func (n *neon) rowwise(f rowFormula) {
	n.begin(n.kernel(f.name, f.signature()), f.signature())
	r := &neonRows{neon: n, rowFormula: f, pointers: map[*expr]string{}}
	field := func(name string) string { return frame(n.param("s").Field(name)) }
	ofRow, ofElement := f.schedule()
	for _, node := range ofElement {
		n.loadConstants(node, &r.held)
	}
	n.emit("MOVD %s, %s", field("rows"), rowsLeft)
	n.emit("MOVD %s, %s", field("cols"), rowCols)
	n.emit("MOVD ZR, %s", rowIndex)
	n.emit("MOVD ZR, %s", rowStart)
	n.countDown(rowsLeft, 1, func() {
		r.startRow(ofRow)
		n.sweep(rowCount, 1, func(p piece, _ int) { r.onePiece(p, ofElement) })
		r.storeTotals()
		n.emit("MOVD %s, %s", field("growth"), temporary)
		n.emit("ADD %s, %s", temporary, rowCols)
		n.emit("MOVD %s, %s", field("stride"), temporary)
		n.emit("ADD %s<<2, %s", temporary, rowStart)
		n.emit("ADD $1, %s", rowIndex)
	})
	n.emit("RET")
}

// entry is the place of this row's value in an opPerRow argument.
func (r *neonRows) entry(node *expr) string {
	r.loadBase(node.name, rowEntries)
	return fmt.Sprintf("(%s)(%s<<2)", rowEntries, rowIndex)
}

func (r *neonRows) startRow(ofRow []*expr) {
	r.emit("MOVD %s, %s", rowCols, rowCount)
	for i, node := range r.swept() {
		r.pointers[node] = fmt.Sprint("R", firstPointer+i)
		r.loadBase(node.name, r.pointers[node])
		if node.op == opElement {
			r.emit("ADD %s, %s", rowStart, r.pointers[node])
		}
	}
	for _, node := range ofRow {
		if result := r.held.assign(node); node.op == opPerRow {
			r.broadcast(r.entry(node), result)
		} else {
			r.compute(node, result, r.held)
		}
	}
	for _, t := range r.totals {
		r.constant(t.neutral().bits, r.held.assign(t.to))
	}
}

func (r *neonRows) onePiece(p piece, order []*expr) {
	registers, needed := r.held, r.results()
	needed.args = append(needed.args, r.held[:]...)
	for i, node := range order {
		registers.release(append([]*expr{needed}, order[i:]...))
		if result := registers.assign(node); node.alongRow() {
			r.emit("%s (%s), F%d", p.mnemonic, r.pointers[node], result)
		} else {
			r.compute(node, result, registers)
		}
	}
	for _, s := range r.stores {
		r.emit("%s F%d, (%s)", p.mnemonic, registers.find(s.value), r.pointers[s.to])
	}
	for _, t := range r.totals {
		total, value := registers.find(t.to), registers.find(t.value)
		if p.bytes == neonBytes {
			r.op(simpleNEON[t.combine], total, total, value)
			continue
		}
		all := registers.assign(apply(opList))
		r.op(simpleNEON[t.combine], all, total, value)
		r.emit("VMOV V%d.S[0], V%d.S[0]", all, total)
	}
	for _, node := range r.swept() {
		r.emit("ADD $%d, %s", p.bytes, r.pointers[node])
	}
}

func (r *neonRows) storeTotals() {
	pairwise := map[operation]instruction{opAdd: faddp, opAtLeast: fmaxp}
	for _, t := range r.totals {
		total := r.held.find(t.to)
		for range 2 {
			r.op(pairwise[t.combine], total, total, total)
		}
		r.emit("FMOVS F%d, %s", total, r.entry(t.to))
	}
}
