package task

import (
	"cmp"

	"github.com/optzoo/optzoo/host/task/data"
)

// Likeness lets one machine take another's Fingerprint. What a Python function computes is hashed bit by bit,
// so the same task has another fingerprint on another type of CPU.
type Likeness struct {
	Fingerprint string `json:"fingerprint"`
	// Outline hashes all that the fingerprint does, but for the computed values. Those are sketched.
	Outline string      `json:"outline"`
	Data    data.Sketch `json:"data,omitempty"`
	Module  data.Sketch `json:"module,omitempty"`
}

// likeness returns nil for a task that names no function.
func (p *Problem) likeness(examples *data.Examples) *Likeness {
	if !p.Task.NeedsPython() {
		return nil
	}
	outline, values := examples.Computed()
	l := &Likeness{Fingerprint: p.Fingerprint, Data: values}
	model := p.identity
	if module, ok := model.(moduleIdentity); ok {
		model, l.Module = module.outline, p.Module.Sketch
	}
	l.Outline = p.Task.fingerprint(reading{checksum: cmp.Or(outline, p.read.checksum)}, model)
	return l
}

// As returns the problem under the fingerprint of another, if the two differ by rounding alone. Otherwise it returns p.
func (p *Problem) As(other *Likeness) *Problem {
	own := p.Likeness
	if own == nil || other == nil || own.Outline != other.Outline || !own.Data.Near(other.Data) || !own.Module.Near(other.Module) {
		return p
	}
	same := *p
	same.Fingerprint = other.Fingerprint
	return &same
}
