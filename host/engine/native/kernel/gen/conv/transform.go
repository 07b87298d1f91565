package main

import (
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// points is the side of a transformed tile.
const points = 6

func (set isa) transforms() {
	set.transform("spreadInput", "computes Bᵀ d B.", inputMatrix, (*transformKernel).spread)
	set.transform("spreadFilter", "computes G g Gᵀ.", filterMatrix, (*transformKernel).spread)
	set.transform("spreadSignal", "computes A dy Aᵀ.", signalMatrix, (*transformKernel).spread)
	set.transform("collectOutput", "computes Aᵀ m A.", signalMatrix, (*transformKernel).collect)
	set.transform("collectFilter", "computes Gᵀ du G.", filterMatrix, (*transformKernel).collect)
}

// A transformKernel is the state of one kernel's generation. The kernel multiplies one side of a
// tile at a time, and keeps the half-transformed tile on the stack.
type transformKernel struct {
	multiplier
	side                   int          // of a tile in the image
	t, channel             reg.Register // the argument, and the present vector's first channel
	stack                  reg.Register // aligned: a vector that stands in for pixels outside the image, then the tile
	colStride, planeStride reg.Register
	rowSkip                Mem          // from the end of a tile's row to the next
	pixel, inside, plane   reg.Register // the walks through the tile and through the planes
}

func (set isa) transform(name, doc string, m matrix, body func(*transformKernel)) {
	begin(name+set.Name, "func(t *transform)", doc)
	t := x86.Argument("t")
	k := &transformKernel{multiplier: set.newMultiplier(m), side: len(m[0]), t: t, channel: asm.GP64(), stack: asm.GP64()}
	asm.LEAQ(asm.AllocLocal((points*k.side+2)*set.Bytes()).Offset(set.Bytes()), k.stack)
	asm.ANDQ(I8(-set.Bytes()), k.stack)
	set.Store(set.Zero(), x86.At(k.stack), nil)
	k.colStride, k.planeStride = x86.InBytes(field(t, "transform_colStride")), x86.InBytes(field(t, "transform_planeStride"))
	skip := x86.InBytes(field(t, "transform_rowStride"))
	for range k.side {
		asm.SUBQ(k.colStride, skip)
	}
	k.rowSkip = x86.Spill(skip)
	tile, tilesEnd := x86.Word(field(t, "transform_tiles")), x86.Spill(endOf(field(t, "transform_tiles"), "tile"))
	planes := x86.Word(field(t, "transform_planes"))

	asm.Label("tile")
	asm.XORQ(k.channel, k.channel)
	asm.Label("vector")
	k.pixel, k.inside, k.plane = x86.Word(field(tile, "tile_offset")), x86.Word(field(tile, "tile_inside")), x86.Word(planes)
	asm.ADDQ(k.channel, k.pixel)
	asm.SHLQ(U8(2), k.pixel)
	asm.ADDQ(field(t, "transform_image"), k.pixel)
	body(k)
	asm.ADDQ(U8(set.Bytes()), planes)
	asm.ADDQ(U8(set.Lanes), k.channel)
	asm.CMPQ(k.channel, field(t, "transform_channels"))
	asm.JL(LabelRef("vector"))
	skipStructs(tile, 1, "tile")
	asm.CMPQ(tile, tilesEnd)
	asm.JB(LabelRef("tile"))
	x86.End()
}

// half addresses the half-transformed tile, by a row of the image and a column of the planes.
func (k *transformKernel) half(row, point int) Mem {
	return x86.At(k.stack).Offset((1 + row*points + point) * k.Bytes())
}

// nextPixel returns the next pixel's address, or the stand-in's if it is outside the image.
func (k *transformKernel) nextPixel() reg.Register {
	address := x86.Word(k.stack)
	asm.SHRQ(U8(1), k.inside)
	asm.CMOVQCS(k.pixel, address)
	asm.ADDQ(k.colStride, k.pixel)
	return address
}

func (set isa) loadAll(n int, place func(i int) Mem) []reg.Register {
	x := make([]reg.Register, n)
	for i := range x {
		x[i] = set.Load(place(i), nil)
	}
	return x
}

// spreadRows takes the tile from the image to the stack.
func (k *transformKernel) spreadRows(round bool) {
	for row := range k.side {
		x := k.loadAll(k.side, func(int) Mem { return x86.At(k.nextPixel()) })
		asm.ADDQ(k.rowSkip, k.pixel)
		if round {
			k.RoundToBFloat16(x...)
		}
		point := 0
		k.times(x, func(v reg.Register) {
			k.Store(v, k.half(row, point), nil)
			point++
		})
	}
}

// eitherWay emits both forms of some code, and a branch on a bool.
func eitherWay(name string, flag Mem, emit func(bool)) {
	asm.CMPB(flag, U8(0))
	asm.JNE(LabelRef(name))
	emit(false)
	asm.JMP(LabelRef(name + "Done"))
	asm.Label(name)
	emit(true)
	asm.Label(name + "Done")
}

func (k *transformKernel) spread() {
	eitherWay("round", field(k.t, "transform_round"), k.spreadRows)
	for point := range points {
		x := k.loadAll(k.side, func(row int) Mem { return k.half(row, point) })
		k.times(x, func(v reg.Register) {
			k.Store(v, x86.At(k.plane), nil)
			asm.ADDQ(k.planeStride, k.plane)
		})
	}
}

func (k *transformKernel) collect() {
	for point := range points {
		x := make([]reg.Register, points)
		for i := range x {
			x[i] = k.Load(x86.At(k.plane), nil)
			asm.ADDQ(k.planeStride, k.plane)
		}
		row := 0
		k.transposeTimes(x, func(v reg.Register) {
			k.Store(v, k.half(row, point), nil)
			row++
		})
	}
	eitherWay("add", field(k.t, "transform_finish", "finish_add"), k.finish)
}

func (k *transformKernel) finish(add bool) {
	bias := x86.Element(x86.Word(field(k.t, "transform_finish", "finish_bias")), k.channel)
	floor := k.Broadcast(field(k.t, "transform_finish", "finish_floor"))
	for row := range k.side {
		x := k.loadAll(points, func(point int) Mem { return k.half(row, point) })
		k.transposeTimes(x, func(v reg.Register) {
			pixel := x86.At(k.nextPixel())
			asm.VADDPS(bias, v, v)
			if add {
				asm.VADDPS(pixel, v, v)
			}
			x86.AtLeast(v, floor)
			k.Store(v, pixel, nil)
		})
		asm.ADDQ(k.rowSkip, k.pixel)
	}
}
