package nn

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/layout"
	"github.com/optzoo/optzoo/internal/usage"
)

func describe(tensors []Tensor) string {
	var names []string
	for _, t := range tensors {
		names = append(names, fmt.Sprint(t.Name, t.Shape))
	}
	return strings.Join(names, " ")
}

func TestNamesShapesAndStagesArePyTorchs(t *testing.T) {
	model := mustBuild(t, []int{2, 6, 6}, "batchnorm conv:out=3,size=3 relu residual:out=4,stride=2 flatten linear:out=5,bias=false", 0)
	want := "0.weight[2] 0.bias[2] 1.weight[3 2 3 3] 1.bias[3] " +
		"3.conv1.weight[4 3 3 3] 3.bn1.weight[4] 3.bn1.bias[4] 3.conv2.weight[4 4 3 3] 3.bn2.weight[4] 3.bn2.bias[4] " +
		"3.downsample.0.weight[4 3 1 1] 3.downsample.1.weight[4] 3.downsample.1.bias[4] 5.weight[5 16]"
	if got := describe(model.Parameters()); got != want {
		t.Errorf("parameters:\n got %s\nwant %s", got, want)
	}
	want = "0.running_mean[2] 0.running_var[2] 3.bn1.running_mean[4] 3.bn1.running_var[4] " +
		"3.bn2.running_mean[4] 3.bn2.running_var[4] 3.downsample.1.running_mean[4] 3.downsample.1.running_var[4]"
	if got := describe(model.Buffers()); got != want {
		t.Errorf("buffers:\n got %s\nwant %s", got, want)
	}
	if got, want := fmt.Sprint(model.Stages()), "[{0 61 72 48} {61 288 48 16} {349 80 16 5}]"; got != want {
		t.Errorf("stages: got %v, want %v", got, want)
	}
	if got, want := model.Blocks()[2], (Block{Name: "1", Offset: 4, Rows: 3, Cols: 19, Bias: true, Positions: 16, Role: layout.Input}); got != want {
		t.Errorf("block: got %v, want %v", got, want)
	}
}

func TestPendulumIsOneBlockOfManyStages(t *testing.T) {
	model := mustBuild(t, []int{2}, "pendulum:steps=3", 0)
	if got, want := fmt.Sprint(model.Stages()), "[{0 1 2 2} {1 1 2 2} {2 1 2 2}]"; got != want {
		t.Errorf("stages: got %v, want %v", got, want)
	}
	if got, want := model.Blocks(), []Block{{Name: "0", Rows: 3, Cols: 1, Bias: true, Positions: 1, Role: layout.Output}}; !slices.Equal(got, want) {
		t.Errorf("blocks: got %v, want %v", got, want)
	}
}

func TestBlocksAndStagesTileTheParameters(t *testing.T) {
	for _, net := range networks {
		model := mustBuild(t, net.input, net.layers, 0)
		var blocks, stages int
		for _, block := range model.Blocks() {
			if block.Offset == blocks {
				blocks += block.Rows * block.Cols
			}
		}
		for _, stage := range model.Stages() {
			if stage.Offset == stages {
				stages += stage.Size
			}
		}
		if blocks != model.Size() || stages != model.Size() {
			t.Errorf("%s: blocks cover %d and stages %d of %d", net.name, blocks, stages, model.Size())
		}
	}
}

func TestInit(t *testing.T) {
	model := mustBuild(t, []int{4, 5, 5}, "conv:out=200,size=5 batchnorm", 0)
	draw := func(seed uint64) (params, buffers []float32) {
		params, buffers = poisoned(model.Size()), poisoned(model.BufferSize())
		model.Init(seed, params, buffers)
		return params, buffers
	}
	params, buffers := draw(1)
	const bound = 0.1 // 1/√(4·5·5)
	filters, zeros, ones := params[:200*101], make([]float32, 200), slices.Repeat([]float32{1}, 200)
	deviation := norm(filters) / math.Sqrt(float64(len(filters)))
	checkClose(t, "least, most and deviation", []float32{slices.Min(filters), slices.Max(filters), float32(deviation)},
		[]float64{-bound, bound, bound / math.Sqrt(3)}, 0.01)
	checkEqual(t, "batch-norm's parameters", params[len(filters):], slices.Concat(ones, zeros))
	checkEqual(t, "running statistics", buffers, slices.Concat(zeros, ones))

	again, _ := draw(1)
	checkEqual(t, "the same seed", again, params)
	if other, _ := draw(2); slices.Equal(other, params) {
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
		{row, "linear:outt=2", `unknown key "outt"; did you mean "out"? (choices: out, bias)`},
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
		_, err := New(c.input, strings.Fields(c.layers), kernel.Float32)
		if !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v %.60s:\n got %v\nwant a usage error with %s", c.input, c.layers, err, c.want)
		}
	}
}

func TestTheLongestChainIsBuilt(t *testing.T) {
	if stages := mustBuild(t, []int{2}, "pendulum:steps=4096 pendulum:steps=4094", 0).Stages(); len(stages) != 8190 {
		t.Errorf("it has %d stages", len(stages))
	}
}

func TestErrorsQuoteLittleOfALongLayer(t *testing.T) {
	long := strings.Repeat("é", 5000)
	for _, form := range []string{"@", ":@", "linear:@", "linear:@=1", "relu:@=1", "linear:@=1,@=2", "linear:out=@", "linear:out=1,bias=@", "dropout:p=@"} {
		_, err := New([]int{2}, []string{strings.ReplaceAll(form, "@", long)}, kernel.Float32)
		if !usage.Is(err) || strings.Contains(err.Error(), strings.Repeat("é", 101)) {
			t.Errorf("%s gave %.300v", form, err)
		}
	}
}

// cifarResNet has three groups of blocks, each twice as wide as the last.
func cifarResNet(blocks, width int, keys string) string {
	var layers strings.Builder
	for group := range 3 {
		fmt.Fprintf(&layers, "residual:out=%d,stride=%d%s ", width<<group, min(group+1, 2), keys)
		layers.WriteString(strings.Repeat(fmt.Sprintf("residual:out=%d%s ", width<<group, keys), blocks-1))
	}
	return layers.String()
}

func TestWideResNetHasItsKnownSize(t *testing.T) {
	layers := "conv:out=16,size=3,pad=1,bias=false " + cifarResNet(4, 160, ",preact=true,dropout=0.3") +
		"batchnorm relu globalpool flatten linear:out=10"
	model := mustBuild(t, []int{3, 32, 32}, layers, 0)
	if got := model.Size(); got != 36_479_194 {
		t.Errorf("WRN-28-10 has %d parameters", got)
	}
	if bytes := model.PassBytes(0, len(model.Stages()), math.MaxInt); bytes < 1<<50 {
		t.Errorf("PassBytes overflowed to %d", bytes)
	}
}

func TestPassBytesBoundsWhatIsHeld(t *testing.T) {
	forEachNetwork(t, kernel.BFloat16, func(f *fixture) {
		f.pass = f.newPass(f.rows)
		f.backward(f.forward(), true)
		held, signals := cap(f.pass.roundedInput), 0
		for _, frame := range f.pass.frames {
			held += cap(frame.activations)
		}
		for _, s := range f.pass.work.scratch {
			held += cap(s.data)
		}
		for _, m := range f.pass.matrices {
			signals += cap(m.signals)
		}
		stages := len(f.model.Stages())
		if bound := f.model.PassBytes(0, stages, f.rows); bound < int64(4*held) || bound > int64(3*4*held) {
			f.Errorf("PassBytes is %d, for %d held", bound, 4*held)
		}
		if got := f.model.SignalBytes(0, stages, f.rows); got != int64(4*signals) {
			f.Errorf("SignalBytes is %d, for %d held", got, 4*signals)
		}
	})
}
