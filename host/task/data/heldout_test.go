package data

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

// drawRows draws lines of a,b,y from levels² possible ones.
func drawRows(seed uint64, count, levels int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	return draws(count, func() string {
		a, b := random.IntN(levels), random.IntN(levels)
		return fmt.Sprintf("%d,%d,%d\n", a, b, a^b)
	})
}

func csvOf(rows ...[]string) string { return "a,b,y\n" + strings.Join(slices.Concat(rows...), "") }

func reversed(lines []string) []string {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}

func wantCopyRefused(t *testing.T, name string, err error, want string) {
	t.Helper()
	if !usage.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "would not be a held-out one") {
		t.Errorf("%s: got %v, want %s", name, err, want)
	}
}

func TestACopyOfAnotherSplitIsRefused(t *testing.T) {
	rows, fresh, discrete := drawRows(1, 200, 1e6), drawRows(2, 200, 1e6), drawRows(3, 200, 4)
	file := func(rows ...[]string) Holdout { return Holdout{File: writeFile(t, "e.csv", csvOf(rows...))} }
	for name, c := range map[string]struct {
		train  []string
		recipe Recipe
		want   string
	}{
		"copy":              {rows, Recipe{Test: file(rows)}, "200 of the 200 rows of the test data"},
		"three rows":        {rows[:3], Recipe{Test: file(rows[:3])}, "3 of the 3 rows"},
		"shuffled":          {rows, Recipe{Validation: file(reversed(rows))}, "200 of the 200 rows of the validation data"},
		"discrete":          {discrete, Recipe{Test: file(reversed(discrete))}, "200 of the 200 rows"},
		"compressed":        {rows, Recipe{Test: Holdout{File: writeFile(t, "e.csv.gz", gzipped(csvOf(rows)))}}, "e.csv.gz) are also in the training data"},
		"its head":          {rows, Recipe{Test: file(rows[:10])}, "10 of the 10 rows"},
		"mostly a subset":   {rows, Recipe{Test: file(rows[:30], fresh[:20])}, "30 of the 50 rows"},
		"a superset":        {rows[:60], Recipe{Test: file(rows)}, "60 of the 200 rows"},
		"beside a fraction": {rows, Recipe{Validation: Holdout{Fraction: 0.7}, Test: file(rows)}, "200 of the 200 rows"},
		"test = validation": {rows, Recipe{Validation: file(fresh), Test: file(fresh)}, "are also in the validation data"},
		"categories":        {discrete, Recipe{Categorical: []string{"a"}, Targets: ClassIndex, Test: file(reversed(discrete))}, "200 of the 200 rows"},
	} {
		_, err := prepare(t, csvOf(c.train), c.recipe, 1)
		wantCopyRefused(t, name, err, c.want)
	}

	pair := npz("x_train", arrayX, "y_train", arrayY)
	_, err := prepareFile(t, "t.npz", pair, Recipe{Test: Holdout{File: writeFile(t, "t.npz", pair)}}, 1)
	wantCopyRefused(t, "an archive of one split", err, "x_train and x_test")

	narrow := writeFile(t, "e.npy", npy("<f4", "2, 2", []float32{0.1, 0, 0.3, 0.7}))
	wide := npy("<f8", "2, 2", []float64{0.1, -1e-60, 0.3, 0.7}) // the second narrows to −0
	_, err = prepareFile(t, "t.npy", wide, Recipe{Target: []string{"-1"}, Test: Holdout{File: narrow}}, 1)
	wantCopyRefused(t, "another type", err, "2 of the 2 rows")

	_, err = FromTensors(Recipe{Function: "mine.py:load", Targets: ClassIndex}, Tensors{
		Inputs: []float32{1, 2, 3, 3, 1, 2}, Targets: []float32{0, 1, 0, 0, 0, 1}, Rows: 6, TestRows: 3, Shape: []int{1}, Type: "float32",
	})
	wantCopyRefused(t, "tensors", err, "3 of the 3 rows of the test data (mine.py:load)")
}

func TestHonestDuplicatesAreNeverRefused(t *testing.T) {
	for _, levels := range []int{3, 5, 8, 12, 20, 40, 100} {
		for _, sizes := range [][2]int{{8, 4}, {30, 8}, {30, 300}, {100, 25}, {400, 400}} {
			for seed := range uint64(100) {
				rows := drawRows(seed, sizes[0]+sizes[1], levels)
				text := func(rows []string) pieces { return hashLines([]byte(strings.Join(rows, ""))) }
				if overlapOf(text(rows[sizes[0]:]), text(rows[:sizes[0]])).copied() {
					t.Errorf("%d levels, %v rows, seed %d: taken for a copy", levels, sizes, seed)
				}
			}
		}
	}
}

func TestALargeOverlapThatIsNoCopyIsNoted(t *testing.T) {
	rows, fresh := drawRows(1, 200, 1e6), drawRows(2, 200, 1e6)
	xor := []string{"0,0,0\n", "0,1,1\n", "1,0,1\n", "1,1,0\n"}
	file := func(rows ...[]string) Holdout { return Holdout{File: writeFile(t, "e.csv", csvOf(rows...))} }
	wantNotes(t, csvOf(xor), Recipe{Test: file(xor)}, "4 of the 4 rows of the test data")
	wantNotes(t, csvOf(drawRows(1, 200, 3)), Recipe{Test: file(drawRows(2, 50, 3))}, "50 of the 50 rows")
	wantNotes(t, csvOf(rows), Recipe{Test: file(rows[:20], fresh[:80])}, "20 of the 100 rows")
	wantNotes(t, csvOf(rows, rows, rows, rows), Recipe{Test: Holdout{Rows: 20}}, "repeats itself: 20 of its 20 held-out rows")
	wantNotes(t, csvOf(rows), Recipe{Test: file(rows[:5], fresh[:95]), Validation: Holdout{Fraction: 0.2}})
}

func TestACopiedTextIsRefused(t *testing.T) {
	lines := drawRows(1, 2000, 1e4)
	own, fresh := strings.Join(lines, ""), strings.Join(drawRows(2, 500, 1e4), "")
	open := func(train, test string) (*Examples, error) {
		return Open(t.Context(), Source{}, Recipe{
			Text: writeFile(t, "t.txt", train), Test: Holdout{File: writeFile(t, "e.txt", test)}, Context: 4, Targets: ClassIndex,
		})
	}
	oneLine := strings.ReplaceAll(own, "\n", " ")
	for name, texts := range map[string][2]string{
		"copy":                   {own, own},
		"a short copy":           {"hello world", "hello world"},
		"other line ends":        {own, strings.ReplaceAll(own, "\n", "\r\n")},
		"shuffled lines":         {own, strings.Join(reversed(lines[:500]), "")},
		"an excerpt of one line": {oneLine, oneLine[10_007:13_000]},
	} {
		_, err := open(texts[0], texts[1])
		wantCopyRefused(t, name, err, "of the test data")
	}
	if examples, err := open(own, fresh); err != nil || len(examples.Notes()) > 0 {
		t.Errorf("another text gave %v, or notes", err)
	}
	twice := Recipe{Text: writeFile(t, "t.txt", own+own), Validation: Holdout{Fraction: 0.1}, Context: 4, Targets: ClassIndex}
	if notes := must(Open(t.Context(), Source{}, twice)).Notes(); len(notes) != 1 || !strings.Contains(notes[0], "repeats itself") {
		t.Errorf("a doubled text gave the notes %q", notes)
	}
}
