package data

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// prepare reads content as a training file whose target is the column y.
func prepare(t *testing.T, content string, recipe Recipe, outputs int) (*Splits, error) {
	recipe.Train = writeFile(t, "t.csv", content)
	if !recipe.Reconstruct {
		recipe.Target = []string{"y"}
	}
	if err := recipe.Check(); err != nil {
		return nil, err
	}
	examples, err := Open(t.Context(), Source{Offline: true}, recipe)
	if err != nil {
		return nil, err
	}
	return examples.Prepare(outputs)
}

func whole(set *Set) Batch {
	var batch Batch
	set.Read(0, set.Len(), &batch)
	return batch
}

func wantRows(t *testing.T, set *Set, inputs, targets []float32) {
	t.Helper()
	if got := whole(set); !slices.Equal(got.Inputs, inputs) || !slices.Equal(got.Targets, targets) {
		t.Errorf("got %v and %v, want %v and %v", got.Inputs, got.Targets, inputs, targets)
	}
}

func TestStandardizedByTrainingRowsAlone(t *testing.T) {
	recipe := Recipe{
		Standardize: true,
		Validation:  Holdout{File: writeFile(t, "v.csv", "Y;note;same;time\n40;x;0,1;1700000002\n")},
		Test:        Holdout{File: writeFile(t, "e.csv", "time,same,y\n1700000005,9,0\n")},
	}
	splits := must(prepare(t, "time,same,y\n1700000001,0.1,10\n1700000003,0.1,30\n", recipe, 1))
	wantRows(t, splits.Train, []float32{-1, 0, 1, 0}, []float32{-1, 1})
	wantRows(t, splits.Validation, []float32{0, 0}, []float32{2})
	wantRows(t, splits.Test, []float32{3, 0}, []float32{-2})
}

func TestAConstantColumnIsZeroDespiteRounding(t *testing.T) {
	splits := must(prepare(t, "x,y\n"+strings.Repeat("0.1,0.7\n", 49), Recipe{Standardize: true}, 1))
	wantRows(t, splits.Train, make([]float32, 49), make([]float32, 49))
}

func TestSplitsPartitionTheRows(t *testing.T) {
	content := "x,y\n"
	for i := range 50 {
		content += fmt.Sprintf("%d,0\n", i)
	}
	if plain := must(prepare(t, content, Recipe{}, 1)); plain.Train.Len() != 50 || plain.Validation != nil || plain.Test != nil {
		t.Error("held out rows unasked")
	}
	splits := must(prepare(t, content, Recipe{Validation: Holdout{Rows: 7}, Test: Holdout{Fraction: 0.2}}, 1))
	train, validation, test := whole(splits.Train).Inputs, whole(splits.Validation).Inputs, whole(splits.Test).Inputs
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(train, validation, test))))
	if len(train) != 33 || len(validation) != 7 || len(test) != 10 || len(all) != 50 || !slices.IsSorted(train) {
		t.Errorf("got %v, %v and %v", train, validation, test)
	}
	alone := must(prepare(t, content, Recipe{Test: Holdout{Fraction: 0.2}}, 1))
	if !slices.Equal(whole(alone.Test).Inputs, test) || alone.Checksum == splits.Checksum {
		t.Error("without validation, the test rows must stay and the checksum change")
	}
}

func TestImageRowsBecomeChannelsLast(t *testing.T) {
	splits := must(prepare(t, "a,b,c,d,e,f,y\n1,2,3,4,5,6,0\n", Recipe{Input: []int{2, 1, 3}}, 1))
	wantRows(t, splits.Train, []float32{1, 4, 2, 5, 3, 6}, []float32{0})
}

func TestReconstruct(t *testing.T) {
	splits := must(prepare(t, "Title\na;b\n0,5;1\n0;0,25\n", Recipe{Reconstruct: true, Targets: Probabilities}, 2))
	wantRows(t, splits.Train, []float32{0.5, 1, 0, 0.25}, []float32{0.5, 1, 0, 0.25})
}

func labelled(labels string) string {
	return "x,y\n0," + strings.ReplaceAll(labels, "|", "\n0,") + "\n"
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		labels  string
		recipe  Recipe
		outputs int
		want    []float32
	}{
		{"2|0|2.0", Recipe{Targets: ClassIndex, Standardize: true}, 4, []float32{2, 0, 2}},
		{"dog|café| dog |cafe\u0301|ant", Recipe{Targets: ClassIndex}, 3, []float32{2, 1, 2, 1, 0}},
		{"dog|Cat|cat.", Recipe{Targets: ClassIndex, Classes: []string{"dog", "cat"}}, 2, []float32{0, 1, 1}},
		{"a|A", Recipe{Targets: ClassIndex, Classes: []string{"A", "a"}}, 2, []float32{1, 0}},
		{"1.0|-1", Recipe{Targets: ClassIndex, Classes: []string{"-1", "1"}}, 2, []float32{1, 0}},
		{"NA|EU|#1", Recipe{Targets: ClassIndex, Classes: []string{"EU", "NA", "#1"}}, 3, []float32{1, 0, 2}},
		{"#ai|#FF0000|-", Recipe{Targets: ClassIndex}, 3, []float32{1, 0, 2}},
		{"True|false|TRUE", Recipe{Targets: ClassIndex}, 2, []float32{1, 0, 1}},
		{"True|0|1", Recipe{Targets: Probabilities}, 1, []float32{1, 0, 1}},
		{"True|True", Recipe{Targets: Probabilities}, 1, []float32{1, 1}},
		{"True|False", Recipe{}, 1, []float32{1, 0}},
		{"yes|no", Recipe{Targets: Probabilities}, 1, []float32{1, 0}},
		{"0.25|1", Recipe{Targets: Probabilities, Standardize: true}, 1, []float32{0.25, 1}},
		{"b|a", Recipe{Classes: []string{"a", "b", "c"}, Standardize: true}, 3, []float32{0, 1, 0, 1, 0, 0}},
	} {
		splits, err := prepare(t, labelled(c.labels), c.recipe, c.outputs)
		if err != nil {
			t.Errorf("%s: %v", c.labels, err)
		} else if got := whole(splits.Train).Targets; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.labels, got, c.want)
		}
	}
}

func TestWordsMeanTheSameInEveryFile(t *testing.T) {
	recipe := Recipe{Targets: ClassIndex, Test: Holdout{File: writeFile(t, "e.csv", labelled("dog"))}}
	wantRows(t, must(prepare(t, labelled("cat|dog"), recipe, 2)).Test, []float32{0}, []float32{1})
}

func TestRefusals(t *testing.T) {
	classes := Recipe{Targets: ClassIndex}
	for _, c := range []struct {
		labels string
		recipe Recipe
		want   string
	}{
		{"1|2", classes, `t.csv:3: column 2 ("y"): class 2 needs 3 outputs`},
		{"0|-1", classes, `t.csv:3: column 2 ("y"): a class is a whole number`},
		{"0|0.5", classes, `found 0.5`},
		{"0|one", classes, `t.csv:3: column 2 ("y"): "one" is not a number`},
		{"0|n/a", classes, `t.csv:3: column 2 ("y"): "n/a" marks a missing value`},
		{"yes|no|#N/A", classes, `t.csv:4: column 2 ("y"): "#N/A" marks a missing value; fix it, or leave such rows out with missing = "drop"`},
		{"yes|#DIV/0!", classes, `"#DIV/0!" marks a missing value`},
		{"ja|#NV", classes, `"#NV" marks a missing value`},
		{"yes|NA", Recipe{Targets: Probabilities}, `if it is a class, list it with the others in classes`},
		{"yes|?", Recipe{Classes: []string{"yes", "no"}}, `"?" marks a missing value`},
		{"a|", classes, `t.csv:3: column 2 ("y"): the cell is empty`},
		{"a|b|c", classes, `has 3 classes, but the model has 2 outputs`},
		{"cat|Cat", classes, `is the label "Cat" the same class as "cat"`},
		{"cot", Recipe{Classes: []string{"cat", "mouse"}}, `unknown class "cot"; did you mean "cat"?`},
		{"a", Recipe{Classes: []string{"a", "a"}}, `classes lists "a" twice`},
		{"0|2", Recipe{Targets: Probabilities}, `bce takes targets from 0 to 1, found 2`},
		{"1", Recipe{}, `the model has 2 outputs, but a row of`},
		{"1", Recipe{Input: []int{3}}, `input = [3] holds 3 values`},
		{"1|1", Recipe{Test: Holdout{Rows: 2}}, `leave none to train on`},
		{"1", Recipe{Test: Holdout{File: writeFile(t, "e.csv", "z,y\n1,1\n")}}, `e.csv:1: unknown column "x"`},
		{"1", Recipe{Test: Holdout{File: "absent.csv"}}, `absent.csv`},
	} {
		if _, err := prepare(t, labelled(c.labels), c.recipe, 2); !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.labels, err, c.want)
		}
	}
}

func TestBCERefusesGeneratedTargetsThatAreNoProbabilities(t *testing.T) {
	for _, reconstruct := range []bool{false, true} {
		examples := must(Open(t.Context(), Source{}, Recipe{Dataset: "curve-1d", Targets: Probabilities, Reconstruct: reconstruct}))
		if _, err := examples.Prepare(1); !usage.Is(err) || !strings.Contains(err.Error(), "curve-1d: bce takes targets from 0 to 1") {
			t.Errorf("reconstruct = %t: got %v", reconstruct, err)
		}
	}
}
