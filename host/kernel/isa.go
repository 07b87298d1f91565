package kernel

// kernelSet holds every kernel for one instruction set.
type kernelSet struct {
	fill        func(dst []float32, a float32)
	affine      func(dst []float32, a float32, x []float32, b float32)
	axpby       func(dst []float32, a float32, x []float32, b float32, y []float32)
	mulAdd      func(dst []float32, a float32, x, y []float32, b float32, z []float32)
	mul         func(dst, x, y []float32)
	div         func(dst, x, y []float32)
	min         func(dst, x, y []float32)
	max         func(dst, x, y []float32)
	greater     func(dst, x, y []float32)
	divSqrt     func(dst, x, v []float32, scale, eps float32)
	sqrt        func(dst, x []float32)
	abs         func(dst, x []float32)
	sign        func(dst, x []float32)
	exp         func(dst, x []float32)
	log         func(dst, x []float32)
	tanh        func(dst, x []float32)
	sigmoid     func(dst, x []float32)
	softplus    func(dst, x []float32)
	relu        func(dst, x []float32)
	pow         func(dst, x []float32, exponent float32)
	reluGrad    func(dst, dy, y []float32)
	tanhGrad    func(dst, dy, y []float32)
	sigmoidGrad func(dst, dy, y []float32)
}

var plain = kernelSet{
	fill:        fillGo,
	affine:      affineGo,
	axpby:       axpbyGo,
	mulAdd:      mulAddGo,
	mul:         mulGo,
	div:         divGo,
	min:         minGo,
	max:         maxGo,
	greater:     greaterGo,
	divSqrt:     divSqrtGo,
	sqrt:        sqrtGo,
	abs:         absGo,
	sign:        signGo,
	exp:         expGo,
	log:         logGo,
	tanh:        tanhGo,
	sigmoid:     sigmoidGo,
	softplus:    softplusGo,
	relu:        reluGo,
	pow:         powGo,
	reluGrad:    reluGradGo,
	tanhGrad:    tanhGradGo,
	sigmoidGrad: sigmoidGradGo,
}

var active = &plain
