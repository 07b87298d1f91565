package main

// The registers of a mover.
const (
	moveDst, moveDstStride = "R0", "R1"
	moveSrc, moveSrcStride = "R2", "R3"
	moveRows, moveCols     = "R4", "R5"
	moveRow, moveCol       = "R6", "R7"
	movePointer            = "R8"
)

func (n *neon) beginMover(symbol string) {
	n.begin(symbol, moveSignature)
	n.loadBase("dst", moveDst)
	n.loadStride("dstStride", moveDstStride)
	n.loadBase("src", moveSrc)
	n.loadStride("srcStride", moveSrcStride)
	n.loadInt("rows", moveRows)
	n.loadInt("cols", moveCols)
}

// overlapping runs body at positions 0, step, 2·step, … and last at length − step.
func (n *neon) overlapping(position, length string, step int, body func()) {
	loop := n.newLabel("loop")
	n.emit("MOVD ZR, %s", position)
	n.label(loop)
	n.emit("SUB $%d, %s, %s", step, length, temporary)
	n.emit("CMP %s, %s", temporary, position)
	n.emit("CSEL GT, %s, %s, %s", temporary, position, position)
	body()
	n.emit("ADD $%d, %s", step, position)
	n.emit("CMP %s, %s", length, position)
	n.emit("BLT %s", loop)
}

// pointTo sets movePointer to element (i, j).
func (n *neon) pointTo(base, stride, i, j string) {
	n.emit("MADD %s, %s, %s, %s", stride, base, i, movePointer)
	n.emit("ADD %s<<2, %s", j, movePointer)
}

func (n *neon) copyRows(symbol string) {
	n.beginMover(symbol)
	n.overlapping(moveRow, moveRows, 1, func() {
		n.overlapping(moveCol, moveCols, neonLanes, func() {
			n.pointTo(moveSrc, moveSrcStride, moveRow, moveCol)
			n.emit("FMOVQ (%s), F0", movePointer)
			n.pointTo(moveDst, moveDstStride, moveRow, moveCol)
			n.emit("FMOVQ F0, (%s)", movePointer)
		})
	})
	n.emit("RET")
}

// transpose turns 4×4 squares, by interleaving their rows twice: from V0–V3 to V4–V7 and back.
func (n *neon) transpose(symbol string) {
	n.beginMover(symbol)
	n.overlapping(moveRow, moveRows, neonLanes, func() {
		n.overlapping(moveCol, moveCols, neonLanes, func() {
			n.pointTo(moveSrc, moveSrcStride, moveRow, moveCol)
			for v := range neonLanes {
				n.emit("VLD1.P (%s)(%s), [V%d.S4]", movePointer, moveSrcStride, v)
			}
			for _, from := range []int{0, neonLanes} {
				to := neonLanes - from
				for i := range 2 {
					n.op(zip1, to+2*i, from+i, from+i+2)
					n.op(zip2, to+2*i+1, from+i, from+i+2)
				}
			}
			n.pointTo(moveDst, moveDstStride, moveCol, moveRow)
			for v := range neonLanes {
				n.emit("VST1.P [V%d.S4], (%s)(%s)", v, movePointer, moveDstStride)
			}
		})
	})
	n.emit("RET")
}
