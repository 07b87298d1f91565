package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

const twoTransformers = "embedding:out=4 transformer:heads=2 transformer:heads=1 layernorm linear:out=5,bias=false"

func TestATransformersNamesRolesAndStages(t *testing.T) {
	network := mustBuild(t, []int{3, 5}, twoTransformers)
	want := "0.token.weight[5 4] 0.position.weight[3 4] 1.norm1.weight[4] 1.norm1.bias[4] 1.qkv.weight[12 4] 1.proj.weight[4 4] " +
		"1.norm2.weight[4] 1.norm2.bias[4] 1.up.weight[16 4] 1.down.weight[4 16] 2.norm1.weight[4]"
	if got := describe(network.Parameters); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "3.bias[4] 4.weight[5 4]") {
		t.Errorf("parameters:\n got %s\nwant %s …", got, want)
	}
	var roles []string
	for _, block := range network.Blocks {
		roles = append(roles, block.Role.String())
	}
	want = "embedding embedding " + strings.Repeat("vector vector hidden hidden ", 4) + "vector vector output"
	if got := strings.Join(roles, " "); got != want {
		t.Errorf("roles: got %s, want %s", got, want)
	}
	if got, want := fmt.Sprint(network.Stages), "[{0 240 3 12} {240 216 12 12} {456 20 12 15}]"; got != want {
		t.Errorf("stages: got %v, want %v", got, want)
	}
	if got, want := fmt.Sprint(network.Inputs, network.Outputs, network.Positions(), network.TargetWidth(CrossEntropy)), "3 15 3 3"; got != want {
		t.Errorf("inputs, outputs, positions and targets: got %v, want %v", got, want)
	}
}

func TestAModernTransformersNamesAndRoles(t *testing.T) {
	network := mustBuild(t, []int{3, 5}, "embedding:out=128,positions=false "+
		"transformer:heads=4,norm=rms,mlp=swiglu,position=rope,qk_norm=true rmsnorm linear:out=5,bias=false")
	want := "0.token.weight[5 128] 1.norm1.weight[128] 1.qkv.weight[384 128] 1.proj.weight[128 128] " +
		"1.norm2.weight[128] 1.up.weight[704 128] 1.down.weight[128 352] 2.weight[128] 3.weight[5 128]"
	if got := describe(network.Parameters); got != want {
		t.Errorf("parameters:\n got %s\nwant %s", got, want)
	}
	var roles []Role
	for _, block := range network.Blocks {
		roles = append(roles, block.Role)
	}
	if got, want := fmt.Sprint(roles), "[embedding vector hidden hidden vector hidden hidden vector output]"; got != want {
		t.Errorf("roles: got %s, want %s", got, want)
	}
}

func TestZeroInitChangesOnlyTheOutputProjections(t *testing.T) {
	const layers = "embedding:out=4 transformer:heads=2,init=%[1]s transformer:heads=1 linear:out=5,init=%[1]s"
	network := mustBuild(t, []int{3, 5}, fmt.Sprintf(layers, "uniform"))
	want, _ := draw(network, 1)
	for _, block := range network.Blocks {
		if slices.Contains([]string{"1.proj", "1.down", "3"}, block.Name) {
			clear(want[block.Offset:][:block.Rows*block.Cols])
		}
	}
	if got, _ := draw(mustBuild(t, []int{3, 5}, fmt.Sprintf(layers, "zero")), 1); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTablesStartSmallAndGaussian(t *testing.T) {
	network := mustBuild(t, []int{100, 100}, "embedding:out=100")
	params, _ := draw(network, 1)
	for table := range slices.Chunk(params, 100*100) {
		deviation, largest := rootMeanSquare(table), max(slices.Max(table), -slices.Min(table))
		if !(math.Abs(deviation-0.02) <= 5e-4) || largest < 0.06 {
			t.Errorf("the deviation is %v, and the largest weight %v", deviation, largest)
		}
	}
}

func TestMistakesInATextsModelAreNamed(t *testing.T) {
	text := []int{8, 5}
	for _, c := range []struct {
		input        []int
		layers, want string
	}{
		{text, "linear:out=5", "put embedding:out=WIDTH first"},
		{text, "embedding", "out is missing"},
		{text, "embedding:out=6 embedding:out=6", "must be the first layer"},
		{text, "embedding:out=6 transformer", "heads is missing"},
		{text, "embedding:out=6 transformer:heads=4", "heads is 4, but it gets a sequence [8, 6]; want a divisor of 6"},
		{text, "embedding:out=6 transformer:heads=2,dropout=1", `dropout is "1"`},
		{text, "embedding:out=6 transformer:heads=2,norm=rmsnorm", `norm is "rmsnorm"; want layer or rms`},
		{text, "embedding:out=6 transformer:heads=2,position=true", "want none or rope"},
		{text, "embedding:out=6 transformer:heads=2,mlp=swiglu,hidden=0", `hidden is "0"`},
		{text, "embedding:out=6 linear:out=5,init=0", "want uniform or zero"},
		{text, "embedding:out=6 batchnorm", "use layernorm"},
		{text, "embedding:out=6 flatten", "turns a sequence [8, 6] into a flat row [48]"},
		{text, "embedding:out=6 conv:out=2,size=1", "takes an image"},
		{text, "embedding:out=16777216 transformer:heads=1", "past the limit of 1073741824 parameters"},
		{[]int{1 << 16, 5}, "embedding:out=512 transformer:heads=1", "activations for one example"},
		{[]int{0, 5}, "embedding:out=6", "the context is 0"},
		{[]int{8, 257}, "embedding:out=6", "the vocabulary 257"},
		{[]int{8}, "embedding:out=6", "a task with text and context"},
		{[]int{8}, "transformer:heads=2", "it takes a sequence, but gets a flat row [8]"},
		{[]int{3, 8, 8}, "layernorm", "put flatten before it"},
	} {
		if _, err := parse(c.input, c.layers); !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.layers, err, c.want)
		}
	}
}
