package nn

import (
	"fmt"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

// A matrixBlock is a matrix block that lies wholly inside a pass.
type matrixBlock struct {
	model.Block
	frame   *frame    // one that uses it
	signals []float32 // a row for each position of each example
}

// findMatrices fills p.matrices, by the index of the block in the model.
func (p *Pass) findMatrices() {
	for i := range p.frames {
		f := &p.frames[i]
		if _, ok := f.op.(matrixOperation); !ok {
			continue
		}
		block := p.program.Blocks[f.Params.Block]
		if !block.Within(p.stage) {
			continue
		}
		if p.matrices == nil {
			p.matrices = map[int]*matrixBlock{}
		}
		p.matrices[f.Params.Block] = &matrixBlock{Block: block, frame: f}
	}
}

func (p *Pass) matrix(block int) *matrixBlock {
	m := p.matrices[block]
	if m == nil {
		panic(fmt.Sprintf("nn: block %d is not a matrix that lies wholly inside the pass", block))
	}
	return m
}

func (p *Pass) saveSignals(f *frame, dy []float32) {
	op, ok := f.op.(matrixOperation)
	m := p.matrices[f.Params.Block]
	if !ok || m == nil {
		return
	}
	width := m.Positions * m.Rows
	m.signals = sized(m.signals, p.capacity*width)[:p.rows*width]
	op.saveSignals(f, dy, m.signals)
	if f.Params.Offset == m.Offset { // the last of the block's frames to run
		p.round(m.signals)
	}
}

// keptSignals has a row for each example.
func (m *matrixBlock) keptSignals() kernel.Matrix {
	if m.signals == nil {
		panic("nn: signals were asked for before any Backward with keepSignals")
	}
	width := m.Positions * m.Rows
	return kernel.Dense(m.signals, len(m.signals)/width, width)
}

// LayerInputs writes what a matrix block multiplied in the last Forward, for examples
// [first, first+count): count·Positions rows of Cols. A convolution's are its patches.
// Each ends with a 1 if the block has a bias.
func (p *Pass) LayerInputs(block, first, count int, dst []float32) {
	p.recall()
	m := p.matrix(block)
	m.frame.op.(matrixOperation).layerInputs(m.frame, p.work.images, first, count, dst[:count*m.Positions*m.Cols])
}

// LayerSignals writes the gradients at a matrix block's output, from the last Backward
// with keepSignals, for examples [first, first+count): count·Positions rows of Rows.
func (p *Pass) LayerSignals(block, first, count int, dst []float32) {
	signals := p.matrix(block).keptSignals()
	p.work.copy(dst[:count*signals.Cols], signals.Data[first*signals.Cols:(first+count)*signals.Cols])
}
