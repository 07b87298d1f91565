package main

import (
	"strings"

	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// strips writes batch-norm's elementwise kernels.
func (set isa) strips() {
	set.strip("correlate", "sum, cross, g, gate, shift, x, mean", "", func(s strip) {
		v := s.gated(s.difference("g", "shift"))
		sum, cross := s.get("sum"), s.get("cross")
		asm.VADDPS(v, sum, sum)
		asm.VFMADD231PS(v, s.difference("x", "mean"), cross)
		s.put("sum", sum)
		s.put("cross", cross)
	})
	set.strip("normalize", "y, x, mean, scale, bias, residual", "floor", func(s strip) {
		y := s.get("bias")
		asm.VFMADD231PS(s.difference("x", "mean"), s.get("scale"), y)
		asm.VADDPS(s.get("residual"), y, y)
		x86.AtLeast(y, s.scalar)
		s.put("y", y)
	})
	set.strip("derive", "dst, gated, g, gate, scale, x, mean, slope, offset", "", func(s strip) {
		v, dst := s.gated(s.get("g")), s.get("offset")
		asm.VFMADD231PS(s.difference("x", "mean"), s.get("slope"), dst)
		asm.VFMADD231PS(v, s.get("scale"), dst)
		s.put("gated", v)
		s.put("dst", dst)
	})
}

// A strip is the same vector of each of a kernel's slices.
type strip struct {
	isa
	slices        map[string]reg.Register
	index, scalar reg.Register
	lanes         x86.Mask
}

// strip writes a kernel that takes some slices and perhaps a float32, and runs over the first slice's length.
func (set isa) strip(name, slices, scalar string, body func(strip)) {
	signature := slices + " []float32"
	if scalar != "" {
		signature += ", " + scalar + " float32"
	}
	begin(name+set.Name, "func("+signature+")", "equals "+name+"Go.")
	s := strip{isa: set, slices: map[string]reg.Register{}}
	for _, slice := range strings.Split(slices, ", ") {
		s.slices[slice] = x86.SliceBase(slice)
	}
	if scalar != "" {
		s.scalar = set.Broadcast(x86.Place(asm.Param(scalar)))
	}
	set.EachVector(asm.Load(asm.ParamIndex(0).Len(), asm.GP64()), func(_ string, index reg.Register, lanes x86.Mask) {
		s.index, s.lanes = index, lanes
		body(s)
	})
	x86.End()
}

func (s strip) get(slice string) reg.Register {
	return s.Load(x86.Element(s.slices[slice], s.index), s.lanes)
}

func (s strip) put(slice string, v reg.Register) {
	s.Store(v, x86.Element(s.slices[slice], s.index), s.lanes)
}

func (s strip) difference(a, b string) reg.Register {
	v := s.get(a)
	asm.VSUBPS(s.get(b), v, v)
	return v
}

// gated returns v, with zero where the slice named gate is zero or less.
func (s strip) gated(v reg.Register) reg.Register {
	return s.Only(v, s.Compare(s.get("gate"), x86.NotLessOrEqual, s.Zero()))
}
