package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/internal/usage"
)

// parse takes an input of two numbers for a text's context and vocabulary.
func parse(input []int, layers string) (*Network, error) {
	if len(input) == 2 {
		return NewText(input[0], input[1], strings.Fields(layers), Float32)
	}
	return New(input, strings.Fields(layers), Float32)
}

func mustBuild(t *testing.T, input []int, layers string) *Network {
	t.Helper()
	network, err := parse(input, layers)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// draw gives NaN for any value that Init leaves as it was.
func draw(network *Network, seed uint64) (params, buffers []float32) {
	nan := []float32{float32(math.NaN())}
	params, buffers = slices.Repeat(nan, network.Size), slices.Repeat(nan, network.BufferSize)
	network.Init(seed, params, buffers)
	return params, buffers
}

func rootMeanSquare(values []float32) float64 {
	sum := 0.0
	for _, v := range values {
		sum += float64(v) * float64(v)
	}
	return math.Sqrt(sum / float64(len(values)))
}

func describe(tensors []Tensor) string {
	var names []string
	for _, t := range tensors {
		names = append(names, fmt.Sprint(t.Name, t.Shape))
	}
	return strings.Join(names, " ")
}

func TestNamesShapesAndStagesArePyTorchs(t *testing.T) {
	network := mustBuild(t, []int{2, 6, 6}, "batchnorm conv:out=3,size=3 relu residual:out=4,stride=2 flatten linear:out=5,bias=false")
	want := "0.weight[2] 0.bias[2] 1.weight[3 2 3 3] 1.bias[3] " +
		"3.conv1.weight[4 3 3 3] 3.bn1.weight[4] 3.bn1.bias[4] 3.conv2.weight[4 4 3 3] 3.bn2.weight[4] 3.bn2.bias[4] " +
		"3.downsample.0.weight[4 3 1 1] 3.downsample.1.weight[4] 3.downsample.1.bias[4] 5.weight[5 16]"
	if got := describe(network.Parameters); got != want {
		t.Errorf("parameters:\n got %s\nwant %s", got, want)
	}
	want = "0.running_mean[2] 0.running_var[2] 3.bn1.running_mean[4] 3.bn1.running_var[4] " +
		"3.bn2.running_mean[4] 3.bn2.running_var[4] 3.downsample.1.running_mean[4] 3.downsample.1.running_var[4]"
	if got := describe(network.Buffers); got != want {
		t.Errorf("buffers:\n got %s\nwant %s", got, want)
	}
	if got, want := fmt.Sprint(network.Stages), "[{0 61 72 48} {61 288 48 16} {349 80 16 5}]"; got != want {
		t.Errorf("stages: got %v, want %v", got, want)
	}
	if got, want := network.Blocks[2], (Block{Name: "1", Offset: 4, Rows: 3, Cols: 19, Bias: true, Positions: 16, Role: Input}); got != want {
		t.Errorf("block: got %v, want %v", got, want)
	}
}

func TestPendulumIsOneBlockOfManyStages(t *testing.T) {
	network := mustBuild(t, []int{2}, "pendulum:steps=3")
	if got, want := fmt.Sprint(network.Stages), "[{0 1 2 2} {1 1 2 2} {2 1 2 2}]"; got != want {
		t.Errorf("stages: got %v, want %v", got, want)
	}
	if got, want := network.Blocks, []Block{{Name: "0", Rows: 3, Cols: 1, Bias: true, Positions: 1, Role: Output}}; !slices.Equal(got, want) {
		t.Errorf("blocks: got %v, want %v", got, want)
	}
}

func TestInit(t *testing.T) {
	network := mustBuild(t, []int{4, 5, 5}, "conv:out=200,size=5 batchnorm")
	params, buffers := draw(network, 1)
	const bound = 0.1 // 1/√(4·5·5)
	filters, zeros, ones := params[:200*101], make([]float32, 200), slices.Repeat([]float32{1}, 200)
	got := []float64{float64(slices.Min(filters)), float64(slices.Max(filters)), rootMeanSquare(filters)}
	if want := []float64{-bound, bound, bound / math.Sqrt(3)}; !floats.EqualApprox(got, want, 0.01*bound) {
		t.Errorf("the least, the most and the deviation are %v, want %v", got, want)
	}
	if !slices.Equal(params[len(filters):], slices.Concat(ones, zeros)) || !slices.Equal(buffers, slices.Concat(zeros, ones)) {
		t.Errorf("batch-norm starts with the parameters %v and the statistics %v", params[len(filters):], buffers)
	}
	if again, _ := draw(network, 1); !slices.Equal(again, params) {
		t.Error("one seed gave other weights")
	}
	if other, _ := draw(network, 2); slices.Equal(other, params) {
		t.Error("two seeds gave the same weights")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	row, image := []int{4}, []int{3, 8, 8}
	for _, c := range []struct {
		input        []int
		layers, want string
	}{
		{row, "", "0 layers"},
		{row, "relu", "no parameters"},
		{row, "relu liner:out=2", `layer 1 ("liner:out=2"): unknown layer "liner"; did you mean "linear"? (choices: avgpool,`},
		{row, "linear:outt=2", `unknown key "outt"; did you mean "out"? (choices: out, bias, init)`},
		{row, "relu:slope=1", `unknown key "slope"`},
		{row, "linear", "out is missing"},
		{row, "linear:out", "key=value"},
		{row, "linear:out=0", `out is "0"; want a whole number from 1 to`},
		{row, "linear:out=2.5", `out is "2.5"`},
		{row, "linear:out=99999999999999999999", "want a whole number"},
		{row, "linear:out=2,bias=no", `bias is "no"; want true or false`},
		{row, "dropout:p=1", `p is "1"`},
		{row, "dropout:p=NaN", `p is "NaN"`},
		{row, "conv:out=2,size=1", "takes an image, [channels, height, width], but gets a flat row [4]"},
		{row, "globalpool", "takes an image"},
		{row, "residual:out=4", "takes an image"},
		{row, "pendulum:steps=5", "an angle and a speed"},
		{[]int{2}, "pendulum:steps=5000", "from 1 to 4096"},
		{[]int{2}, strings.Repeat("pendulum:steps=4096 ", MaxLayers), `layer 1 ("pendulum:steps=4096"): it takes the model past the limit of 8192`},
		{[]int{2}, "pendulum:steps=4096 pendulum:steps=4095", "limit of 8192 layers and time steps"},
		{image, "linear:out=2", "gets an image [3, 8, 8]; put flatten before it"},
		{image, "conv:out=2,size=3", "add flatten"},
		{image, "conv:out=2,size=11,pad=1", "size is 11, but it gets an image [3, 8, 8]; want at most 10"},
		{image, "conv:out=2,size=3,stride=0", `stride is "0"`},
		{image, "conv:out=2,size=3,pad=-1", `pad is "-1"`},
		{image, "maxpool:size=9", "want at most 8"},
		{image, "globalpool:size=2", `unknown key "size"`},
		{image, "residual:out=3,preact=1", "want true or false"},
		{image, "avgpool", "size is missing"},
		{image, "residual:out=3,dropout=0.1", "add preact=true"},
		{nil, "linear:out=1", "want [features] or [channels, height, width]"},
		{[]int{8, 8}, "linear:out=1", "want [features]"},
		{[]int{0}, "linear:out=1", "each dimension"},
		{[]int{MaxWidth, MaxWidth, MaxWidth}, "flatten", "more values than the limit"},
		{row, strings.Repeat("linear:out=1 ", MaxLayers+1), "want 1 to 4096"},
		{row, "linear:out=16777216 linear:out=16777216", "limit of 1073741824 parameters"},
		{[]int{MaxWidth, 1, 1}, "conv:out=16777216,size=1024,pad=1024", "parameters"},
		{[]int{MaxWidth, 4, 4}, "residual:out=16777216,stride=2", "parameters"},
		{[]int{1, MaxWidth, 16}, "conv:out=16777216,size=1,pad=1024,bias=false", "activations"},
		{[]int{1, 1024, 1024}, "conv:out=1,size=512", "patches"},
	} {
		_, err := New(c.input, strings.Fields(c.layers), Float32)
		if !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v %.60s:\n got %v\nwant a usage error with %s", c.input, c.layers, err, c.want)
		}
	}
}

func TestTheLongestChainIsBuilt(t *testing.T) {
	if stages := mustBuild(t, []int{2}, "pendulum:steps=4096 pendulum:steps=4094").Stages; len(stages) != 8190 {
		t.Errorf("it has %d stages", len(stages))
	}
}

func TestErrorsQuoteLittleOfALongLayer(t *testing.T) {
	long := strings.Repeat("é", 5000)
	for _, form := range []string{"@", ":@", "linear:@", "linear:@=1", "relu:@=1", "linear:@=1,@=2", "linear:out=@", "linear:out=1,bias=@", "dropout:p=@"} {
		_, err := New([]int{2}, []string{strings.ReplaceAll(form, "@", long)}, Float32)
		if !usage.Is(err) || strings.Contains(err.Error(), strings.Repeat("é", 101)) {
			t.Errorf("%s gave %.300v", form, err)
		}
	}
}
