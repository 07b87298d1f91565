package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task/data/table"
)

const cleanFruit = `weight,skin depth,kind
150.5,0.25,pear
1203.25,4.5,water melon
98,-0.125,apple
1410.75,5.25,water melon
160.25,0.5,pear
`

// fruitTask has a place for more keys of [data].
const fruitTask = `loss = "cross_entropy"
steps = 3
model.layers = ["linear:out=auto"]
[data]
train = "%s.csv"
target = ["kind"]
%s`

// fruit writes a CSV file and its task, and returns the task's file name.
func (d desk) fruit(name, csv, keys string) string {
	d.write(map[string]string{name + ".csv": csv, name + ".toml": fmt.Sprintf(fruitTask, name, keys)})
	return name + ".toml"
}

func TestSpreadsheetFilesTrainAsACleanOne(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(cleanFruit))
	d.must(err)
	saved := map[string]string{
		"bom-crlf":   "\ufeff" + strings.ReplaceAll(cleanFruit, "\n", "\r\n"),
		"utf16-tabs": wide,
		"german":     strings.NewReplacer(",", ";", "1203.", "1.203,", ".", ",").Replace(cleanFruit),
		"quoted":     `"` + strings.TrimSuffix(strings.NewReplacer(",", `","`, ".", ",", "\n", "\"\n\"").Replace(cleanFruit), `"`),
		"header":     strings.Replace(cleanFruit, "weight,skin depth,kind", " Weight , SKIN  DEPTH,Kind ", 1),
		"title-gaps": "Fruit, by kind\n,,\n" + strings.ReplaceAll(cleanFruit, "pear\n", "pear\n,,\n\n"),
	}
	suiteFile := fmt.Sprintf("seeds = 1\ntrials = 0\noptimizer = [{ spec = 'sgd' }]\n[[task]]\ntask = %q\n", d.fruit("clean", cleanFruit, ""))
	for name, csv := range saved {
		suiteFile += fmt.Sprintf("[[task]]\ntask = %q\n", d.fruit(name, csv, ""))
	}
	suiteFile += fmt.Sprintf("[[task]]\ntask = %q\n", d.fruit("other", strings.Replace(cleanFruit, "98", "99", 1), ""))
	d.write(map[string]string{"s.toml": suiteFile})
	d.start("run", "s.toml", "--out=out").exits(0)

	tasks := d.load("out").Tasks
	if len(tasks) != len(saved)+2 {
		t.Fatalf("%d tasks ran", len(tasks))
	}
	clean := tasks[0].Rows[0].Final[0].Result
	for _, task := range tasks {
		if got := task.Rows[0].Final[0].Result; (got.Weights == clean.Weights) != (task.Name != "other") {
			t.Errorf("%s gave the weights %q, and the clean file %q", task.Name, got.Weights, clean.Weights)
		}
	}
}

func TestABadCellIsNamedByLineAndColumn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	for cell, want := range map[string]string{"": "the cell is empty", "n/a": `"n/a" is not a number`} {
		task := d.fruit("bad", "A title\n"+strings.Replace(cleanFruit, "4.5", cell, 1), "")
		d.start("train", task, "--opt=sgd").exits(2, `bad.csv:4: column 2 ("skin depth"): `+want)
	}
}

func TestTheKeyThatAMessageNamesSettlesADoubt(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	const doubtful, unscaled = "weight;kind\n1,250;pear\n2;apple\n", "standardize = false\n"
	d.start("train", d.fruit("doubt", doubtful, unscaled), "--opt=sgd").exits(2, "doubt.csv:2", "could be 1250 or 1.25", `decimal = ","`)
	settled := d.train(0, d.fruit("settled", doubtful, unscaled+`decimal = ","`), "--opt=sgd")
	clean := d.train(0, d.fruit("clean", "weight,kind\n1.25,pear\n2,apple\n", unscaled), "--opt=sgd")
	if settled.Weights != clean.Weights {
		t.Errorf("the losses are %v and %v", settled.Final, clean.Final)
	}
}

func TestAConstantColumnStandardizesToZero(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{
		"flat.csv":  "a,y\n0.1,1\n0.1,3\n0.1,1\n0.1,3\n",
		"flat.toml": "loss = 'mse'\nsteps = 3\ndata = { train = 'flat.csv', target = ['y'] }\nmodel.layers = ['linear:out=1,bias=false']",
	})
	// Any weight then predicts 0, for targets of ±1.
	if loss := d.train(0, "flat.toml", "--opt=sgd").Final[metric.TrainLoss]; loss != 1 {
		t.Errorf("the loss is %v", loss)
	}
}

func TestACSVFilePastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.must(os.Truncate(d.path("waves.csv"), table.MaxBytes+1)) // a hole takes no space
	d.start("train", "waves.toml", "--opt=sgd").exits(2, "waves.csv is larger than the limit of 1 GiB")
}

func TestYearsAsLabelsAreNotTakenForIndices(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	const years = "weight,kind\n1,2019\n2,2020\n"
	d.start("train", d.fruit("years", years, ""), "--opt=sgd").exits(2, `years.csv:3: column 2 ("kind"): class 2020 makes 2021 outputs`, "classes = ")
	listed := d.train(0, d.fruit("listed", years, `classes = ["2019", "2020"]`), "--opt=sgd")
	if indices := d.train(0, d.fruit("indices", "weight,kind\n1,0\n2,1\n", ""), "--opt=sgd"); listed.Weights != indices.Weights {
		t.Errorf("the losses are %v and %v", listed.Final, indices.Final)
	}
	d.start("train", d.fruit("one", "weight,kind\n1,1\n2,2\n", ""), "--opt=sgd").exits(0, "note: one.csv:3", "class 2 makes 3 outputs")
}

func TestTrainAndRunSayHowManyValuesWereMissing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	const gaps = "weight,skin,kind\n1,thin,pear\n,thick,apple\n3,thin,#N/A\n4,thick,pear\n"
	task := d.fruit("gaps", gaps, "categorical = ['skin']\nmissing = 'mean'")
	d.write(map[string]string{"s.toml": "seeds = 1\ntrials = 0\noptimizer = [{ spec = 'sgd' }]\ntask = [{ task = 'gaps.toml' }]"})
	want := []string{`gaps.csv: dropped 1 of 4 rows for missing values (1 in "kind")`, `gaps.csv: filled 1 of 6 input cells`}
	d.start("train", task, "--opt=sgd", "--json").exits(0, want...)
	d.start("run", "s.toml", "--out=out").exits(0, want...)
	d.start("train", d.fruit("median", gaps, "missing = 'median'"), "--opt=sgd").exits(2, `missing is "mean", "drop" or "refuse"`)
}
