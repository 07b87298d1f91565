package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (set isa) pooling() {
	set.windows("gatherMax", func(w window) {
		value := set.load(at(w.wide), w.lanes)
		w.eachMaximum(func(tap operand.Mem, better mask) {
			set.blend(value, better, set.load(element(w.wide, word(tap)), w.lanes))
		})
		w.put(value, at(w.narrow))
	})
	set.windows("scatterMax", func(w window) {
		winner := set.zero()
		w.eachMaximum(func(tap operand.Mem, better mask) { set.blend(winner, better, set.broadcast(tap)) })
		value := set.load(at(w.narrow), w.lanes)
		w.scatter(func(tap operand.Mem) reg.Register { return set.only(value, set.sameBits(winner, set.broadcast(tap))) })
	})
	set.windows("gatherMean", func(w window) {
		sum := set.zero()
		w.eachTap("Gather", func(tap operand.Mem) { asm.VADDPS(set.load(w.pixel(w.wide, tap), w.lanes), sum, sum) })
		asm.VMULPS(set.broadcast(field(w.w, "windows_weight")), sum, sum)
		w.put(sum, at(w.narrow))
	})
	set.windows("scatterMean", func(w window) {
		value := set.load(at(w.narrow), w.lanes)
		asm.VMULPS(set.broadcast(field(w.w, "windows_weight")), value, value)
		w.scatter(func(operand.Mem) reg.Register { return set.clone(value) })
	})
}

// commonTaps is the size of a 2×2 window, for which the loops over pixels are unrolled.
const commonTaps = 4

// A window is one vector of channels of one window.
type window struct {
	isa
	name            string // for labels
	w, tapsEnd      reg.Register
	narrow, wide, x reg.Register
	lanes           mask
	put             storer // of those lanes
	unrolled        bool   // it has commonTaps pixels
}

// windows writes a kernel that goes along the row of windows once for each vector of channels.
func (set isa) windows(name string, body func(window)) {
	begin(name+set.name, "func(w *windows)", "equals "+name+"Go.")
	w := argument("w")
	stride, channels := inBytes(field(w, "windows_stride")), spill(inBytes(field(w, "windows_channels")))
	tapsEnd := word(lengthOf(field(w, "windows_taps")))
	asm.SHLQ(operand.U8(3), tapsEnd)
	asm.ADDQ(field(w, "windows_taps"), tapsEnd)
	set.eachVector(field(w, "windows_channels"), func(name string, channel reg.Register, lanes mask) {
		start := func(slice string) reg.Register {
			pointer := word(field(w, "windows_"+slice))
			asm.LEAQ(element(pointer, channel), pointer)
			return pointer
		}
		current := window{isa: set, w: w, tapsEnd: tapsEnd, narrow: start("narrow"), wide: start("wide"), x: start("x"), lanes: lanes}
		left := word(field(w, "windows_count"))
		alongRow := func(name string, unrolled bool) {
			current.name, current.unrolled = name, unrolled
			asm.Label(name + "Window")
			body(current)
			asm.ADDQ(channels, current.narrow)
			asm.ADDQ(stride, current.wide)
			asm.ADDQ(stride, current.x)
			asm.DECQ(left)
			asm.JNZ(operand.LabelRef(name + "Window"))
		}
		set.withStorer(name, field(w, "windows_channels"), lanes, func(name string, put storer) {
			current.put = put
			asm.CMPQ(lengthOf(field(w, "windows_taps")), operand.U8(commonTaps))
			asm.JE(operand.LabelRef(name + "CommonWindow"))
			alongRow(name, false)
			asm.JMP(operand.LabelRef(name + "End"))
			alongRow(name+"Common", true)
			asm.Label(name + "End")
		})
	})
	end()
}

// eachTap emits the body for each of the window's pixels. The body gets the place of a pixel's offset.
func (w window) eachTap(label string, body func(tap operand.Mem)) {
	tap := word(field(w.w, "windows_taps"))
	if w.unrolled {
		for i := range commonTaps {
			body(at(tap).Offset(8 * i))
		}
		return
	}
	asm.Label(w.name + label)
	body(at(tap))
	asm.ADDQ(operand.U8(8), tap)
	asm.CMPQ(tap, w.tapsEnd)
	asm.JB(operand.LabelRef(w.name + label))
}

// pixel addresses one of the window's pixels in an image, and prefetches what lies ahead of it.
func (w window) pixel(image reg.Register, tap operand.Mem) operand.Mem {
	const ahead = 8 << 10
	place := element(image, word(tap))
	asm.PREFETCHT0(place.Offset(ahead))
	return place
}

// scatter stores or adds a value, in a register that it may change, at each pixel of the window.
func (w window) scatter(value func(tap operand.Mem) reg.Register) {
	asm.CMPB(field(w.w, "windows_add"), operand.U8(0))
	asm.JE(operand.LabelRef(w.name + "Overwrite"))
	w.eachTap("Add", func(tap operand.Mem) {
		v, pixel := value(tap), element(w.wide, word(tap))
		asm.VADDPS(w.load(pixel, w.lanes), v, v)
		w.put(v, pixel)
	})
	asm.JMP(operand.LabelRef(w.name + "Scattered"))
	asm.Label(w.name + "Overwrite")
	w.eachTap("Store", func(tap operand.Mem) { w.put(value(tap), w.pixel(w.wide, tap)) })
	asm.Label(w.name + "Scattered")
}

// eachMaximum is like eachTap, and also gives the lanes in which the pixel of x beats those before it.
func (w window) eachMaximum(body func(tap operand.Mem, better mask)) {
	best := w.load(at(w.x), w.lanes)
	w.eachTap("Search", func(tap operand.Mem) {
		pixel := w.pixel(w.x, tap)
		if w.unrolled && tap.Disp == 0 {
			return // the first pixel need not meet itself
		}
		v := w.load(pixel, w.lanes)
		better := w.compare(v, greater, best)
		w.include(better, w.compare(v, unordered, v))
		w.blend(best, better, v)
		body(tap, better)
	})
}
