package data

import "context"

// syntheticValues bounds the inputs of a synthetic set, however large the task's batch.
const syntheticValues = 1 << 26

// Synthetic makes random examples of the recipe's form, for batches of the given size. They are
// stored, augmented and split as the real ones are, so a batch costs the same. A generated set
// is its own stand-in. The recipe must state its input, or name a built-in text.
func Synthetic(recipe Recipe, outputs, batch int) (*Examples, error) {
	const trainingBatches = 8
	set := recipe.dataset()
	if set.generate != nil {
		return Open(context.Background(), Source{}, recipe)
	}
	if recipe.IsText() {
		return syntheticText(recipe, min(trainingBatches*batch*recipe.Context, syntheticValues)), nil
	}
	width := product(recipe.Input)
	batch = max(1, min(batch, syntheticValues/trainingBatches/max(width, outputs)))
	e := &Examples{name: "synthetic data", checksum: "synthetic", width: width}
	if recipe.Validation != (Holdout{}) {
		e.validationRows = batch
	}
	if recipe.HasTest() {
		e.testRows = batch
	}
	recipe.Validation, recipe.Test = Holdout{}, Holdout{}
	e.recipe, e.rows = recipe, trainingBatches*batch+e.validationRows+e.testRows

	random := fixedRandom()
	switch {
	case set.pictures != nil:
		e.shape = set.pictures.shape
		e.pixels = draws(e.rows*width, func() byte { return byte(random.Uint64()) })
	case recipe.Reconstruct:
		e.inputs = draws(e.rows*width, random.Float64)
	default:
		e.inputs = gaussian(random, e.rows*width)
	}
	switch {
	case set.pictures != nil || recipe.Targets == ClassIndex:
		e.classes = outputs
		e.labels = draws(e.rows, func() int32 { return random.Int32N(int32(outputs)) })
	case recipe.Targets == Probabilities:
		e.targetWidth, e.targets = outputs, draws(e.rows*outputs, random.Float64)
	default:
		e.targetWidth, e.targets = outputs, gaussian(random, e.rows*outputs)
	}
	return e, e.checkInput()
}

// syntheticText goes round a built-in text's vocabulary, so that each token occurs.
func syntheticText(recipe Recipe, size int) *Examples {
	vocabulary, _ := recipe.Outputs()
	part := max(size, vocabulary) + 1
	content := make([]byte, 2*part)
	for i := range content {
		content[i] = byte(i % vocabulary)
	}
	e := &Examples{name: "synthetic text", rows: len(content), width: recipe.Context, text: newText(content)}
	if recipe.HasValidation() {
		e.validationRows = part / 4
	}
	if recipe.HasTest() {
		e.testRows = part / 4
	}
	recipe.Validation, recipe.Test = Holdout{}, Holdout{}
	e.recipe = recipe
	return e
}
