package native

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/sdk/proto"
)

// adamOps are the commands of Adam's update: the two moments, the first one's debiasing, the division and the descent.
var adamOps = [...]proto.Op{proto.Op_OP_COMBINE, proto.Op_OP_MUL_ADD, proto.Op_OP_AFFINE, proto.Op_OP_DIV_SQRT, proto.Op_OP_COMBINE}

// adamStep is those commands as one kernel. Their loads and stores then run
// while the divider works, and the direction is never stored. The zero value does nothing.
type adamStep struct {
	w, m, v *tensor
	factors kernel.AdamFactors
}

// cutAdamStep takes such a step off the end of links, given a gradient g that nothing will read afterwards.
// No link needs rounding: only a float32 gradient is deferred.
func cutAdamStep(links []link, g *tensor) (rest []link, step adamStep) {
	first := len(links) - len(adamOps)
	if first < 0 {
		return links, adamStep{}
	}
	end := links[first:]
	m, v, w := &end[0].dst, &end[1].dst, &end[4].dst
	// Each link's destination and inputs. The direction takes the gradient's place.
	operands := [len(adamOps)][4]*tensor{{m, m, g}, {v, g, g, v}, {g, m}, {g, g, v}, {w, w, g}}
	for i, op := range adamOps {
		if !end[i].is(op, operands[i]) {
			return links, adamStep{}
		}
	}
	if !areApart(g, m, v, w) {
		return links, adamStep{}
	}
	return links[:first], adamStep{w, m, v, kernel.AdamFactors{
		KeepM: end[0].number[0], TakeM: end[0].number[1],
		TakeV: end[1].number[0], KeepV: end[1].number[1],
		Debias: end[2].number[0], Shift: end[2].number[1],
		Scale: end[3].number[0], Eps: end[3].number[1],
		Keep: end[4].number[0], Take: end[4].number[1],
	}}
}

// is reports whether l does op on that destination and those inputs, all without gaps.
func (l *link) is(op proto.Op, operands [4]*tensor) bool {
	if l.formula != &elementwise[op] {
		return false
	}
	all := [...]*tensor{&l.dst, &l.in[0], &l.in[1], &l.in[2]}
	for i, t := range all[:1+l.tensors] {
		if t.Offset != operands[i].Offset || t.ColStride != 1 {
			return false
		}
	}
	return true
}

// areApart is for tensors that a chain writes, which are either the same or share nothing.
func areApart(tensors ...*tensor) bool {
	for i, t := range tensors {
		for _, earlier := range tensors[:i] {
			if t.Offset == earlier.Offset {
				return false
			}
		}
	}
	return true
}

func (s *adamStep) run(arena []float32, at *tile) {
	if s.w == nil {
		return
	}
	of := func(t *tensor) []float32 { return arena[at.in(t):][:at.length] }
	kernel.AdamStep(of(s.w), at.ofGradient, of(s.m), of(s.v), s.factors)
}
