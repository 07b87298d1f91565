package data

import (
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/internal/usage"
)

// OnDemand describes examples that an engine reads as it needs them. The host knows only their row numbers.
type OnDemand struct {
	// Digest hashes a sample of each split. Version is the user's own name for the data, if any.
	Digest, Version string
	// Files are the function's own, and those that it imports from its folder.
	Files []string
	// Repeats says that one seed gave the same examples twice.
	Repeats bool
	// Workers counts the processes that read the examples. With none, the engine's own does.
	Workers int
}

func onDemand(recipe Recipe, given Tensors) (*Examples, error) {
	if recipe.Standardize || recipe.Input != nil {
		return nil, usage.Errorf("the examples of %s reach the module as they are; leave out standardize and input", recipe.Function)
	}
	e := &Examples{
		recipe: recipe, name: recipe.Function, checksum: given.OnDemand.Digest, sketch: given.Sketch,
		rows: given.Rows, validationRows: given.ValidationRows, testRows: given.TestRows, onDemand: true,
	}
	if !given.OnDemand.Repeats {
		e.note("%s gives other examples each time under one seed, so optimizers won't see the same batches; "+
			"draw from the global generators of PyTorch, NumPy or Python", e.name)
	}
	return e, nil
}

// prepareOnDemand makes sets that have rows and no values.
func (e *Examples) prepareOnDemand(train, validation, test []int32) *Splits {
	stored := new(storage)
	subset := func(members []int32) *Set {
		set := stored.subset(members)
		if set != nil {
			set.scored = slices.Clone(members)
			shuffle(set.scored, generator(0, forSplit, 1, 0))
		}
		return set
	}
	return &Splits{
		Train: subset(train), Validation: subset(validation), Test: subset(test),
		Checksum:      fmt.Sprint(Version, e.checksum, len(train), len(validation), len(test)),
		Preprocessing: &Preprocessing{Version: preprocessingVersion},
	}
}
