package nn

import (
	"fmt"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

// Mode says how Forward runs. The zero Mode trains, and leaves running statistics alone.
type Mode struct {
	// Eval normalizes by the running statistics, and turns dropout off.
	Eval bool
	// Track updates the running statistics. It does nothing under Eval.
	Track bool
	// Buffers holds the running statistics of the whole model. Eval and Track need it.
	Buffers []float32
	// DropoutSeed, the layer and an element's place in the batch fix the dropout masks.
	DropoutSeed uint64
	// OutputOnly, which Eval implies, says that derivatives are unlikely to follow, so
	// activations need no memory of their own. If one does follow, the pass runs
	// forward once more, and keeps its activations from then on.
	OutputOnly bool
}

// A Pass runs consecutive stages of a model on a batch, and differentiates them
// there. It allocates each buffer on first use, and nothing after that.
//
// Parameters and their derivatives are just the slice that belongs to those stages.
// The pass refers to Forward's params and input until the next Forward, so they must
// not change while derivatives are wanted. It writes only to its stated results.
// Like the pool, all the passes of one pool are for one goroutine at a time.
type Pass struct {
	call
	program  *Program
	capacity int // rows
	frames   []frame
	stage    model.Stage // all its stages as one
	// firstTrained is the first node with parameters. No gradient is needed above it.
	firstTrained int

	params, input []float32
	roundedInput  []float32
	keeping       bool // every frame has activations of its own

	// live has an entry for the input, then one for each node: its value, gradient or
	// tangent, while a sweep still needs that.
	live       [][]float32
	lastReader []int // for each of the same, the last node to read it
	matrices   map[int]*matrixBlock
}

// NewPass makes a pass in a workspace of its own.
func (m *Program) NewPass(pool *kernel.Pool, from, to, rows int) *Pass {
	return NewWorkspace(pool).NewPass(m, from, to, rows)
}

// NewPass makes a pass over a model's stages [from, to), for batches of up to rows examples.
func (w *Workspace) NewPass(m *Program, from, to, rows int) *Pass {
	if from < 0 || from >= to || to > len(m.Stages) || rows < 1 {
		panic(fmt.Sprintf("nn: no pass of %d rows over stages [%d, %d) of %d", rows, from, to, len(m.Stages)))
	}
	first, end := m.FirstNodes[from], m.FirstNodes[to]
	p := &Pass{
		call:         call{work: w, precision: m.Precision, firstParam: m.Span(from, to).Offset},
		program:      m,
		capacity:     rows,
		frames:       make([]frame, end-first),
		stage:        m.Span(from, to),
		firstTrained: end,
		live:         make([][]float32, end-first+1),
		lastReader:   make([]int, end-first+1),
	}
	for i := range p.frames {
		f := &p.frames[i]
		*f = frame{node: &m.nodes[first+i], call: &p.call, index: first + i}
		p.lastReader[p.slot(f.Input)] = f.index
		if f.Skip != model.NoSkip {
			p.lastReader[p.slot(f.Skip)] = f.index
		}
		if f.Params.Size > 0 {
			p.firstTrained = min(p.firstTrained, f.index)
		}
	}
	p.findMatrices()
	return p
}

// slot is the place of a node's output in live and lastReader.
func (p *Pass) slot(node int) int { return node - p.frames[0].index + 1 }

// part is a frame's slice of the pass's parameters, or of a vector like them; nil if
// there is no such vector or the frame has no parameters.
func (p *Pass) part(f *frame, params []float32) []float32 {
	if params == nil || f.Params.Size == 0 {
		return nil
	}
	return params[f.Params.Offset-p.stage.Offset:][:f.Params.Size]
}

func (c *call) round(data []float32) {
	if c.precision.RoundsStored() {
		c.work.roundTo(c.precision, data, data)
	}
}

// Forward computes the outputs for rows examples. They are the pass's own memory:
// read-only, and valid until the next Forward.
func (p *Pass) Forward(params, input []float32, rows int, mode Mode) (output []float32) {
	if rows < 1 || rows > p.capacity {
		panic(fmt.Sprintf("nn: %d rows in a pass for 1 to %d", rows, p.capacity))
	}
	p.rows, p.mode = rows, mode
	p.params, p.input = params[:p.stage.Size], p.perInput(input)
	if p.precision.RoundsStored() {
		p.roundedInput = sized(p.roundedInput, p.capacity*p.frames[0].Inputs)
		p.input = p.perInput(p.roundedInput)
		p.work.roundTo(p.precision, p.input, input)
	}
	p.keeping = p.keeping || !mode.Eval && !mode.OutputOnly
	return p.sweepForward()
}

// perInput cuts data to the size of the batch's input. It leaves nil as nil.
func (p *Pass) perInput(data []float32) []float32 {
	if data == nil {
		return nil
	}
	return data[:p.rows*p.frames[0].Inputs]
}

func (p *Pass) last() *frame { return &p.frames[len(p.frames)-1] }

func (p *Pass) sweepForward() []float32 {
	p.live[0] = p.input
	for i := range p.frames {
		f := &p.frames[i]
		f.w = p.part(f, p.params)
		f.x, f.skipped = p.operandsOf(f)
		if p.keeping || f == p.last() {
			f.activations = sized(f.activations, p.capacity*f.Outputs)
			f.y = f.activations[:p.rows*f.Outputs]
		} else {
			f.y = p.work.take(p.rows * f.Outputs)
		}
		if finished := f.op.forward(f); !finished {
			if f.skipped != nil {
				p.work.add(f.y, f.skipped)
			}
			if f.Activation != model.NoActivation {
				f.activate()
			}
		}
		if !f.onlySelects() {
			p.round(f.y)
		}
		p.advance(f, f.y)
	}
	clear(p.live)
	return p.last().y
}

// operandsOf gives what a forward sweep holds for a frame's input and skip.
func (p *Pass) operandsOf(f *frame) (input, skip []float32) {
	if f.Skip != model.NoSkip {
		skip = p.live[p.slot(f.Skip)]
	}
	return p.live[p.slot(f.Input)], skip
}

// advance records a frame's result in a forward sweep, and frees what no later frame reads.
func (p *Pass) advance(f *frame, result []float32) {
	p.live[p.slot(f.index)] = result
	for _, read := range [...]int{f.Input, f.Skip} {
		if read != model.NoSkip && p.lastReader[p.slot(read)] == f.index {
			p.work.release(p.live[p.slot(read)])
		}
	}
}

// recall makes sure that the frames hold the activations of the last Forward.
func (p *Pass) recall() {
	if p.rows == 0 {
		panic("nn: a pass was asked for a derivative before any Forward")
	}
	if !p.keeping {
		p.keeping, p.mode.Track = true, false
		p.sweepForward()
	}
}
