package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

func wantNotes(t *testing.T, content string, recipe Recipe, want ...string) {
	t.Helper()
	recipe.Train, recipe.Target = writeFile(t, "t.csv", content), []string{"y"}
	notes := must(Open(t.Context(), Source{}, recipe)).Notes()
	if len(notes) != len(want) {
		t.Fatalf("got %q, want %q", notes, want)
	}
	for i, note := range notes {
		if !strings.Contains(note, want[i]) {
			t.Errorf("got %s, want %s", note, want[i])
		}
	}
}

func TestCategoriesReadAsAFileEncodedBeforehand(t *testing.T) {
	const content = "sex,age,ward,smokes,y\nM,30,10,True,1\n F ,40,9,FALSE,2\nM,50,10.0,true,4\n"
	recipe := Recipe{Standardize: true, Categorical: []string{"Ward", "sex"}}
	encoded := must(prepare(t, "f,m,age,nine,ten,smokes,y\n0,1,30,0,1,1,1\n1,0,40,1,0,0,2\n0,1,50,0,1,1,4\n", Recipe{Standardize: true}, 1))
	if got := must(prepare(t, content, recipe, 1)); got.Checksum != encoded.Checksum {
		t.Errorf("got %v", whole(got.Train))
	}
	wantNotes(t, content, recipe)
}

func TestCategoriesAreThoseOfTheTrainingRows(t *testing.T) {
	const content = "c,y\nb,1\nd,2\n"
	recipe := Recipe{Categorical: []string{"c"}, Test: Holdout{File: writeFile(t, "e.csv", "y,c\n3,d\n4,a\n5,b\n6,z\n")}}
	splits := must(prepare(t, content, recipe, 1))
	wantRows(t, splits.Train, []float32{1, 0, 0, 1}, []float32{1, 2})
	wantRows(t, splits.Test, []float32{0, 1, 0, 0, 1, 0, 0, 0}, []float32{3, 4, 5, 6})
	wantNotes(t, content, recipe, `e.csv:3: column 2 ("c"): no training row has the category "a"; such cells of held-out rows (2)`)

	recipe.Test = Holdout{Rows: 1}
	wantRows(t, must(prepare(t, "c,y\na,0\nb,0\nc,0\n", recipe, 1)).Test, []float32{0, 0}, []float32{0})
}

func TestDoubtfulWordsAreNoted(t *testing.T) {
	wantNotes(t, "c,y\nAa,1\nNone,1\naa,1\n", Recipe{Categorical: []string{"c"}},
		`t.csv:3: column 1 ("c"): "None" is taken as a category`, `t.csv:4: column 1 ("c"): "aa" and "Aa" are taken as two`)
	wantNotes(t, labelled("mild|none"), Recipe{Targets: ClassIndex}, `t.csv:3: column 2 ("y"): "none" is taken as a class`)
	wantNotes(t, labelled("mild|none"), Recipe{Classes: []string{"none", "mild"}})
	wantNotes(t, labelled("yes|no"), Recipe{Targets: ClassIndex, Test: Holdout{File: writeFile(t, "e.csv", labelled("no|yse"))}},
		`e.csv:3: column 2 ("y"): the training file has no row of the class "yse"`)
}

func TestMeansAreThoseOfTheTrainingRows(t *testing.T) {
	const content = "x,c,y\n1,a,1\n,b,2\n5,NA,3\n900,z,\n3,b,4\n-,b,5\n"
	recipe := Recipe{Missing: table.Mean, Categorical: []string{"c"}, Test: Holdout{File: writeFile(t, "e.csv", "x,c,y\n100,,6\n#N/A,a,7\n")}}
	splits := must(prepare(t, content, recipe, 1))
	wantRows(t, splits.Train, []float32{1, 1, 0, 3, 0, 1, 5, 0.25, 0.75, 3, 0, 1, 3, 0, 1}, []float32{1, 2, 3, 4, 5})
	wantRows(t, splits.Test, []float32{100, 0.25, 0.75, 3, 1, 0}, []float32{6, 7})
	wantNotes(t, content, recipe, `t.csv: dropped 1 of 6 rows for missing values (1 in "y")`,
		`t.csv: filled 5 of 14 input cells with the training rows' mean (3 in "x", 2 in "c")`)
}

func TestRowsHeldOutOfOneFileStayOutOfTheMean(t *testing.T) {
	content := "x,y\n"
	for i := range 20 {
		content += fmt.Sprintf("%d,0\n,1\n", i*i)
	}
	train := whole(must(prepare(t, content, Recipe{Missing: table.Mean, Validation: Holdout{Rows: 15}}, 1)).Train)
	var sums, counts [2]float32
	for row, filled := range train.Targets {
		sums[int(filled)] += train.Inputs[row]
		counts[int(filled)]++
	}
	if gap := sums[0]/counts[0] - sums[1]/counts[1]; !(gap*gap < 1e-6) {
		t.Errorf("the given values have the mean %v, and the filled ones %v", sums[0]/counts[0], sums[1]/counts[1])
	}
}

func TestDroppedRowsReadAsIfDeleted(t *testing.T) {
	const content = "x,c,y\n1,a,no\n,z,maybe\n2,b,yes\n3,,no\nnan,a,#N/A\n4,a,yes\n"
	recipe := Recipe{Targets: ClassIndex, Standardize: true, Categorical: []string{"c"}, Validation: Holdout{Rows: 1}}
	deleted := must(prepare(t, "x,c,y\n1,a,no\n2,b,yes\n4,a,yes\n", recipe, 2))
	recipe.Missing = table.Drop
	if got := must(prepare(t, content, recipe, 2)); got.Checksum != deleted.Checksum {
		t.Errorf("got %v", whole(got.Train))
	}
	recipe.Validation = Holdout{}
	wantNotes(t, content, recipe, `dropped 3 of 6 rows for missing values (2 in "x", 1 in "c", 1 in "y")`)
}

func TestRefusalsOfCategoriesAndGaps(t *testing.T) {
	var identifiers strings.Builder
	for i := range 15_000 {
		fmt.Fprintf(&identifiers, "p%d,1\n", i)
	}
	c := []string{"c"}
	for _, test := range []struct {
		content string
		recipe  Recipe
		want    string
	}{
		{"c,y\na,1\n,2\n", Recipe{Categorical: c}, `t.csv:3: column 1 ("c"): the cell is empty; fill it in, set missing = "mean" or`},
		{"c,y\na,1\n", Recipe{Categorical: []string{"y"}}, `column "y" is in both target and categorical`},
		{"sex,y\na,1\n", Recipe{Categorical: []string{"sx"}}, `unknown column "sx"`},
		{"c,y\n" + identifiers.String(), Recipe{Categorical: c}, `column "c" has 15000 categories`},
		{"c,y\n\"a,b\nc\",d\n", Recipe{Categorical: c, Targets: ClassIndex}, `t.csv:2: the quote that opens column 1`},
		{"c,y\na,b\nc,y\n", Recipe{Categorical: c, Targets: ClassIndex}, `t.csv:3: this row repeats the header`},
		{"x,c,y\n1,,1\n2,,2\n", Recipe{Missing: table.Mean, Categorical: c}, `column "c" has no value in any training row`},
		{"x,c,y\n1,,1\n2,,2\n", Recipe{Missing: table.Drop}, `each of its 2 rows has a missing value (2 in "c")`},
		{"x,y\n1,1\nten,2\n", Recipe{Missing: table.Mean}, `"ten" is not a number`},
		{"x,y\n1,1\ninf,2\n", Recipe{Missing: table.Drop}, `"inf" is not a number`},
		{"c,x,y\n" + strings.Repeat("a,1,2\n", 6) + "b,,2\nTotal,6,14\n", Recipe{Missing: table.Mean, Categorical: c}, `t.csv:9: this row holds the totals`},
	} {
		if _, err := prepare(t, test.content, test.recipe, 1); !usage.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %s", test.content, err, test.want)
		}
	}
}
