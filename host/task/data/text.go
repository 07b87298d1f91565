package data

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/download"
	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/headroom"
	"github.com/optzoo/optzoo/internal/usage"
)

// MaxContext is the limit on the tokens of one example.
const MaxContext = 1 << 16

// publishedText describes a built-in text.
type publishedText struct {
	vocabulary int
	split      bool // its three files are for training, validation and testing
}

// text is a sequence of tokens. Its examples are windows, each named by the place where it starts.
type text struct {
	tokens   []byte // each a byte's rank in the alphabet
	alphabet []byte // the distinct bytes, ascending
}

// newText turns the content into tokens, in place.
func newText(content []byte) *text {
	var seen [256]bool
	for _, b := range content {
		seen[b] = true
	}
	t := &text{tokens: content}
	var rank [256]byte
	for b := range seen {
		if seen[b] {
			rank[b] = byte(len(t.alphabet))
			t.alphabet = append(t.alphabet, byte(b))
		}
	}
	for i, b := range content {
		t.tokens[i] = rank[b]
	}
	return t
}

// window fills dst with the tokens from a place on.
func (t *text) window(dst []float32, start int) {
	for i, token := range t.tokens[start:][:len(dst)] {
		dst[i] = float32(token)
	}
}

// Alphabet gives the byte that each token stands for, or nil if the set is no text.
func (s *Set) Alphabet() []byte {
	if s.text == nil {
		return nil
	}
	return s.text.alphabet
}

// readTexts reads a user's text, followed by its validation and test files.
func readTexts(recipe Recipe) (*Examples, error) {
	var parts [3][]byte
	for i, path := range []string{recipe.Text, recipe.Validation.File, recipe.Test.File} {
		if path == "" {
			continue
		}
		var err error
		if parts[i], err = table.Load(path); err != nil {
			return nil, err
		}
		if len(parts[i]) <= recipe.Context {
			return nil, tooShort(path, len(parts[i]), recipe.Context)
		}
	}
	if size := len(parts[0]) + len(parts[1]) + len(parts[2]); size > table.MaxBytes {
		return nil, usage.Errorf("%s and its held-out files pass the limit of 1 GiB for a text", recipe.Text)
	}
	return fromTexts(recipe.Text, recipe, parts)
}

// fromTexts lays the training, validation and test parts end to end. What counts rows in other examples counts bytes in these.
func fromTexts(name string, recipe Recipe, parts [3][]byte) (*Examples, error) {
	content := slices.Concat(parts[:]...)
	e := &Examples{
		recipe: recipe, name: name, width: recipe.Context,
		rows: len(content), validationRows: len(parts[1]), testRows: len(parts[2]),
	}
	if recipe.Text != "" { // built-in sets are not checked
		if err := e.checkHeldOutText(content); err != nil {
			return nil, err
		}
	}
	e.text = newText(content)
	return e, nil
}

func (d Dataset) readText(ctx context.Context, source Source, recipe Recipe) (*Examples, error) {
	var parts [3][]byte
	files := 0
	err := d.eachFile(ctx, source, func(file download.Content) error {
		parts[files] = file.Bytes
		files++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return fromTexts(d.Name, recipe, parts)
}

func tooShort(what string, size, context int) error {
	return usage.Errorf("%s has %d bytes, and context = %d needs at least %d; give more text or a shorter context", what, size, context, context+1)
}

// prepareText cuts the text into its training, validation and test parts, in that order.
// No window reaches from one part into the next.
func (e *Examples) prepareText(outputs int) (*Splits, error) {
	if outputs < e.Outputs() {
		return nil, usage.Errorf("%s has %d distinct bytes, but the model has %d outputs; end it with linear:out=auto", e.name, e.Outputs(), outputs)
	}
	own := e.pool()
	cutValidation, cutTest := e.recipe.Validation.count(own), e.recipe.Test.count(own)
	trained := own - cutValidation - cutTest
	if trained <= 0 && cutValidation+cutTest > 0 {
		return nil, usage.Errorf("%s has %d bytes; validation (%d) and test (%d) leave none to train on", e.name, own, cutValidation, cutTest)
	}
	if err := headroom.Require(e.name, 4*int64(e.rows/e.width)); err != nil {
		return nil, err
	}
	// A part that is cut from the text lies before any that is a file.
	validationAt, testAt := trained, own-cutTest
	if e.validationRows > 0 {
		validationAt = own
	}
	if e.testRows > 0 {
		testAt = e.rows - e.testRows
	}

	splits, hash := &Splits{Preprocessing: e.described()}, sha256.New()
	stored := &storage{inputWidth: e.width, targetWidth: e.width, text: e.text}
	for _, part := range []struct {
		name        string
		set         **Set
		start, size int
	}{
		{"training", &splits.Train, 0, trained},
		{"validation", &splits.Validation, validationAt, cmp.Or(e.validationRows, cutValidation)},
		{"test", &splits.Test, testAt, cmp.Or(e.testRows, cutTest)},
	} {
		if part.size > 0 && part.size <= e.width {
			return nil, tooShort(fmt.Sprintf("the %s part of %s", part.name, e.name), part.size, e.width)
		}
		*part.set = stored.windows(part.start, part.size)
		fmt.Fprintln(hash, Version, "text", e.width, part.size)
		hash.Write(e.text.tokens[part.start:][:part.size])
	}
	splits.Checksum = hex.EncodeToString(hash.Sum(nil))
	return splits, nil
}

// windows is the set of the windows that follow one another in a part of the text.
func (s *storage) windows(start, size int) *Set {
	if size == 0 {
		return nil
	}
	starts := make([]int32, (size-1)/s.inputWidth)
	for i := range starts {
		starts[i] = int32(start + i*s.inputWidth)
	}
	return &Set{storage: s, members: starts, places: size - s.inputWidth}
}

// isSplitText reports whether the data is a built-in text that comes with its held-out parts.
func (r Recipe) isSplitText() bool {
	set := r.dataset()
	return set.text != nil && set.text.split
}

func (r Recipe) checkText() error {
	switch {
	case r.Context < 1 || r.Context > MaxContext:
		return usage.Errorf("a text needs context, the number of tokens in an example, from 1 to %d; found %d", MaxContext, r.Context)
	case r.Targets != ClassIndex:
		return usage.Errorf(`a text needs loss = "cross_entropy"`)
	case r.Input != nil:
		return usage.Errorf("the input of a text's model is its context; leave out input")
	case r.hasTableKeys():
		return usage.Errorf("a text has no columns; leave out " + tableKeys)
	case r.Reconstruct:
		return usage.Errorf("a text's targets are its next tokens; leave out reconstruct")
	case r.isSplitText() && (r.Validation != Holdout{} || r.Test != Holdout{}):
		return usage.Errorf("dataset %q comes with its own validation and test sets; leave out validation and test, or set them to 0", r.Dataset)
	}
	return nil
}
