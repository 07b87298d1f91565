package rig

import (
	"errors"
	"fmt"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine/sharedmem"
	"github.com/optzoo/optzoo/internal/headroom"
)

// ExplainShortage makes a want of memory a *engine.Unmet, and so "n/a", only where it tells something of the optimizer: when that
// asks for more than the machine has. A limit that the user can lift is a failure, and is named.
func ExplainShortage(shortage *engine.Shortage) error {
	limit := sharedmem.Limit()
	switch {
	case shortage.Needed > headroom.Machine():
	case shortage.Needed <= sharedmem.Capacity():
		return fmt.Errorf("it %w, as its share among trials that run side by side; give fewer --jobs", shortage)
	case limit != "":
		return fmt.Errorf("it %w, because %s", shortage, limit)
	}
	return &engine.Unmet{Reason: shortage.Error()}
}

// explainUnfitModel is for a shortage that comes before any optimizer, and so is never "n/a".
func explainUnfitModel(err error) error {
	shortage, ok := errors.AsType[*engine.Shortage](err)
	if !ok {
		return err
	}
	err = ExplainShortage(shortage)
	if _, beyondMachine := errors.AsType[*engine.Unmet](err); beyondMachine {
		return fmt.Errorf("with any optimizer, this model %w; it takes a smaller batch or a larger machine", shortage)
	}
	return err
}
