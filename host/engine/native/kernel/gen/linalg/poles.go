package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const doubleBytes = 8

func (set isa) poleSums() {
	set.begin("poleSums", "func(poles, weights []float64, origin, offset float64) (value, slope float64)")
	poles, weights, left := base("poles"), base("weights"), length("poles")
	origin, offset := set.broadcast("origin"), set.broadcast("offset")
	one := set.vector()
	build.VBROADCASTSD(build.ConstData("one", operand.F64(1)), one)
	sums := set.zeros(2)
	value, slope := sums[0], sums[1]

	repeat("vectors", left, set.bytes/doubleBytes, func() {
		reciprocal, term := set.distances(poles, origin, offset), set.vector()
		build.VDIVPD(reciprocal, one, reciprocal)
		build.VMULPD(at(weights, 0), reciprocal, term)
		build.VADDPD(term, value, value)
		build.VFMADD231PD(term, reciprocal, slope)
		advance(set.bytes, poles, weights)
	})
	for _, sum := range sums {
		high := build.XMM()
		build.VEXTRACTF128(operand.U8(1), sum, high)
		build.VADDPD(high, sum.AsX(), sum.AsX())
		build.VHADDPD(sum.AsX(), sum.AsX(), sum.AsX())
	}
	repeat("scalars", left, 1, func() {
		reciprocal, term := distance(poles, origin, offset), build.XMM()
		build.VDIVSD(reciprocal, one.AsX(), reciprocal)
		build.VMULSD(at(weights, 0), reciprocal, term)
		build.VADDSD(term, value.AsX(), value.AsX())
		build.VFMADD231SD(term, reciprocal, slope.AsX())
		advance(doubleBytes, poles, weights)
	})

	build.VZEROUPPER()
	build.Store(value.AsX(), build.Return("value"))
	build.Store(slope.AsX(), build.Return("slope"))
	build.RET()
}

func (set isa) poleQuotients() {
	set.begin("poleQuotients", "func(dst []float32, poles, numerators []float64, origin, offset, scale float64)")
	dst, poles, numerators, left := base("dst"), base("poles"), base("numerators"), length("dst")
	origin, offset, scale := set.broadcast("origin"), set.broadcast("offset"), set.broadcast("scale")

	repeat("vectors", left, set.bytes/doubleBytes, func() {
		quotient := set.vector()
		build.VMULPD(at(numerators, 0), scale, quotient)
		build.VDIVPD(set.distances(poles, origin, offset), quotient, quotient)
		build.VCVTPD2PSY(quotient, quotient.AsX())
		build.VMOVUPS(quotient.AsX(), at(dst, 0))
		advance(set.bytes, poles, numerators)
		advance(set.bytes/2, dst)
	})
	repeat("scalars", left, 1, func() {
		quotient := build.XMM()
		build.VMULSD(at(numerators, 0), scale.AsX(), quotient)
		build.VDIVSD(distance(poles, origin, offset), quotient, quotient)
		build.VCVTSD2SS(quotient, quotient, quotient)
		build.VMOVSS(quotient, at(dst, 0))
		advance(doubleBytes, poles, numerators)
		advance(floatBytes, dst)
	})
	end()
}

// broadcast loads a float64 parameter into every lane.
func (set isa) broadcast(name string) reg.VecVirtual {
	parameter, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := set.vector()
	build.VBROADCASTSD(parameter.Addr, v)
	return v
}

// distances returns (pole − origin) − offset for a vector of poles.
func (set isa) distances(poles reg.Register, origin, offset reg.VecVirtual) reg.VecVirtual {
	d := set.vector()
	build.VMOVUPD(at(poles, 0), d)
	build.VSUBPD(origin, d, d)
	build.VSUBPD(offset, d, d)
	return d
}

// distance is distances for one pole.
func distance(pole reg.Register, origin, offset reg.VecVirtual) reg.VecVirtual {
	d := build.XMM()
	build.VMOVSD(at(pole, 0), d)
	build.VSUBSD(origin.AsX(), d, d)
	build.VSUBSD(offset.AsX(), d, d)
	return d
}
