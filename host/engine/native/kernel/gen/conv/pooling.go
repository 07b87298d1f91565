package main

import (
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

func (set isa) pooling() {
	set.windows("gatherMax", func(w window) {
		value := set.Load(x86.At(w.wide), w.lanes)
		w.eachMaximum(func(tap Mem, better x86.Mask) {
			set.Blend(value, better, set.Load(x86.Element(w.wide, x86.Word(tap)), w.lanes))
		})
		w.put(value, x86.At(w.narrow))
	})
	set.windows("scatterMax", func(w window) {
		winner := set.Zero()
		w.eachMaximum(func(tap Mem, better x86.Mask) { set.Blend(winner, better, set.Broadcast(tap)) })
		value := set.Load(x86.At(w.narrow), w.lanes)
		w.scatter(func(tap Mem) reg.Register { return set.Only(value, set.SameBits(winner, set.Broadcast(tap))) })
	})
	set.windows("gatherMean", func(w window) {
		sum := set.Zero()
		w.eachTap("Gather", func(tap Mem) { asm.VADDPS(set.Load(w.pixel(w.wide, tap), w.lanes), sum, sum) })
		asm.VMULPS(set.Broadcast(field(w.w, "windows_weight")), sum, sum)
		w.put(sum, x86.At(w.narrow))
	})
	set.windows("scatterMean", func(w window) {
		value := set.Load(x86.At(w.narrow), w.lanes)
		asm.VMULPS(set.Broadcast(field(w.w, "windows_weight")), value, value)
		w.scatter(func(Mem) reg.Register { return set.Clone(value) })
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
	lanes           x86.Mask
	put             storer // of those lanes
	unrolled        bool   // it has commonTaps pixels
}

// windows writes a kernel that goes along the row of windows once for each vector of channels.
func (set isa) windows(name string, body func(window)) {
	begin(name+set.Name, "func(w *windows)", "equals "+name+"Go.")
	w := x86.Argument("w")
	stride, channels := x86.InBytes(field(w, "windows_stride")), x86.Spill(x86.InBytes(field(w, "windows_channels")))
	tapsEnd := x86.Word(lengthOf(field(w, "windows_taps")))
	asm.SHLQ(U8(3), tapsEnd)
	asm.ADDQ(field(w, "windows_taps"), tapsEnd)
	set.EachVector(field(w, "windows_channels"), func(name string, channel reg.Register, lanes x86.Mask) {
		start := func(slice string) reg.Register {
			pointer := x86.Word(field(w, "windows_"+slice))
			asm.LEAQ(x86.Element(pointer, channel), pointer)
			return pointer
		}
		current := window{isa: set, w: w, tapsEnd: tapsEnd, narrow: start("narrow"), wide: start("wide"), x: start("x"), lanes: lanes}
		left := x86.Word(field(w, "windows_count"))
		alongRow := func(name string, unrolled bool) {
			current.name, current.unrolled = name, unrolled
			asm.Label(name + "Window")
			body(current)
			asm.ADDQ(channels, current.narrow)
			asm.ADDQ(stride, current.wide)
			asm.ADDQ(stride, current.x)
			asm.DECQ(left)
			asm.JNZ(LabelRef(name + "Window"))
		}
		set.withStorer(name, field(w, "windows_channels"), lanes, func(name string, put storer) {
			current.put = put
			asm.CMPQ(lengthOf(field(w, "windows_taps")), U8(commonTaps))
			asm.JE(LabelRef(name + "CommonWindow"))
			alongRow(name, false)
			asm.JMP(LabelRef(name + "End"))
			alongRow(name+"Common", true)
			asm.Label(name + "End")
		})
	})
	x86.End()
}

// eachTap emits the body for each of the window's pixels. The body gets the place of a pixel's offset.
func (w window) eachTap(label string, body func(tap Mem)) {
	tap := x86.Word(field(w.w, "windows_taps"))
	if w.unrolled {
		for i := range commonTaps {
			body(x86.At(tap).Offset(8 * i))
		}
		return
	}
	asm.Label(w.name + label)
	body(x86.At(tap))
	asm.ADDQ(U8(8), tap)
	asm.CMPQ(tap, w.tapsEnd)
	asm.JB(LabelRef(w.name + label))
}

// pixel addresses one of the window's pixels in an image, and prefetches what lies ahead of it.
func (w window) pixel(image reg.Register, tap Mem) Mem {
	const ahead = 8 << 10
	place := x86.Element(image, x86.Word(tap))
	asm.PREFETCHT0(place.Offset(ahead))
	return place
}

// scatter stores or adds a value, in a register that it may change, at each pixel of the window.
func (w window) scatter(value func(tap Mem) reg.Register) {
	asm.CMPB(field(w.w, "windows_add"), U8(0))
	asm.JE(LabelRef(w.name + "Overwrite"))
	w.eachTap("Add", func(tap Mem) {
		v, pixel := value(tap), x86.Element(w.wide, x86.Word(tap))
		asm.VADDPS(w.Load(pixel, w.lanes), v, v)
		w.put(v, pixel)
	})
	asm.JMP(LabelRef(w.name + "Scattered"))
	asm.Label(w.name + "Overwrite")
	w.eachTap("Store", func(tap Mem) { w.put(value(tap), w.pixel(w.wide, tap)) })
	asm.Label(w.name + "Scattered")
}

// eachMaximum is like eachTap, and also gives the lanes in which the pixel of x beats those before it.
func (w window) eachMaximum(body func(tap Mem, better x86.Mask)) {
	best := w.Load(x86.At(w.x), w.lanes)
	w.eachTap("Search", func(tap Mem) {
		pixel := w.pixel(w.x, tap)
		if w.unrolled && tap.Disp == 0 {
			return // the first pixel need not meet itself
		}
		v := w.Load(pixel, w.lanes)
		better := w.Compare(v, x86.Greater, best)
		w.Include(better, w.Compare(v, x86.Unordered, v))
		w.Blend(best, better, v)
		body(tap, better)
	})
}
