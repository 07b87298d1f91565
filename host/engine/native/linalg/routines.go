package linalg

import "github.com/optzoo/optzoo/internal/hardware"

//go:generate go run -C ../kernel/gen ./linalg -pkg linalg -out ../../linalg/generated_amd64.s -stubs ../../linalg/generated_amd64.go

// routines holds one instruction set's inner loops.
type routines struct {
	subtractRows   func(y, rows []float32, stride int, weights []float32, scale float32)
	dotRows        func(dots, rows []float32, stride int, x []float32)
	symmetricStrip func(y, rows []float32, stride int, x []float32)
	poleSums       func(poles, weights []float64, origin, offset float64) (value, slope float64)
	poleQuotients  func(dst []float32, poles, numerators []float64, origin, offset, scale float64)
}

var portable = routines{
	subtractRows:   subtractRowsGo,
	dotRows:        dotRowsGo,
	symmetricStrip: symmetricStripGo,
	poleSums:       poleSumsGo,
	poleQuotients:  poleQuotientsGo,
}

// inner holds the routines in use.
var inner = routinesFor(hardware.ISA())

func routinesFor(isa string) routines {
	if set, ok := assembly[isa]; ok {
		return set
	}
	return portable
}
