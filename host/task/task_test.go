package task_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/usage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	houses = `name = "houses"
loss = "mse"
batch = 2
steps = 10

[data]
train = "houses.csv"
target = ["price"]

[model]
input = [2]
layers = ["linear:out=3,bias=true", "relu", "linear:out=1"]

[optimizers]
sgdm = "lr=0.1,momentum=0.5"
adam = "lr=1e-3"
`
	rows = "area,age,price\n1.5,2,3\n4,5,6\n7,8,10\n"
)

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(houses) }

func write(path, content string) string {
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func writeTask(t *testing.T, text, csv string) string {
	folder := t.TempDir()
	write(filepath.Join(folder, "houses.csv"), csv)
	return write(filepath.Join(folder, "houses.toml"), text)
}

func load(t *testing.T, path string) (*task.Problem, error) {
	found, err := task.Find(path)
	if err != nil {
		return nil, err
	}
	return found.Load(t.Context(), data.Source{Dir: t.TempDir(), Offline: true})
}

func TestAUsersTask(t *testing.T) {
	path := writeTask(t, houses, rows)
	problem := must(load(t, path))
	found := problem.Task
	if found.Name != "houses" || found.Origin != path || found.Steps != 10 || found.FullSteps != 10 || !found.Data.Shuffle || !found.Data.Standardize {
		t.Errorf("got %+v", found)
	}
	if problem.Train.Len() != 3 || problem.Validation != nil || problem.Test != nil || problem.Model.Size != 13 {
		t.Errorf("got %+v", problem)
	}
	found.Shipped("sgdm")["lr"] = "9"
	if !maps.Equal(found.Shipped("sgdm"), map[string]string{"lr": "0.1", "momentum": "0.5"}) || len(found.Shipped("kfac")) != 0 {
		t.Errorf("shipped %v", found.Shipped("sgdm"))
	}
}

func TestTheDataMayGiveInputAndOutputs(t *testing.T) {
	text := edited("input = [2]", "", "out=1", "out=auto", `"mse"`, `"cross_entropy"`)
	path := writeTask(t, text, "a,b,c,price\n1,2,3,low\n4,5,6,high\n")
	for _, problem := range []*task.Problem{must(load(t, path)), must(must(task.Find(path)).Synthetic())} {
		if problem.Model.Inputs != 3 || problem.Model.Outputs != 2 {
			t.Errorf("%d inputs, %d outputs", problem.Model.Inputs, problem.Model.Outputs)
		}
	}
}

func TestExtends(t *testing.T) {
	base := writeTask(t, houses, rows)
	heir := write(filepath.Join(filepath.Dir(base), "more", "heir.toml"),
		"extends = '../houses.toml'\nsteps = 20\ndata.shuffle = false\noptimizers.sgdm = 'lr=0.3'")
	found := must(load(t, heir)).Task
	if found.Name != "heir" || found.Steps != 20 || found.Batch != 2 || found.Data.Shuffle ||
		!maps.Equal(found.Shipped("sgdm"), map[string]string{"lr": "0.3"}) || found.Shipped("adam")["lr"] != "1e-3" {
		t.Errorf("got %+v", found)
	}

	own := "extends = 'uci-protein'\n[data]\ntrain = 'houses.csv'\ntarget = ['price']\ntest = 0\n[model]\ninput = [2]"
	if problem := must(load(t, writeTask(t, own, rows))); problem.Train.Len() != 2 || problem.Validation.Len() != 1 || problem.Test != nil {
		t.Errorf("got %+v", problem)
	}
}

func TestFingerprint(t *testing.T) {
	of := func(text, csv string) string { return must(load(t, writeTask(t, text, csv))).Fingerprint }
	original := of(houses, rows)
	for what, same := range map[string]string{
		"name, steps and settings": of(edited(`"houses"`, `"flats"`, "10", "20", "lr=0.1", "lr=1"), rows),
		"order of a layer's keys":  of(edited("out=3,bias=true", "bias=true, out=3"), rows),
		"perturb of 0":             of(edited("[model]", "[model]\nperturb = 0"), rows),
		"form of the file":         of(houses, "\ufeffTitle\r\n"+strings.NewReplacer(",", ";", ".", ",").Replace(rows)),
	} {
		if same != original {
			t.Errorf("changed with the %s", what)
		}
	}
	seen := []string{original}
	for what, other := range map[string]string{
		"input":           of(houses, strings.Replace(rows, "1.5", "1.6", 1)),
		"target":          of(houses, strings.Replace(rows, "10", "11", 1)),
		"batch":           of(edited("batch = 2", "batch = 1"), rows),
		"layer":           of(edited("relu", "tanh"), rows),
		"precision":       of("precision = 'float16'\n"+houses, rows),
		"perturb":         of(edited("[model]", "[model]\nperturb = 1"), rows),
		"eval_rows":       of("eval_rows = 2\n"+houses, rows),
		"size of perturb": of(edited("[model]", "[model]\nperturb = 0.5"), rows),
		"shuffle":         of(edited("[data]", "[data]\nshuffle = false"), rows),
		"standardize":     of(edited("[data]", "[data]\nstandardize = false"), rows),
		"test":            of(edited("[data]", "[data]\ntest = 1"), rows),
		"validation":      of(edited("[data]", "[data]\nvalidation = 1"), rows),
		"synthetic":       must(must(task.Find(writeTask(t, houses, rows))).Synthetic()).Fingerprint,
	} {
		if slices.Contains(seen, other) {
			t.Errorf("blind to %s", what)
		}
		seen = append(seen, other)
	}
}

func TestWith(t *testing.T) {
	original := must(task.Find("mnist-small"))
	variant := must(original.With(task.Overrides{Name: "tiny", Precision: "bfloat16", Batch: 7, Layers: []string{"linear:out=auto"}}))
	network := must(variant.Synthetic()).Model
	if variant.Name != "tiny" || variant.Batch != 7 || network.Size != 7850 || network.Precision != model.BFloat16 || original.Batch != 100 {
		t.Errorf("got %+v", variant)
	}
	for _, wrong := range []task.Overrides{{Precision: "half"}, {Batch: -1}, {Perturb: new(-1.0)}, {Layers: []string{"lineal"}}} {
		if _, err := original.With(wrong); !usage.Is(err) {
			t.Errorf("%+v: got %v", wrong, err)
		}
	}
}

func TestWithRows(t *testing.T) {
	problem := must(load(t, "curve-1d")).WithRows([]float32{1, 2, 3}, []float32{4, 5, 6}, 2)
	var batch data.Batch
	problem.Batches(1).Fill(1, 0, &batch)
	if !slices.Equal(batch.Inputs, []float32{3}) || !slices.Equal(batch.Targets, []float32{6}) {
		t.Errorf("got %+v", batch)
	}
}

func TestWrongFiles(t *testing.T) {
	under := func(keys string) string { return edited("[data]", "[data]\n"+keys) }
	for text, want := range map[string]string{
		edited("target", "taget"):                         `houses.toml:8: unknown key "taget"; did you mean "target"?`,
		edited(`"mse"`, `"msa"`):                          `did you mean "mse"?`,
		edited(`loss = "mse"`, ""):                        `needs loss`,
		edited("batch = 2", "batch = 0"):                  `batch must be from 1`,
		edited("steps = 10", "steps = -1"):                `steps must be from 1`,
		"eval_rows = -1\n" + houses:                       `eval_rows is a number of rows`,
		edited("[model]", "[model]\nperturb = nan"):       `perturb is a standard deviation`,
		edited("relu", "relo"):                            `did you mean "relu"?`,
		edited("out=3", "out=4000000000"):                 `4000000000`,
		edited("[2]", "[2, 1]"):                           `input is [features] or [channels, height, width]`,
		edited("[2]", "[9999, 9999, 9999]"):               `input is [features] or [channels, height, width]`,
		edited("[2]", "[3]"):                              `input = [3] holds 3 values`,
		edited("out=1", "out=2"):                          `the model has 2 outputs`,
		edited("lr=1e-3", "fast"):                         `[optimizers]: "adam:fast"`,
		edited("houses.csv", "flats.csv"):                 `flats.csv`,
		edited(`target = ["price"]`, ""):                  `needs target`,
		edited(`train = "houses.csv"`, ""):                `needs either train`,
		edited(`train = "houses.csv"`, "dataset='mnits'"): `did you mean "mnist"?`,
		edited(`train = "houses.csv"`, "dataset='mnist'"): `has no named columns`,
		under("test = 1.5"):                               `test is a fraction below 1`,
		under("test = nan"):                               `test is a fraction below 1`,
		under("test = 0.5\nvalidation = 0.5"):             `leave no rows`,
		under("augment = true"):                           `built-in image sets only`,
		under("decimal = 'comma'"):                        `decimal is "." or ","`,
		under("drop = ['price']"):                         `both target and drop`,
		"precision = 'fp16'\n" + houses:                   `unknown precision "fp16"`,
		"version = 2\n" + houses:                          `version is 2`,
		"extends = 'houses.toml'\n" + houses:              `extends itself`,
		"extends = 'mnist-smal'\n" + houses:               `did you mean "mnist-small"?`,
	} {
		_, err := load(t, writeTask(t, text, rows))
		if !usage.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "houses.toml") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLimitsOfATaskFile(t *testing.T) {
	folder := filepath.Dir(writeTask(t, houses, rows))
	chain, settings := []string{"houses.toml"}, ""
	for i := range 17 {
		chain = append(chain, fmt.Sprintf("%d.toml", i))
		write(filepath.Join(folder, chain[i+1]), fmt.Sprintf("extends = %q", chain[i]))
	}
	must(task.Find(filepath.Join(folder, chain[16])))
	padded := "houses.toml"
	for i := range 3 {
		text := fmt.Sprintf("extends = %q\n%s", padded, strings.Repeat("#", 800_000))
		padded = write(filepath.Join(folder, fmt.Sprintf("padded%d.toml", i)), text)
	}
	for i := range 1000 {
		settings += fmt.Sprintf("o%d = ''\n", i)
	}
	for path, want := range map[string]string{
		filepath.Join(folder, chain[17]):    "limit of 16 files",
		padded:                              "limit of 2 MiB",
		writeTask(t, houses+settings, rows): "limit of 1000 keys",
		writeTask(t, edited(`"relu",`, strings.Repeat(`"relu",`, 100_000)), rows): "100002 layers",
	} {
		if _, err := task.Find(path); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %s", err, want)
		}
	}
}
