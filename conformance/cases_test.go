package conformance

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/weights"
	"github.com/optzoo/optzoo/host/task/weights/safetensors"
	"github.com/optzoo/optzoo/internal/spec"
)

const casesFolder = "../testdata/conformance"

// cases holds a spec for each task and case.
func cases() (specs map[string]map[string]string) {
	if err := toml.Unmarshal(must(os.ReadFile(filepath.Join(casesFolder, "cases.toml"))), &specs); err != nil {
		panic(err)
	}
	return specs
}

func TestWeightsMatchTheReference(t *testing.T) {
	runCases(t, cases(), referenceWeights)
}

// authorsCases holds the specs of each source, as cases does.
func authorsCases() (sources []map[string]map[string]string) {
	var file struct {
		Source []struct{ Cases map[string]map[string]string }
	}
	if err := toml.Unmarshal(must(os.ReadFile(filepath.Join(casesFolder, "authors.toml"))), &file); err != nil || len(file.Source) == 0 {
		panic(fmt.Sprintf("%d sources: %v", len(file.Source), err))
	}
	for _, source := range file.Source {
		sources = append(sources, source.Cases)
	}
	return sources
}

func TestWeightsMatchTheAuthors(t *testing.T) {
	for _, source := range authorsCases() {
		runCases(t, source, func(task, label string) string {
			return filepath.Join(casesFolder, "authors", task+"."+label+".safetensors")
		})
	}
}

// runCases trains each spec on its task, and compares the result with the file that expected names.
func runCases(t *testing.T, specs map[string]map[string]string, expected func(task, label string) string) {
	for name, specs := range specs {
		train := trainer(t, name)
		for _, label := range slices.Sorted(maps.Keys(specs)) {
			t.Run(name+"/"+label, func(t *testing.T) {
				t.Parallel()
				checkCase(t, name, train(t, specs[label]), expected(name, label))
			})
		}
	}
}

// trainer returns a function that trains an optimizer on a task of the cases, and gives the file of its last weights.
func trainer(t *testing.T, name string) func(t *testing.T, optimizer string) (path string) {
	found := must(task.Find(filepath.Join(casesFolder, name+".toml")))
	problem := must(found.Load(t.Context(), data.Source{Offline: true}))
	load := func(params, buffers []float32) error {
		return weights.Load(firstWeights(name), problem.Layout(), params, buffers)
	}
	return func(t *testing.T, optimizer string) string {
		session := start(t, optimizer, plugin.Config{Problem: problem, Steps: found.Steps, Init: load})
		advance(t, session, found.Steps)

		saved, m := filepath.Join(t.TempDir(), "last.safetensors"), session.Machine()
		if err := weights.Save(saved, problem.Layout(), m.Evaluated(), must(m.EvaluatedBuffers(t.Context())), nil); err != nil {
			t.Fatal(err)
		}
		return saved
	}
}

func TestEveryOptimizerHasACase(t *testing.T) {
	covered := map[string]bool{}
	for _, source := range append(authorsCases(), cases()) {
		for _, specs := range source {
			for _, text := range specs {
				covered[must(spec.Parse(text)).Name] = true
			}
		}
	}
	for _, optimizer := range bundled() {
		if !covered[optimizer.Name] {
			t.Errorf("neither cases.toml nor authors.toml has a case of %s", optimizer.Name)
		}
	}
}

func TestTheGeneratorGivesTheStoredCases(t *testing.T) {
	python := os.Getenv("OPTZOO_TEST_PYTHON")
	if python == "" {
		t.Skip("set OPTZOO_TEST_PYTHON to an interpreter that has torch and safetensors")
	}
	fresh := t.TempDir()
	if err := os.CopyFS(fresh, os.DirFS(casesFolder)); err != nil {
		t.Fatal(err)
	}
	for name := range cases() {
		if err := os.RemoveAll(filepath.Join(fresh, name)); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.CommandContext(t.Context(), python, filepath.Join(fresh, "reference", "make_cases.py")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, specs := range cases() {
		for label := range specs {
			checkCase(t, name, filepath.Join(fresh, name, label+".safetensors"), referenceWeights(name, label))
		}
	}
}

func firstWeights(task string) string { return filepath.Join(casesFolder, task+".init.safetensors") }

func referenceWeights(task, label string) string {
	return filepath.Join(casesFolder, task, label+".safetensors")
}

// checkCase holds each tensor of a file to 0.2% of the way that the reference moved it.
func checkCase(t *testing.T, task, path, expected string) {
	t.Helper()
	got, first := readTensors(path), readTensors(firstWeights(task))
	for name, want := range readTensors(expected) {
		off, moved := floats.Distance(got[name], want, 2), floats.Distance(want, first[name], 2)
		if !(off <= 2e-3*moved+1e-5) {
			t.Errorf("%s: %s is off by %.2g after moving %.2g", expected, name, off, moved)
		}
	}
}

func readTensors(path string) map[string][]float64 {
	file, tensors := bytes.NewReader(must(os.ReadFile(path))), map[string][]float64{}
	for name, tensor := range must(safetensors.Read(file, file.Size())) {
		tensors[name] = convert[float64](must(tensor.Float32s()))
	}
	return tensors
}
