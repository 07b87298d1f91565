package machine

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

// operations holds every command but the elementwise ones, which are all alike.
var operations = [...]func(*Machine){
	proto.Op_OP_STEP:   (*Machine).beginStep,
	proto.Op_OP_SCOPE:  (*Machine).beginScope,
	proto.Op_OP_REPEAT: (*Machine).beginRepeat,
	proto.Op_OP_IF:     (*Machine).beginIf,
	proto.Op_OP_UNTIL:  (*Machine).until,
	proto.Op_OP_END:    (*Machine).end,

	proto.Op_OP_STATE:        (*Machine).newState,
	proto.Op_OP_STATE_SCALAR: (*Machine).newStateScalar,
	proto.Op_OP_TENSOR:       (*Machine).newTensor,
	proto.Op_OP_VIEW:         (*Machine).newView,
	proto.Op_OP_CALCULATE:    (*Machine).calculate,
	proto.Op_OP_ASSIGN:       (*Machine).assign,
	proto.Op_OP_NORMAL:       (*Machine).normal,

	proto.Op_OP_DOT:     (*Machine).reduce,
	proto.Op_OP_SUM:     (*Machine).reduce,
	proto.Op_OP_MAX_ABS: (*Machine).reduce,

	proto.Op_OP_MATMUL: (*Machine).matMul,
	proto.Op_OP_GRAM:   (*Machine).gram,
	proto.Op_OP_INVERT: (*Machine).invert,
	proto.Op_OP_EIGH:   (*Machine).eigh,
	proto.Op_OP_QR:     (*Machine).qr,

	proto.Op_OP_MATMUL_BFLOAT16: (*Machine).matMul,
	proto.Op_OP_GRAM_BFLOAT16:   (*Machine).gram,

	proto.Op_OP_FORWARD:       (*Machine).forward,
	proto.Op_OP_BACKWARD:      (*Machine).backward,
	proto.Op_OP_JVP:           (*Machine).jvp,
	proto.Op_OP_LOSS:          (*Machine).loss,
	proto.Op_OP_DISCREPANCY:   (*Machine).discrepancy,
	proto.Op_OP_CURVATURE:     (*Machine).curvature,
	proto.Op_OP_LAYER_INPUTS:  (*Machine).layerInputs,
	proto.Op_OP_LAYER_SIGNALS: (*Machine).layerSignals,
	proto.Op_OP_INPUT_MOMENT:  (*Machine).inputMoment,
	proto.Op_OP_SIGNAL_MOMENT: (*Machine).signalMoment,
	proto.Op_OP_LABELED_SHARE: (*Machine).labeledShare,

	proto.Op_OP_RECORD:      (*Machine).record,
	proto.Op_OP_WARN:        (*Machine).warn,
	proto.Op_OP_EVALUATE_AT: (*Machine).evaluateAt,
}

// Execute runs a list, up to its end or to a divergence. After an error, which
// is a *Fault, an *engine.Unmet, ErrInterrupted or the engine's, the machine is of no more use.
func (m *Machine) Execute(list *proto.Commands) (err error) {
	defer engine.Catch(&err)
	m.decoder = decoder{list: list}
	if !m.setUp {
		m.requireState()
	}
	m.Engine.Begin()
	defer m.Engine.End()

	for m.next < len(list.GetCode()) && !m.Diverged() {
		if m.interrupted.Load() {
			return ErrInterrupted
		}
		m.advance()
		m.dispatch()
	}
	if !m.Diverged() {
		m.checkOpenBlocks()
	}
	return nil
}

func (m *Machine) dispatch() {
	if m.setUp && len(m.frames) == 0 && m.op != proto.Op_OP_STEP {
		m.fail("after the setup, every command belongs in an OP_STEP block")
	}
	switch op := int(m.op); {
	case op < len(operations) && operations[op] != nil:
		operations[op](m)
	case engine.OperandsOf(m.op) != engine.Operands{}:
		m.elementwise()
	default:
		m.fail("this host has no such operation; a newer bench may")
	}
	if len(m.operands) > 0 {
		m.fail("it has %d operands too many", len(m.operands))
	}
}

// Read answers the reads of a list that has been run.
func (m *Machine) Read(handles []int64) (answer *proto.Values, err error) {
	defer engine.Catch(&err)
	answer = new(proto.Values)
	m.catchUp()
	for _, handle := range handles {
		if handle >= 0 && handle < int64(len(m.table)) && m.table[handle].kind == scalarKind {
			answer.Values = append(answer.Values, &proto.Value{Kind: &proto.Value_Scalar{Scalar: m.Engine.Read(engine.Scalar(handle))}})
			continue
		}
		t := m.lookUp(handle, tensorKind).tensor
		m.Engine.Lend(t)
		answer.Values = append(answer.Values, &proto.Value{Kind: &proto.Value_Offset{Offset: int64(t.Offset)}})
	}
	return answer, nil
}
