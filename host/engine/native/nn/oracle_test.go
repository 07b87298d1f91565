package nn

import (
	"math"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// An oracle runs a list of layers plainly, in float64 and in PyTorch's layout. It finds
// weights by their state_dict names, so it also checks the model's views of them.
type oracle struct {
	program         *Program
	params, buffers []float64
	mode            Mode
	dropouts        int // how many have run
}

// array is [n][c][h][w]. A sequence has its positions along h.
type array struct {
	n, c, h, w int
	data       []float64
}

func newArray(n, c, h, w int) array { return array{n, c, h, w, make([]float64, n*c*h*w)} }

func (a array) at(n, c, h, w int) *float64 { return &a.data[((n*a.c+c)*a.h+h)*a.w+w] }

// channelsLast is the place of an element in the model's layout.
func (a array) channelsLast(n, c, h, w int) int { return ((n*a.h+h)*a.w+w)*a.c + c }

// filled returns an array of a's shape.
func (a array) filled(element func(n, c, h, w int) float64) array {
	out := newArray(a.n, a.c, a.h, a.w)
	for i := range out.data {
		out.data[i] = element(i/a.w/a.h/a.c, i/a.w/a.h%a.c, i/a.w%a.h, i%a.w)
	}
	return out
}

func (a array) apply(f func(float64) float64) array {
	return a.filled(func(n, c, h, w int) float64 { return f(*a.at(n, c, h, w)) })
}

func (a array) plus(b array) array {
	return a.filled(func(n, c, h, w int) float64 { return *a.at(n, c, h, w) + *b.at(n, c, h, w) })
}

func rectify(x float64) float64 { return max(x, 0) }

// view gives the elements of a named tensor, or nil if there is none.
func view(tensors []model.Tensor, data []float64, name string) func(index ...int) *float64 {
	i := slices.IndexFunc(tensors, func(t model.Tensor) bool { return t.Name == name })
	if i < 0 {
		return nil
	}
	return func(index ...int) *float64 {
		at := tensors[i].Offset
		for axis, stride := range tensors[i].Strides {
			at += index[axis] * stride
		}
		return &data[at]
	}
}

func (o *oracle) param(name string) func(...int) *float64 {
	return view(o.program.Parameters, o.params, name)
}

func (o *oracle) run(input []int, layers []string, values []float64) []float64 {
	dims := append(slices.Clone(input), 1, 1)
	if isText(input) {
		dims = []int{1, input[0], 1}
	}
	x := array{n: len(values) / o.program.Inputs, c: dims[0], h: dims[1], w: dims[2]}
	x = x.filled(func(n, c, h, w int) float64 { return values[x.channelsLast(n, c, h, w)] })
	for i, text := range layers {
		layer, _ := spec.Parse(text)
		x = o.layer(strconv.Itoa(i), layer, x)
	}
	output := make([]float64, len(x.data))
	x.filled(func(n, c, h, w int) float64 {
		output[x.channelsLast(n, c, h, w)] = *x.at(n, c, h, w)
		return 0
	})
	return output
}

func (o *oracle) layer(name string, layer spec.Spec, x array) array {
	number := func(key string, fallback int) int {
		if n, err := strconv.Atoi(layer.Settings[key]); err == nil {
			return n
		}
		return fallback
	}
	switch out, size := number("out", 0), number("size", 1); layer.Name {
	case "linear", "conv":
		return o.conv(name, x, out, size, number("stride", 1), number("pad", 0))
	case "residual":
		return o.residual(name, x, out, number("stride", 1), layer.Settings)
	case "batchnorm":
		return o.batchNorm(name, x)
	case "embedding":
		return o.embedding(name, x, out)
	case "transformer":
		return o.transformer(name, x, number("heads", 0), layer.Settings)
	case "layernorm", "rmsnorm":
		return o.layerNorm(name, x, layer.Name == "rmsnorm")
	case "gelu":
		return x.apply(plainGelu)
	case "maxpool":
		return poolWith(slices.Max, x, size, size, number("stride", size))
	case "avgpool":
		return poolWith(mean, x, size, size, number("stride", size))
	case "globalpool":
		return poolWith(mean, x, x.h, x.w, 1)
	case "flatten":
		return array{x.n, x.c * x.h * x.w, 1, 1, x.data}
	case "dropout":
		return o.dropout(x, layer.Settings["p"])
	case "relu":
		return x.apply(rectify)
	case "tanh":
		return x.apply(math.Tanh)
	case "sigmoid":
		return x.apply(func(v float64) float64 { return 1 / (1 + math.Exp(-v)) })
	case "rosenbrock":
		a, b := *o.param(name + ".weight")(0), *o.param(name + ".weight")(1)
		return array{x.n, 2, 1, 1, slices.Repeat([]float64{math.Sqrt2 * (1 - a), math.Sqrt2 * 10 * (b - a*a)}, x.n)}
	case "pendulum":
		return o.pendulum(name, x, number("steps", 0))
	}
	panic("no oracle for " + layer.Name)
}

func (o *oracle) conv(name string, x array, out, size, stride, pad int) array {
	weight, bias := o.param(name+".weight"), o.param(name+".bias")
	y := array{n: x.n, c: out, h: (x.h+2*pad-size)/stride + 1, w: (x.w+2*pad-size)/stride + 1}
	return y.filled(func(n, filter, h, w int) (sum float64) {
		index := make([]int, 4)
		for k := range x.c * size * size {
			c, kh, kw := k/size/size, k/size%size, k%size
			if i, j := h*stride+kh-pad, w*stride+kw-pad; i >= 0 && i < x.h && j >= 0 && j < x.w {
				index[0], index[1], index[2], index[3] = filter, c, kh, kw
				sum += *weight(index...) * *x.at(n, c, i, j)
			}
		}
		if bias != nil {
			sum += *bias(filter)
		}
		return sum
	})
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v / float64(len(values))
	}
	return sum
}

func poolWith(reduce func([]float64) float64, x array, height, width, stride int) array {
	y := array{n: x.n, c: x.c, h: (x.h-height)/stride + 1, w: (x.w-width)/stride + 1}
	return y.filled(func(n, c, h, w int) float64 {
		var window []float64
		for k := range height * width {
			window = append(window, *x.at(n, c, h*stride+k/width, w*stride+k%width))
		}
		return reduce(window)
	})
}

func (o *oracle) batchNorm(name string, x array) array {
	means, variances := make([]float64, x.c), make([]float64, x.c)
	for c := range x.c {
		runningMean := view(o.program.Buffers, o.buffers, name+".running_mean")(c)
		runningVariance := view(o.program.Buffers, o.buffers, name+".running_var")(c)
		if o.mode.Eval {
			means[c], variances[c] = *runningMean, *runningVariance
			continue
		}
		var values []float64
		for n := range x.n {
			values = append(values, x.data[(n*x.c+c)*x.h*x.w:][:x.h*x.w]...)
		}
		means[c] = mean(values)
		count := float64(len(values))
		for _, v := range values {
			variances[c] += (v - means[c]) * (v - means[c]) / count
		}
		if o.mode.Track {
			*runningMean = 0.9**runningMean + 0.1*means[c]
			*runningVariance = 0.9**runningVariance + 0.1*variances[c]*count/(count-1)
		}
	}
	weight, bias := o.param(name+".weight"), o.param(name+".bias")
	return x.filled(func(n, c, h, w int) float64 {
		return (*x.at(n, c, h, w)-means[c])/math.Sqrt(variances[c]+1e-5)**weight(c) + *bias(c)
	})
}

// dropout takes from the model only which random stream is each layer's.
func (o *oracle) dropout(x array, rate string) array {
	p, _ := strconv.ParseFloat(rate, 32)
	if o.mode.Eval || p == 0 {
		return x
	}
	var keys []uint64
	for i, n := range o.program.nodes {
		if _, ok := n.op.(dropout); ok {
			keys = append(keys, maskKey(o.mode.DropoutSeed, i))
		}
	}
	key := keys[o.dropouts]
	o.dropouts++
	return x.filled(func(n, c, h, w int) float64 {
		if float64(splitmix.Uniform(key, x.channelsLast(n, c, h, w))) < p {
			return 0
		}
		return *x.at(n, c, h, w) / (1 - p)
	})
}

func (o *oracle) residual(name string, x array, out, stride int, settings map[string]string) array {
	shortcut, reshapes := x, stride != 1 || x.c != out
	if settings["preact"] == "true" {
		a := o.batchNorm(name+".bn1", x).apply(rectify)
		if reshapes {
			shortcut = o.conv(name+".downsample.0", a, out, 1, stride, 0)
		}
		y := o.batchNorm(name+".bn2", o.conv(name+".conv1", a, out, 3, stride, 1)).apply(rectify)
		return o.conv(name+".conv2", o.dropout(y, settings["dropout"]), out, 3, 1, 1).plus(shortcut)
	}
	if reshapes {
		shortcut = o.batchNorm(name+".downsample.1", o.conv(name+".downsample.0", x, out, 1, stride, 0))
	}
	y := o.batchNorm(name+".bn1", o.conv(name+".conv1", x, out, 3, stride, 1)).apply(rectify)
	return o.batchNorm(name+".bn2", o.conv(name+".conv2", y, out, 3, 1, 1)).plus(shortcut).apply(rectify)
}

func (o *oracle) pendulum(name string, x array, steps int) array {
	y, dt := newArray(x.n, 2, 1, 1), 2/float64(steps)
	for n := range x.n {
		angle, speed := x.data[2*n], x.data[2*n+1]
		for t := range steps {
			angle, speed = angle+dt*speed, speed+dt*(-10*math.Sin(angle)-0.01*speed+*o.param(name + ".weight")(t))
		}
		y.data[2*n], y.data[2*n+1] = math.Sqrt2*(angle-math.Pi), math.Sqrt(0.2)*speed
	}
	return y
}
