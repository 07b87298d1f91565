//go:build !purego

package linalg

// assembly holds the routines for each value of hardware.ISA that has its own.
var assembly = map[string]routines{
	"avx512": {
		subtractRows:   subtractRowsAVX512,
		dotRows:        dotRowsAVX512,
		symmetricStrip: symmetricStripAVX512,
		poleSums:       poleSumsAVX2,
		poleQuotients:  poleQuotientsAVX2,
	},
	"avx2": {
		subtractRows:   subtractRowsAVX2,
		dotRows:        dotRowsAVX2,
		symmetricStrip: symmetricStripAVX2,
		poleSums:       poleSumsAVX2,
		poleQuotients:  poleQuotientsAVX2,
	},
}
