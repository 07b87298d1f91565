package main

import (
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

const doubleBytes = 8

func (set isa) poleSums() {
	set.begin("poleSums", "func(poles, weights []float64, origin, offset float64) (value, slope float64)")
	poles, weights, left := x86.SliceBase("poles"), x86.SliceBase("weights"), x86.SliceLen("poles")
	origin, offset := set.broadcastDouble("origin"), set.broadcastDouble("offset")
	one := set.Vector()
	asm.VBROADCASTSD(asm.ConstData("one", F64(1)), one)
	sums := set.Zeros(2)
	value, slope := sums[0], sums[1]

	x86.Repeat("vectors", left, set.Bytes()/doubleBytes, func() {
		reciprocal, term := set.distances(poles, origin, offset), set.Vector()
		asm.VDIVPD(reciprocal, one, reciprocal)
		asm.VMULPD(x86.At(weights), reciprocal, term)
		asm.VADDPD(term, value, value)
		asm.VFMADD231PD(term, reciprocal, slope)
		x86.Advance(set.Bytes(), poles, weights)
	})
	for _, sum := range sums {
		set.Fold(sum, asm.VADDPD)
		asm.VHADDPD(sum.AsX(), sum.AsX(), sum.AsX())
	}
	x86.Repeat("scalars", left, 1, func() {
		reciprocal, term := distance(poles, origin, offset), asm.XMM()
		asm.VDIVSD(reciprocal, one.AsX(), reciprocal)
		asm.VMULSD(x86.At(weights), reciprocal, term)
		asm.VADDSD(term, value.AsX(), value.AsX())
		asm.VFMADD231SD(term, reciprocal, slope.AsX())
		x86.Advance(doubleBytes, poles, weights)
	})

	asm.VZEROUPPER()
	asm.Store(value.AsX(), asm.Return("value"))
	asm.Store(slope.AsX(), asm.Return("slope"))
	asm.RET()
}

func (set isa) poleQuotients() {
	set.begin("poleQuotients", "func(dst []float32, poles, numerators []float64, origin, offset, scale float64)")
	dst, poles, numerators, left := x86.SliceBase("dst"), x86.SliceBase("poles"), x86.SliceBase("numerators"), x86.SliceLen("dst")
	origin, offset, scale := set.broadcastDouble("origin"), set.broadcastDouble("offset"), set.broadcastDouble("scale")

	x86.Repeat("vectors", left, set.Bytes()/doubleBytes, func() {
		quotient := set.Vector()
		asm.VMULPD(x86.At(numerators), scale, quotient)
		asm.VDIVPD(set.distances(poles, origin, offset), quotient, quotient)
		asm.VCVTPD2PSY(quotient, quotient.AsX())
		asm.VMOVUPS(quotient.AsX(), x86.At(dst))
		x86.Advance(set.Bytes(), poles, numerators)
		x86.Advance(set.Bytes()/2, dst)
	})
	x86.Repeat("scalars", left, 1, func() {
		quotient := asm.XMM()
		asm.VMULSD(x86.At(numerators), scale.AsX(), quotient)
		asm.VDIVSD(distance(poles, origin, offset), quotient, quotient)
		asm.VCVTSD2SS(quotient, quotient, quotient)
		asm.VMOVSS(quotient, x86.At(dst))
		x86.Advance(doubleBytes, poles, numerators)
		x86.Advance(x86.FloatBytes, dst)
	})
	x86.End()
}

// broadcastDouble loads a float64 parameter into every lane.
func (set isa) broadcastDouble(name string) reg.VecVirtual {
	v := set.Vector()
	asm.VBROADCASTSD(x86.Place(asm.Param(name)), v)
	return v
}

// distances returns (pole − origin) − offset for a vector of poles.
func (set isa) distances(poles reg.Register, origin, offset reg.VecVirtual) reg.VecVirtual {
	d := set.Vector()
	asm.VMOVUPD(x86.At(poles), d)
	asm.VSUBPD(origin, d, d)
	asm.VSUBPD(offset, d, d)
	return d
}

// distance is distances for one pole.
func distance(pole reg.Register, origin, offset reg.VecVirtual) reg.VecVirtual {
	d := asm.XMM()
	asm.VMOVSD(x86.At(pole), d)
	asm.VSUBSD(origin.AsX(), d, d)
	asm.VSUBSD(offset.AsX(), d, d)
	return d
}
