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
