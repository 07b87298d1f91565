package nn

import "math"

func plainGelu(x float64) float64 {
	return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
}

func (o *oracle) embedding(name string, x array, out int) array {
	token, position := o.param(name+".token.weight"), o.param(name+".position.weight")
	return array{n: x.n, c: out, h: x.h, w: 1}.filled(func(n, c, h, _ int) float64 {
		return *token(int(math.Round(*x.at(n, 0, h, 0))), c) + *position(h, c)
	})
}

func (o *oracle) layerNorm(name string, x array) array {
	weight, bias := o.param(name+".weight"), o.param(name+".bias")
	return x.filled(func(n, c, h, w int) float64 {
		var center, variance float64
		for k := range x.c {
			center += *x.at(n, k, h, w) / float64(x.c)
		}
		for k := range x.c {
			variance += math.Pow(*x.at(n, k, h, w)-center, 2) / float64(x.c)
		}
		return (*x.at(n, c, h, w)-center)/math.Sqrt(variance+1e-5)**weight(c) + *bias(c)
	})
}

func (o *oracle) transformer(name string, x array, heads int, dropout string) array {
	linear := func(part string, x array, out int) array { return o.conv(name+part, x, out, 1, 1, 0) }
	attended := attend(linear(".qkv", o.layerNorm(name+".norm1", x), 3*x.c), heads)
	x = x.plus(o.dropout(linear(".proj", attended, x.c), dropout))
	inner := linear(".up", o.layerNorm(name+".norm2", x), 4*x.c).apply(plainGelu)
	return x.plus(o.dropout(linear(".down", inner, x.c), dropout))
}

func attend(qkv array, heads int) array {
	y := array{n: qkv.n, c: qkv.c / 3, h: qkv.h, w: 1}
	width := y.c / heads
	return y.filled(func(n, c, h, _ int) float64 {
		var sum, total float64
		for seen := range h + 1 {
			score := 0.0
			for k := c / width * width; k < (c/width+1)*width; k++ {
				score += *qkv.at(n, k, h, 0) * *qkv.at(n, y.c+k, seen, 0)
			}
			weight := math.Exp(score / math.Sqrt(float64(width)))
			sum, total = sum+weight**qkv.at(n, 2*y.c+c, seen, 0), total+weight
		}
		return sum / total
	})
}
