package data

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/task/data/download"
	"github.com/optzoo/optzoo/internal/usage"
)

// openFiles reads a stand-in for a published set from the files, which are numbered in order.
func openFiles(t *testing.T, set Dataset, recipe Recipe, outputs int, files ...string) (*Splits, error) {
	source := Source{Dir: t.TempDir(), Offline: true}
	for i, content := range files {
		name := fmt.Sprint("file", i)
		set.files.Files = append(set.files.Files, download.File{Name: name})
		must(0, os.WriteFile(filepath.Join(source.Dir, name), []byte(content), 0o666))
	}
	examples, err := set.open(t.Context(), source, recipe)
	if err != nil {
		return nil, err
	}
	examples.recipe = recipe
	return examples.Prepare(outputs)
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return out.String()
}

func TestIDXSet(t *testing.T) {
	set := Dataset{pictures: &pictures{shape: []int{1, 1, 2}, classes: 3, rows: 2, testRows: 1}}
	const image, label = "\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02", "\x00\x00\x08\x01\x00\x00\x00\x01"
	files := []string{gzipped(image + "\xff\x33"), gzipped(label + "\x02"), gzipped(image + "\x00\xff"), gzipped(label + "\x01")}

	splits := must(openFiles(t, set, Recipe{Targets: ClassIndex}, 3, files...))
	wantRows(t, splits.Train, []float32{1, 0.2}, []float32{2})
	wantRows(t, splits.Test, []float32{0, 1}, []float32{1})
	wantRows(t, must(openFiles(t, set, Recipe{}, 3, files...)).Train, []float32{1, 0.2}, []float32{0, 0, 1})
	wantRows(t, must(openFiles(t, set, Recipe{Reconstruct: true}, 2, files...)).Train, []float32{1, 0.2}, []float32{1, 0.2})

	for _, bad := range []string{files[3][:len(files[3])-3], gzipped(label + "\x03"), gzipped(label)} {
		if _, err := openFiles(t, set, Recipe{}, 3, files[0], files[1], files[2], bad); !usage.Is(err) || !strings.Contains(err.Error(), "file3") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCIFARSet(t *testing.T) {
	set := Dataset{pictures: &pictures{shape: []int{3, 1, 2}, classes: 100, rows: 2, testRows: 1, labelBytes: 2}}
	const record = "\x13\x63" + "\x00\xff" + "\x33\x33" + "\xff\x00"
	image := must(openFiles(t, set, Recipe{Input: []int{3, 1, 2}, Targets: ClassIndex}, 100, record, record))
	wantRows(t, image.Train, []float32{0, 0.2, 1, 1, 0.2, 0}, []float32{99})
	flat := must(openFiles(t, set, Recipe{Targets: ClassIndex}, 100, record, record))
	wantRows(t, flat.Train, []float32{0, 1, 0.2, 0.2, 1, 0}, []float32{99})

	if _, err := openFiles(t, set, Recipe{}, 100, record, record[:7]); err == nil || !strings.Contains(err.Error(), "file1: ends inside a record") {
		t.Errorf("got %v", err)
	}
}

func TestCIFAR100Structure(t *testing.T) {
	const size = 3074
	sound := make([]byte, 200*size)
	for record := range 200 {
		sound[record*size], sound[record*size+1] = byte(record%100/5), byte(record%100)
	}
	check := checkCIFAR100(2)
	if err := check(sound); err != nil {
		t.Fatal(err)
	}
	changed := func(offset int, value byte) []byte {
		content := slices.Clone(sound)
		content[offset] = value
		return content
	}
	for name, content := range map[string][]byte{
		"a record short":     sound[size:],
		"zeroed":             make([]byte, len(sound)),
		"label out of range": changed(1, 100),
		"label changed":      changed(1, 1),
		"coarse label":       changed(150*size, 0),
	} {
		if check(content) == nil {
			t.Errorf("took a file with this fault: %s", name)
		}
	}
}

func TestAPublishedTextKeepsItsThreeParts(t *testing.T) {
	set := Dataset{text: &publishedText{vocabulary: 4, split: true}}
	splits := must(openFiles(t, set, Recipe{Context: 2, Targets: ClassIndex}, 4, "abb", "cab", "dca"))
	wantRows(t, splits.Train, []float32{0, 1}, []float32{1, 1})
	wantRows(t, splits.Validation, []float32{2, 0}, []float32{0, 1})
	wantRows(t, splits.Test, []float32{3, 2}, []float32{2, 0})
}

func TestPublishedTable(t *testing.T) {
	published := &publishedTable{header: []string{"id", "x", "y"}, rows: 2, lastDecimals: 2, target: []string{"y"}, drop: []string{"id"}}
	const sound = "\"id\",\"x\",\"y\"\r\n1,3,4\r\n2,5,6.25"
	for _, content := range []string{sound, sound + "\r\n"} {
		if err := published.check([]byte(content)); err != nil {
			t.Error(err)
		}
	}
	for length := range len(sound) {
		if published.check([]byte(sound[:length])) == nil {
			t.Errorf("took %q", sound[:length])
		}
	}
	for _, unnamed := range []Recipe{{}, {Target: []string{}}} {
		wantRows(t, must(openFiles(t, Dataset{table: published}, unnamed, 1, sound)).Train, []float32{3, 5}, []float32{4, 6.25})
	}
}

func TestEachPublishedTableIsRefusedWhenCutInItsLastCell(t *testing.T) {
	for _, set := range Datasets() {
		if set.table == nil {
			continue
		}
		short := *set.table
		short.rows = 1
		cut := strings.Join(short.header, ",") + "\n" + strings.Repeat("0,", len(short.header)-1) + "19.13"
		if short.check([]byte(cut)) == nil || short.check([]byte(cut+"\n")) != nil {
			t.Errorf("%s: can't tell a cut number from a short one", set.Name)
		}
	}
}

func TestPicturesThatWontFitAreRefusedBeforeTheyAreRead(t *testing.T) {
	set := Dataset{Name: "vast", pictures: &pictures{shape: []int{1 << 10, 1 << 10, 1 << 10}, rows: 1 << 20}}
	if _, err := openFiles(t, set, Recipe{}, 1); !usage.Is(err) || !strings.Contains(err.Error(), "vast needs at least") {
		t.Errorf("got %v", err)
	}
}

func TestEachSetSaysWhereToGetIt(t *testing.T) {
	source := Source{Dir: t.TempDir(), Offline: true}
	for _, set := range Datasets() {
		err := set.Fetch(t.Context(), source)
		if set.Present(source) || err == nil || !strings.Contains(err.Error(), set.files.URLs()[0]) || !strings.Contains(err.Error(), source.Dir) {
			t.Errorf("%s: got %v", set.Name, err)
		}
	}
}

func TestIllConditionedSpectrum(t *testing.T) {
	e := illConditioned(nil)
	var fitted mat.Dense
	must(0, fitted.Solve(mat.NewDense(1000, 6, e.inputs), mat.NewDense(1000, 10, e.targets)))
	var svd mat.SVD
	svd.Factorize(&fitted, mat.SVDNone)
	for i, value := range svd.Values(nil) {
		if want := math.Pow(10, -float64(i)); math.Abs(value/want-1) > 1e-6 {
			t.Errorf("singular value %d is %v", i, value)
		}
	}
}

// The published sets, where OPTZOO_DATA has them. The first labels are well known.
func TestRealSets(t *testing.T) {
	source := Source{Dir: os.Getenv("OPTZOO_DATA"), Offline: true}
	for name, want := range map[string]struct {
		kind        Targets
		rows, width int
		first       []float32
	}{
		"mnist":          {ClassIndex, 60000, 784, []float32{5, 0, 4}},
		"fashion-mnist":  {ClassIndex, 60000, 784, []float32{9, 0, 0}},
		"cifar10":        {ClassIndex, 50000, 3072, []float32{6, 9, 9}},
		"cifar100":       {ClassIndex, 50000, 3072, []float32{19, 29, 0}},
		"uci-protein":    {Numbers, 45730, 9, []float32{17.284}},
		"uci-parkinsons": {Numbers, 5875, 20, []float32{34.398}},
		"uci-slice":      {Numbers, 53500, 384, nil},
	} {
		t.Run(name, func(t *testing.T) {
			if source.Dir == "" || !must(Find(name)).Present(source) {
				t.Skip("not in OPTZOO_DATA")
			}
			examples := must(Open(t.Context(), source, Recipe{Dataset: name, Targets: want.kind}))
			train := must(examples.Prepare(examples.Outputs())).Train
			var batch Batch
			train.Read(0, len(want.first), &batch)
			if train.Len() != want.rows || examples.width != want.width || !slices.Equal(batch.Targets, want.first) {
				t.Errorf("%d rows of %d, starting with %v", train.Len(), examples.width, batch.Targets)
			}
		})
	}
	t.Run("ptb", func(t *testing.T) {
		if source.Dir == "" || !must(Find("ptb")).Present(source) {
			t.Skip("not in OPTZOO_DATA")
		}
		recipe := Recipe{Dataset: "ptb", Context: 9, Targets: ClassIndex}
		vocabulary, _ := recipe.Outputs()
		splits := must(must(Open(t.Context(), source, recipe)).Prepare(vocabulary))
		for _, part := range []struct {
			set   *Set
			bytes int
			first string
		}{{splits.Train, 5_101_618, " aer bank"}, {splits.Validation, 399_782, " consumer"}, {splits.Test, 449_945, " no it wa"}} {
			var batch Batch
			part.set.Read(0, 1, &batch)
			if got := spelled(part.set, batch.Inputs)[0]; got != part.first || part.set.Len() != (part.bytes-1)/9 || len(part.set.Alphabet()) != vocabulary {
				t.Errorf("%d windows over %q, starting with %q", part.set.Len(), part.set.Alphabet(), got)
			}
		}
	})
}
