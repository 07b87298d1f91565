package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// A planesKernel is the state of the generation of multiplyPlanes.
type planesKernel struct {
	isa
	p        reg.Register
	aRows    x86.Strided
	aStep    Mem
	rowBytes reg.Register // of b and c
	a, b, c  reg.Register // at the present tile
}

// rowsPerPointer is how many rows of a one register addresses.
const rowsPerPointer = 4

// multiplyPlanes writes the kernel that covers each plane with the largest tiles that fit.
func (set isa) multiplyPlanes() {
	begin("multiplyPlanes"+set.Name, "func(p *planeProduct)", "computes the product.")
	k := planesKernel{isa: set, p: x86.Argument("p")}
	k.aRows = x86.NewStrided(x86.InBytes(k.field("aStride")), rowsPerPointer)
	k.aStep, k.rowBytes = x86.Spill(x86.InBytes(k.field("aStep"))), x86.InBytes(k.field("width"))
	plane := asm.AllocLocal(8)
	asm.MOVQ(U32(0), plane)

	asm.Label("plane")
	columnsLeft := x86.Word(k.field("width"))
	for width := set.widest(); width > 0; width-- {
		x86.Repeat(fmt.Sprint("panel", width), columnsLeft, width*set.Lanes, func() {
			column := x86.Word(k.field("width"))
			asm.SUBQ(columnsLeft, column)
			k.a, k.b, k.c = k.start("a", plane), k.start("b", plane), k.start("c", plane)
			asm.LEAQ(x86.Element(k.b, column), k.b)
			asm.LEAQ(x86.Element(k.c, column), k.c)
			rowsLeft := x86.Word(k.field("rows"))
			for height := set.tallest(width); height > 0; height -= 2 {
				name := fmt.Sprintf("tile%dx%d", height, width)
				x86.Repeat(name, rowsLeft, height, func() { k.tile(name, height, width) })
			}
		})
	}
	asm.INCQ(plane)
	asm.CMPQ(plane, U8(points*points))
	asm.JB(LabelRef("plane"))
	x86.End()
}

func (k planesKernel) field(name string) Mem { return field(k.p, "planeProduct_"+name) }

// start returns the address of one plane of the matrix a, b or c.
func (k planesKernel) start(matrix string, plane Mem) reg.Register {
	address := x86.InBytes(field(k.p, "planeProduct_"+matrix, "planes_stride"))
	asm.IMULQ(plane, address)
	asm.ADDQ(field(k.p, "planeProduct_"+matrix, "planes_data"), address)
	return address
}

// tile computes some rows of a panel, and moves a and c past them.
func (k planesKernel) tile(name string, height, width int) {
	prefetch(name, "planeProduct")
	sums := make([][]reg.VecVirtual, height)
	var a []reg.Register
	for i := range sums {
		sums[i] = k.Zeros(width)
		if i%rowsPerPointer == 0 {
			a = append(a, x86.Word(k.a))
			asm.LEAQ(k.aRows.Row(k.a, min(rowsPerPointer, height-i)), k.a)
		}
	}

	b, left := x86.Word(k.b), x86.Word(k.field("inner"))
	asm.Label(name + "Term")
	columns := k.loadAll(width, func(j int) Mem { return x86.At(b).Offset(j * k.Bytes()) })
	for i, row := range sums {
		k.addMultiple(row, k.aRows.Row(a[i/rowsPerPointer], i%rowsPerPointer), columns)
	}
	for _, pointer := range a {
		asm.ADDQ(k.aStep, pointer)
	}
	asm.ADDQ(k.rowBytes, b)
	asm.DECQ(left)
	asm.JNZ(LabelRef(name + "Term"))

	eitherWay(name+"Add", k.field("add"), func(add bool) {
		for _, row := range sums {
			for j, sum := range row {
				place := x86.At(k.c).Offset(j * k.Bytes())
				if add {
					asm.VADDPS(place, sum, sum)
				}
				k.Store(sum, place, nil)
			}
			asm.ADDQ(k.rowBytes, k.c)
		}
	})
}
