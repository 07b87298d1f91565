package data

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func textFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func prepareText(t *testing.T, recipe Recipe) (*Splits, error) {
	t.Helper()
	recipe.Targets = ClassIndex
	if err := recipe.Check(); err != nil {
		return nil, err
	}
	examples, err := Open(t.Context(), Source{Dir: t.TempDir(), Offline: true}, recipe)
	if err != nil {
		return nil, err
	}
	return examples.Prepare(examples.Outputs())
}

// spelled turns tokens back into the windows of text that they stand for.
func spelled(set *Set, tokens []float32) []string {
	var windows []string
	for window := range slices.Chunk(tokens, set.inputWidth) {
		var text []byte
		for _, token := range window {
			text = append(text, set.Alphabet()[int(token)])
		}
		windows = append(windows, string(text))
	}
	return windows
}

func TestTextIsCutIntoPartsAndWindows(t *testing.T) {
	letters := textFile(t, "letters.txt", []byte("abcdefghijklmnopqrst"))
	digits := textFile(t, "digits.txt", []byte("0123456"))
	for name, c := range map[string]struct {
		validation, test Holdout
		want             [3]string // each window's inputs>targets
	}{
		"whole":        {want: [3]string{"abc>bcd def>efg ghi>hij jkl>klm mno>nop pqr>qrs"}},
		"the end":      {validation: Holdout{Fraction: 0.4}, want: [3]string{"abc>bcd def>efg ghi>hij", "mno>nop pqr>qrs"}},
		"both":         {Holdout{Rows: 5}, Holdout{Rows: 4}, [3]string{"abc>bcd def>efg ghi>hij", "lmn>mno", "qrs>rst"}},
		"a file":       {Holdout{File: digits}, Holdout{Rows: 13}, [3]string{"abc>bcd def>efg", "012>123 345>456", "hij>ijk klm>lmn nop>opq qrs>rst"}},
		"another file": {Holdout{Rows: 16}, Holdout{File: digits}, [3]string{"abc>bcd", "efg>fgh hij>ijk klm>lmn nop>opq qrs>rst", "012>123 345>456"}},
	} {
		splits := must(prepareText(t, Recipe{Text: letters, Context: 3, Validation: c.validation, Test: c.test}))
		for i, set := range []*Set{splits.Train, splits.Validation, splits.Test} {
			var pairs []string
			if set != nil {
				var all Batch
				set.Read(0, set.Len(), &all)
				for j, input := range spelled(set, all.Inputs) {
					pairs = append(pairs, input+">"+spelled(set, all.Targets)[j])
				}
			}
			if got := strings.Join(pairs, " "); got != c.want[i] {
				t.Errorf("%s: part %d is %q, want %q", name, i, got, c.want[i])
			}
		}
	}
}

func TestTrainingWindowsStartAnywhereInTheTrainingPart(t *testing.T) {
	path := textFile(t, "letters.txt", []byte("abcdefghijklmnopqrst"))
	train := must(prepareText(t, Recipe{Text: path, Context: 3, Validation: Holdout{Rows: 10}})).Train
	batches := train.Batches(Order{Rows: 2, Shuffle: true}, 1)
	var batch, again Batch
	var seen []string
	for step := range 100 {
		batches.Fill(step, 0, &batch)
		seen = append(seen, spelled(train, batch.Targets)...)
	}
	slices.Sort(seen)
	if got, want := strings.Join(slices.Compact(seen), " "), "bcd cde def efg fgh ghi hij"; got != want {
		t.Errorf("the targets were %q, want %q", got, want)
	}
	train.Batches(Order{Rows: 2, Shuffle: true}, 1).Fill(99, 0, &again)
	if !slices.Equal(batch.Inputs, again.Inputs) {
		t.Errorf("step 99 has %v after the others, and %v alone", batch.Inputs, again.Inputs)
	}
	if allocations := testing.AllocsPerRun(5, func() { batches.Fill(7, 0, &batch) }); allocations > 0 {
		t.Errorf("a batch allocates %v times", allocations)
	}
}

func TestAnyBytesAreAText(t *testing.T) {
	content := make([]byte, 257)
	for i := range content {
		content[i] = byte(255 - i)
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write(content))
	must(0, writer.Close())

	plain := must(prepareText(t, Recipe{Text: textFile(t, "bytes", content), Context: 256}))
	var all Batch
	plain.Train.Read(0, 1, &all)
	if got := spelled(plain.Train, all.Inputs)[0]; got != string(content[:256]) || all.Inputs[0] != 255 {
		t.Errorf("read %q", got)
	}
	if zipped := must(prepareText(t, Recipe{Text: textFile(t, "bytes.GZ", packed.Bytes()), Context: 256})); zipped.Checksum != plain.Checksum {
		t.Error("gzip changes the checksum")
	}
	content[0] = 7
	if edited := must(prepareText(t, Recipe{Text: textFile(t, "bytes", content), Context: 256})); edited.Checksum == plain.Checksum {
		t.Error("an edit keeps the checksum")
	}
}

func TestFaultsOfAText(t *testing.T) {
	path := textFile(t, "ten.txt", []byte("0123456789"))
	for want, recipe := range map[string]Recipe{
		"ten.txt has 10 bytes, and context = 10 needs at least 11": {Text: path, Context: 10},
		"empty.txt has 0 bytes":            {Text: textFile(t, "empty.txt", nil), Context: 1},
		"the validation part of ":          {Text: path, Context: 3, Validation: Holdout{Fraction: 0.1}},
		"the training part of ":            {Text: path, Context: 3, Validation: Holdout{Rows: 7}},
		"leave none to train on":           {Text: path, Context: 3, Validation: Holdout{Rows: 10}},
		"from 1 to 65536; found 0":         {Text: path},
		"from 1 to 65536; found 65537":     {Dataset: "tinyshakespeare", Context: MaxContext + 1},
		"its own validation and test sets": {Dataset: "ptb", Context: 3, Test: Holdout{Rows: 9}},
		"a text has no columns":            {Text: path, Context: 3, Target: []string{"y"}},
		"leave out input":                  {Text: path, Context: 3, Input: []int{3}},
		"context is for a text":            {Dataset: "mnist", Context: 3},
		`or else text = "FILE.txt"`:        {Text: path, Dataset: "mnist"},
		"absent.txt":                       {Text: "absent.txt", Context: 3},
		"data/tinyshakespeare/input.txt\n": {Dataset: "tinyshakespeare", Context: 3},
	} {
		if _, err := prepareText(t, recipe); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
