package machine

import (
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

var needed = map[proto.Need]string{
	proto.Need_NEED_DISCREPANCY:      "the discrepancy between predictions",
	proto.Need_NEED_LAYER_STATISTICS: "each layer's inputs and signals",
	proto.Need_NEED_GAUSS_NEWTON:     "Gauss-Newton products",
	proto.Need_NEED_STAGES:           "a model that is a chain of stages",
}

// Declare checks what an optimizer says that it needs. Its error is an *engine.Unmet.
func (m *Machine) Declare(needs []proto.Need) (err error) {
	defer engine.Catch(&err)
	for _, need := range needs {
		m.check(need)
		m.Engine.Expect(need)
	}
	m.declared = append(m.declared, needs...)
	return nil
}

// Undeclared lists the needs that commands have had, and that were not declared.
func (m *Machine) Undeclared() []proto.Need { return m.undeclared }

// use is called by each command that has a need.
func (m *Machine) use(need proto.Need) {
	if !slices.Contains(m.declared, need) && !slices.Contains(m.undeclared, need) {
		m.check(need)
		m.undeclared = append(m.undeclared, need)
	}
}

func (m *Machine) check(need proto.Need) {
	var reason string
	switch what, isOracle := needed[need]; {
	case isOracle:
		if why := m.Engine.Lacks(need); why != "" {
			reason = fmt.Sprintf("needs %s, and %s", what, why)
		}
	case need == proto.Need_NEED_FULL_BATCH:
		if m.Problem.GetBatchRows() < int64(m.Examples) {
			reason = "needs the whole training set in each batch"
		}
	case need != proto.Need_NEED_UNSPECIFIED:
		reason = fmt.Sprintf("needs oracle %d, which only a newer bench has", need)
	}
	if reason != "" {
		engine.Abandon(&engine.Unmet{Reason: reason})
	}
}
