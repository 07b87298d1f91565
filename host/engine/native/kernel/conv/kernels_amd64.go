//go:build !purego

package conv

import "github.com/optzoo/optzoo/internal/hardware"

//go:generate go run -C ../gen ./conv -out ../conv/asm_amd64.s -stubs ../conv/asm_amd64.go -pkg conv

// available returns the kernels that may run, best first.
func available() []*kernelSet {
	switch hardware.ISA() {
	case "avx512":
		return []*kernelSet{&avx512, &avx2, &plain}
	case "avx2":
		return []*kernelSet{&avx2, &plain}
	default:
		return []*kernelSet{&plain}
	}
}

var avx512 = kernelSet{
	name:     "avx512",
	lanes:    16,
	narrower: &avx2,
	products: products{
		multiply: [][]func(*product){
			{multiply2x1AVX512, multiply4x1AVX512, multiply6x1AVX512, multiply8x1AVX512},
			{multiply2x2AVX512, multiply4x2AVX512, multiply6x2AVX512, multiply8x2AVX512},
			{multiply2x3AVX512, multiply4x3AVX512, multiply6x3AVX512, multiply8x3AVX512},
			{multiply2x4AVX512, multiply4x4AVX512, multiply6x4AVX512},
		},
		multiplyStack: [][]func(*product){
			{stack2x2AVX512, stack4x2AVX512, stack6x2AVX512, stack8x2AVX512},
			{stack2x3AVX512, stack4x3AVX512, stack6x3AVX512, stack8x3AVX512},
		},
	},
	pairs: &products{
		multiply: [][]func(*product){
			{multiply2x1Pairs, multiply4x1Pairs, multiply6x1Pairs, multiply8x1Pairs},
			{multiply2x2Pairs, multiply4x2Pairs, multiply6x2Pairs, multiply8x2Pairs},
			{multiply2x3Pairs, multiply4x3Pairs, multiply6x3Pairs, multiply8x3Pairs},
			{multiply2x4Pairs, multiply4x4Pairs, multiply6x4Pairs},
		},
		multiplyStack: [][]func(*product){
			{stack2x2Pairs, stack4x2Pairs, stack6x2Pairs, stack8x2Pairs},
			{stack2x3Pairs, stack4x3Pairs, stack6x3Pairs, stack8x3Pairs},
		},
	},
	multiplyPlanes: multiplyPlanesAVX512,
	spreadInput:    spreadInputAVX512,
	spreadFilter:   spreadFilterAVX512,
	spreadSignal:   spreadSignalAVX512,
	collectOutput:  collectOutputAVX512,
	collectFilter:  collectFilterAVX512,
	gatherMax:      gatherMaxAVX512,
	gatherMean:     gatherMeanAVX512,
	scatterMax:     scatterMaxAVX512,
	scatterMean:    scatterMeanAVX512,
	correlate:      correlateAVX512,
	normalize:      normalizeAVX512,
	derive:         deriveAVX512,
}

var avx2 = kernelSet{
	name:  "avx2",
	lanes: 8,
	products: products{
		multiply: [][]func(*product){
			{multiply2x1AVX2, multiply4x1AVX2, multiply6x1AVX2, multiply8x1AVX2},
			{multiply2x2AVX2, multiply4x2AVX2, multiply6x2AVX2},
		},
		multiplyStack: [][]func(*product){
			{stack2x2AVX2, stack4x2AVX2, stack6x2AVX2},
		},
	},
	keepNonzero:    keepNonzeroAVX2,
	sumTerms:       []func(*terms){sumTerms2AVX2, sumTerms4AVX2, sumTerms6AVX2, sumTerms8AVX2, sumTerms10AVX2},
	multiplyPlanes: multiplyPlanesAVX2,
	spreadInput:    spreadInputAVX2,
	spreadFilter:   spreadFilterAVX2,
	spreadSignal:   spreadSignalAVX2,
	collectOutput:  collectOutputAVX2,
	collectFilter:  collectFilterAVX2,
	gatherMax:      gatherMaxAVX2,
	gatherMean:     gatherMeanAVX2,
	scatterMax:     scatterMaxAVX2,
	scatterMean:    scatterMeanAVX2,
	correlate:      correlateAVX2,
	normalize:      normalizeAVX2,
	derive:         deriveAVX2,
}
