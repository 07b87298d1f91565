package nn

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

func TestBlocksAndStagesTileTheParameters(t *testing.T) {
	for _, net := range networks {
		program := mustBuild(t, net.input, net.layers, 0)
		var blocks, stages int
		for _, block := range program.Blocks {
			if block.Offset == blocks {
				blocks += block.Rows * block.Cols
			}
		}
		for _, stage := range program.Stages {
			if stage.Offset == stages {
				stages += stage.Size
			}
		}
		if blocks != program.Size || stages != program.Size {
			t.Errorf("%s: blocks cover %d and stages %d of %d", net.name, blocks, stages, program.Size)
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
	program := mustBuild(t, []int{3, 32, 32}, layers, 0)
	if got := program.Size; got != 36_479_194 {
		t.Errorf("WRN-28-10 has %d parameters", got)
	}
	if bytes := program.PassBytes(0, len(program.Stages), math.MaxInt); bytes < 1<<50 {
		t.Errorf("PassBytes overflowed to %d", bytes)
	}
}

func TestPassBytesBoundsWhatIsHeld(t *testing.T) {
	forEachNetwork(t, model.BFloat16, func(f *fixture) {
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
		stages := len(f.program.Stages)
		if bound := f.program.PassBytes(0, stages, f.rows); bound < int64(4*held) || bound > int64(3*4*held) {
			f.Errorf("PassBytes is %d, for %d held", bound, 4*held)
		}
		if got := f.program.SignalBytes(0, stages, f.rows); got != int64(4*signals) {
			f.Errorf("SignalBytes is %d, for %d held", got, 4*signals)
		}
	})
}
