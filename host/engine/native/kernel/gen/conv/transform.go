package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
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
	rowSkip                operand.Mem  // from the end of a tile's row to the next
	pixel, inside, plane   reg.Register // the walks through the tile and through the planes
}

func (set isa) transform(name, doc string, m matrix, body func(*transformKernel)) {
	begin(name+set.name, "func(t *transform)", doc)
	t := argument("t")
	k := &transformKernel{multiplier: set.newMultiplier(m), side: len(m[0]), t: t, channel: asm.GP64(), stack: asm.GP64()}
	asm.LEAQ(asm.AllocLocal((points*k.side+2)*set.bytes()).Offset(set.bytes()), k.stack)
	asm.ANDQ(operand.I8(-set.bytes()), k.stack)
	set.store(set.zero(), at(k.stack), nil)
	k.colStride, k.planeStride = inBytes(field(t, "transform_colStride")), inBytes(field(t, "transform_planeStride"))
	skip := inBytes(field(t, "transform_rowStride"))
	for range k.side {
		asm.SUBQ(k.colStride, skip)
	}
	k.rowSkip = spill(skip)
	tile, tilesEnd := word(field(t, "transform_tiles")), spill(endOf(field(t, "transform_tiles"), "tile"))
	planes := word(field(t, "transform_planes"))

	asm.Label("tile")
	asm.XORQ(k.channel, k.channel)
	asm.Label("vector")
	k.pixel, k.inside, k.plane = word(field(tile, "tile_offset")), word(field(tile, "tile_inside")), word(planes)
	asm.ADDQ(k.channel, k.pixel)
	asm.SHLQ(operand.U8(2), k.pixel)
	asm.ADDQ(field(t, "transform_image"), k.pixel)
	body(k)
	asm.ADDQ(operand.U8(set.bytes()), planes)
	asm.ADDQ(operand.U8(set.lanes), k.channel)
	asm.CMPQ(k.channel, field(t, "transform_channels"))
	asm.JL(operand.LabelRef("vector"))
	advance(tile, 1, "tile")
	asm.CMPQ(tile, tilesEnd)
	asm.JB(operand.LabelRef("tile"))
	end()
}

// half addresses the half-transformed tile, by a row of the image and a column of the planes.
func (k *transformKernel) half(row, point int) operand.Mem {
	return at(k.stack).Offset((1 + row*points + point) * k.bytes())
}

// nextPixel returns the next pixel's address, or the stand-in's if it is outside the image.
func (k *transformKernel) nextPixel() reg.Register {
	address := word(k.stack)
	asm.SHRQ(operand.U8(1), k.inside)
	asm.CMOVQCS(k.pixel, address)
	asm.ADDQ(k.colStride, k.pixel)
	return address
}

func (k *transformKernel) loadAll(n int, place func(i int) operand.Mem) []reg.Register {
	x := make([]reg.Register, n)
	for i := range x {
		x[i] = k.load(place(i), nil)
	}
	return x
}

func (k *transformKernel) spread() {
	for row := range k.side {
		x := k.loadAll(k.side, func(int) operand.Mem { return at(k.nextPixel()) })
		asm.ADDQ(k.rowSkip, k.pixel)
		point := 0
		k.times(x, func(v reg.Register) {
			k.store(v, k.half(row, point), nil)
			point++
		})
	}
	for point := range points {
		x := k.loadAll(k.side, func(row int) operand.Mem { return k.half(row, point) })
		k.times(x, func(v reg.Register) {
			k.store(v, at(k.plane), nil)
			asm.ADDQ(k.planeStride, k.plane)
		})
	}
}

func (k *transformKernel) collect() {
	for point := range points {
		x := make([]reg.Register, points)
		for i := range x {
			x[i] = k.load(at(k.plane), nil)
			asm.ADDQ(k.planeStride, k.plane)
		}
		row := 0
		k.transposeTimes(x, func(v reg.Register) {
			k.store(v, k.half(row, point), nil)
			row++
		})
	}
	asm.CMPB(field(k.t, "transform_finish", "finish_add"), operand.U8(0))
	asm.JNE(operand.LabelRef("add"))
	k.finish(false)
	asm.JMP(operand.LabelRef("finished"))
	asm.Label("add")
	k.finish(true)
	asm.Label("finished")
}

func (k *transformKernel) finish(add bool) {
	bias := element(word(field(k.t, "transform_finish", "finish_bias")), k.channel)
	floor := k.broadcast(field(k.t, "transform_finish", "finish_floor"))
	for row := range k.side {
		x := k.loadAll(points, func(point int) operand.Mem { return k.half(row, point) })
		k.transposeTimes(x, func(v reg.Register) {
			pixel := at(k.nextPixel())
			asm.VADDPS(bias, v, v)
			if add {
				asm.VADDPS(pixel, v, v)
			}
			raise(v, floor)
			k.store(v, pixel, nil)
		})
		asm.ADDQ(k.rowSkip, k.pixel)
	}
}
