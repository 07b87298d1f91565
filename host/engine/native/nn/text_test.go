package nn

import (
	"math"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

const twoTransformers = "embedding:out=4 transformer:heads=2 transformer:heads=1 layernorm linear:out=5,bias=false"

func TestNoPositionSeesALaterToken(t *testing.T) {
	f := newFixture(t, largeText, model.Float32, false)
	const changed = 70
	before, width := slices.Clone(f.forward()), f.program.Outputs/f.program.Positions()
	f.batch[changed] = float32((int(f.batch[changed]) + 1) % width)
	after := f.forward()
	checkEqual(t, "earlier positions", after[:changed*width], before[:changed*width])
	checkEqual(t, "other examples", after[f.program.Outputs:], before[f.program.Outputs:])
	if last := f.program.Outputs - 1; after[last] == before[last] {
		t.Error("the last position ignores an earlier token")
	}
}

func TestAnInputThatIsNoTokenTakesTheNearest(t *testing.T) {
	f := newFixture(t, network{input: []int{4, 3}, layers: "embedding:out=2", rows: 1}, model.Float32, false)
	f.batch = []float32{0, 2, 0, 2}
	want := slices.Clone(f.forward())
	f.batch = []float32{-7, 1e30, float32(math.NaN()), float32(math.Inf(1))}
	checkEqual(t, "output", f.forward(), want)
}

func TestMemoryGrowsAsTheContextDoes(t *testing.T) {
	held := func(context int) (values int) {
		f := newFixture(t, network{input: []int{context, 5}, layers: twoTransformers, rows: 2}, model.Float32, false)
		f.pass = f.newPass(f.rows)
		f.backward(f.forward(), false)
		for _, frame := range f.pass.frames {
			values += cap(frame.activations) + cap(frame.saved)
		}
		for _, s := range f.pass.work.scratch {
			values += cap(s.data)
		}
		return values
	}
	if short, long := held(32), held(320); long > 10*short {
		t.Errorf("ten times the context takes %d values, up from %d", long, short)
	}
}
