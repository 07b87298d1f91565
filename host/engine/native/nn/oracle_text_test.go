package nn

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/task/model"
)

func plainGelu(x float64) float64 {
	return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
}

func (o *oracle) embedding(name string, x array, out int) array {
	token, position := o.param(name+".token.weight"), o.param(name+".position.weight")
	return array{n: x.n, c: out, h: x.h, w: 1}.filled(func(n, c, h, _ int) float64 {
		value := *token(int(math.Round(*x.at(n, 0, h, 0))), c)
		if position != nil {
			value += *position(h, c)
		}
		return value
	})
}

// standardize normalizes each group of so many channels.
func standardize(x array, width int, rms bool) array {
	return x.filled(func(n, c, h, w int) float64 {
		var center, variance float64
		first := c - c%width
		for k := first; k < first+width && !rms; k++ {
			center += *x.at(n, k, h, w) / float64(width)
		}
		for k := first; k < first+width; k++ {
			variance += math.Pow(*x.at(n, k, h, w)-center, 2) / float64(width)
		}
		return (*x.at(n, c, h, w) - center) / math.Sqrt(variance+1e-5)
	})
}

func (o *oracle) layerNorm(name string, x array, rms bool) array {
	weight, bias, normal := o.param(name+".weight"), o.param(name+".bias"), standardize(x, x.c, rms)
	return x.filled(func(n, c, h, w int) float64 {
		value := *normal.at(n, c, h, w) * *weight(c)
		if !rms {
			value += *bias(c)
		}
		return value
	})
}

func (o *oracle) transformer(name string, x array, heads int, keys map[string]string) array {
	linear := func(part string, x array) array {
		i := slices.IndexFunc(o.program.Blocks, func(b model.Block) bool { return b.Name == name+part })
		return o.conv(name+part, x, o.program.Blocks[i].Rows, 1, 1, 0)
	}
	rms := keys["norm"] == "rms"
	qkv := linear(".qkv", o.layerNorm(name+".norm1", x, rms))
	qk := qkv
	if keys["qk_norm"] == "true" {
		qk = standardize(qk, x.c/heads, true)
	}
	if keys["position"] == "rope" {
		qk = rope(qk, x.c/heads)
	}
	x = x.plus(o.dropout(linear(".proj", attend(qk, qkv, heads)), keys["dropout"]))

	inner := linear(".up", o.layerNorm(name+".norm2", x, rms))
	if keys["mlp"] == "swiglu" {
		inner = swiglu(inner)
	} else {
		inner = inner.apply(plainGelu)
	}
	return x.plus(o.dropout(linear(".down", inner), keys["dropout"]))
}

func swiglu(x array) array {
	return array{n: x.n, c: x.c / 2, h: x.h, w: 1}.filled(func(n, c, h, _ int) float64 {
		gate := *x.at(n, c, h, 0)
		return gate / (1 + math.Exp(-gate)) * *x.at(n, x.c/2+c, h, 0)
	})
}

func rope(x array, width int) array {
	pairs := width / 2
	return x.filled(func(n, c, h, _ int) float64 {
		own, i := *x.at(n, c, h, 0), c%width
		if i == 2*pairs {
			return own
		}
		sin, cos := math.Sincos(float64(h) / math.Pow(1e4, float64(i%pairs)/float64(pairs)))
		if i < pairs {
			return own*cos - *x.at(n, c+pairs, h, 0)*sin
		}
		return own*cos + *x.at(n, c-pairs, h, 0)*sin
	})
}

// attend takes the queries and keys from qk, and the values from qkv.
func attend(qk, qkv array, heads int) array {
	y := array{n: qkv.n, c: qkv.c / 3, h: qkv.h, w: 1}
	width := y.c / heads
	return y.filled(func(n, c, h, _ int) float64 {
		var sum, total float64
		for seen := range h + 1 {
			score := 0.0
			for k := c / width * width; k < (c/width+1)*width; k++ {
				score += *qk.at(n, k, h, 0) * *qk.at(n, y.c+k, seen, 0)
			}
			weight := math.Exp(score / math.Sqrt(float64(width)))
			sum, total = sum+weight**qkv.at(n, 2*y.c+c, seen, 0), total+weight
		}
		return sum / total
	})
}
