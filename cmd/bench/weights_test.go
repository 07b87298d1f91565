package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task/weights"
	"github.com/optzoo/optzoo/host/task/weights/safetensors"
)

// savedLinear is a linear model as its file gives it. Its names are those of the docs, and none comes from the writer's types.
type savedLinear struct {
	Version int
	Columns []struct {
		Name       string
		Categories []string
	}
	Fill            []float64
	Inputs, Targets struct{ Mean, Scale []float64 }
	TargetColumns   []string `json:"target_columns"`
	Classes         []string

	weight, bias []float32
}

func (d desk) savedLinear(name string) (m savedLinear) {
	metadata, err := weights.Metadata(d.path(name))
	d.must(err)
	d.must(json.Unmarshal([]byte(metadata["preprocessing"]), &m))
	content, err := os.ReadFile(d.path(name))
	d.must(err)
	tensors, err := safetensors.Read(bytes.NewReader(content), int64(len(content)))
	d.must(err)
	m.weight, err = tensors["0.weight"].Float32s()
	d.must(err)
	m.bias, err = tensors["0.bias"].Float32s()
	d.must(err)
	if layers := fmt.Sprintf(`["linear:out=%d"]`, len(m.bias)); m.Version != 1 || len(tensors) != 2 || metadata["layers"] != layers {
		d.Fatalf("%d tensors, and the metadata %v", len(tensors), metadata)
	}
	return m
}

func (m savedLinear) predict(row map[string]string) []float64 {
	var inputs []float64
	for _, column := range m.Columns {
		values := make([]float64, max(1, len(column.Categories)))
		if cell := row[column.Name]; cell == "" {
			copy(values, m.Fill[len(inputs):])
		} else if column.Categories == nil {
			values[0], _ = strconv.ParseFloat(cell, 64)
		} else if i := slices.Index(column.Categories, cell); i >= 0 {
			values[i] = 1
		}
		inputs = append(inputs, values...)
	}
	outputs := make([]float64, len(m.bias))
	for o := range outputs {
		outputs[o] = float64(m.bias[o])
		for i, x := range inputs {
			if scale := m.Inputs.Scale[i]; scale != 0 {
				outputs[o] += float64(m.weight[o*len(inputs)+i]) * (x - m.Inputs.Mean[i]) / scale
			}
		}
	}
	return outputs
}

func TestTheSavedFileAloneReproducesTheLoss(t *testing.T) {
	t.Parallel()
	const header = "size,ward,price,floors,kind\n"
	train := header
	for i := range 40 {
		train += fmt.Sprintf("%d,%s,%d,2,%s\n", 900+i*i, []string{"west", "10", "east", "9"}[i%4], 5000+70*i, []string{"villa", "flat", "barn"}[i%3])
	}
	test := []string{"1000,east,5100,2,flat", ",west,6000,3,barn", "2500,,7000,2,villa", "1200,north,5500,2,flat", "950,9,5050,2,barn"}
	const task = "loss = %q\nsteps = 20\nmodel.layers = ['linear:out=auto']\n[data]\ntrain = 'train.csv'\ntest = 'test.csv'\nmissing = 'mean'\n%s"
	d := newDesk(t, map[string]string{
		"train.csv": train, "test.csv": header + strings.Join(test, "\n"),
		"price.toml": fmt.Sprintf(task, "mse", "target = ['price']\ncategorical = ['kind', 'ward']"),
		"kind.toml":  fmt.Sprintf(task, "cross_entropy", "target = ['kind']\ncategorical = ['ward']"),
		"other.toml": "extends = 'kind.toml'\ndata.classes = ['villa', 'flat', 'barn']",
	})
	for name, loss := range map[string]func(m savedLinear, outputs []float64, target string) float64{
		"price": func(m savedLinear, outputs []float64, target string) float64 {
			price, _ := strconv.ParseFloat(target, 64)
			residual := outputs[0] - (price-m.Targets.Mean[0])/m.Targets.Scale[0]
			return residual * residual
		},
		"kind": func(m savedLinear, outputs []float64, target string) float64 {
			return math.Log(math.Exp(outputs[0])+math.Exp(outputs[1])+math.Exp(outputs[2])) - outputs[slices.Index(m.Classes, target)]
		},
	} {
		want := d.train(0, name+".toml", "--opt=adam:lr=0.05", "--save="+name).Final[metric.TestLoss]
		m, got := d.savedLinear(name), 0.0
		for _, line := range test {
			row := map[string]string{}
			for i, column := range strings.Split(strings.TrimSpace(header), ",") {
				row[column] = strings.Split(line, ",")[i]
			}
			got += loss(m, m.predict(row), row[m.TargetColumns[0]]) / float64(len(test))
		}
		if !(math.Abs(got-want) < 1e-5*want) {
			t.Errorf("%s: the file gives a loss of %v, and train reported %v", name, got, want)
		}
	}
	for task, warns := range map[string]bool{"kind.toml": false, "other.toml": true} {
		if said := d.start("train", task, "--opt=sgd", "--init=kind").exits(0).stderr.String(); strings.Contains(said, "was trained with other") != warns {
			t.Errorf("%s said %q", task, said)
		}
	}
}

func TestWhatWouldStopASaveIsFoundBeforeTraining(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"mine.toml": "extends = 'waves.toml'"})
	d.must(os.Mkdir(d.path("folder"), 0o555))
	faults := map[string]string{
		"folder": "that is a folder", "waves.csv": "would overwrite waves.csv", "mine.toml": "would overwrite mine.toml",
		"folder/../waves.toml": "would overwrite waves.toml", strings.Repeat("w", 250): "--save: writing",
	}
	if os.Symlink("gone/w", d.path("dangling")) == nil && os.Symlink("waves.csv", d.path("link")) == nil {
		faults["dangling"], faults["link"] = "--save: writing dangling", "would overwrite waves.csv"
	}
	if os.Geteuid() > 0 {
		faults["folder/w"] = "permission denied"
	}
	before := d.glob("*")
	for path, want := range faults {
		d.start("train", "mine.toml", "--opt=sgd", "--steps=1000000000", "--time-limit=2s", "--save="+path).exits(2, want)
	}
	d.train(0, "mine.toml", "--opt=sgd:lr=1e30", "--save=diverged")
	if after := d.glob("*"); !slices.Equal(before, after) {
		t.Errorf("the checks left %v", after)
	}
}
