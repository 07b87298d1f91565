package weights_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/host/task/weights"
	"github.com/optzoo/optzoo/host/task/weights/safetensors"
	"github.com/optzoo/optzoo/internal/usage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tiny() (m *model.Network, params, buffers []float32) {
	m = must(model.New([]int{2, 2, 2}, []string{"conv:out=1,size=2", "batchnorm", "flatten"}, model.Float32))
	return m, make([]float32, m.Size), make([]float32, m.BufferSize)
}

func tensor(name string, shape []int, values ...float32) safetensors.Float32s {
	return safetensors.Float32s{Name: name, Shape: shape, Values: slices.Values(values)}
}

func stateDict(prefix string) []safetensors.Float32s {
	return []safetensors.Float32s{
		tensor(prefix+"0.weight", []int{1, 2, 2, 2}, 1, 2, 3, 4, 5, 6, 7, 8),
		tensor(prefix+"0.bias", []int{1}, 9),
		tensor(prefix+"1.weight", []int{1}, 10),
		tensor(prefix+"1.bias", []int{1}, 11),
		tensor(prefix+"1.running_mean", []int{1}, 12),
		tensor(prefix+"1.running_var", []int{1}, 13),
	}
}

func write(t *testing.T, tensors []safetensors.Float32s) string {
	var content bytes.Buffer
	must(0, safetensors.Write(&content, tensors, map[string]string{"format": "pt", "optzoo": "1"}))
	path := filepath.Join(t.TempDir(), "w.safetensors")
	must(0, os.WriteFile(path, content.Bytes(), 0o666))
	return path
}

func TestPyTorchOrderInAndOut(t *testing.T) {
	for _, prefix := range []string{"", "module.", "_orig_mod.module."} {
		m, params, buffers := tiny()
		counter := tensor(prefix+"1.num_batches_tracked", []int{}, 5)
		must(0, weights.Load(write(t, append(stateDict(prefix), counter)), &m.Layout, params, buffers))
		if !slices.Equal(params, []float32{1, 5, 2, 6, 3, 7, 4, 8, 9, 10, 11}) || !slices.Equal(buffers, []float32{12, 13}) {
			t.Fatalf("got %v and %v", params, buffers)
		}
		saved := filepath.Join(t.TempDir(), "saved.safetensors")
		must(0, weights.Save(saved, &m.Layout, params, buffers, nil))
		if !bytes.Equal(must(os.ReadFile(saved)), must(os.ReadFile(write(t, stateDict(""))))) {
			t.Error("saved other bytes than were loaded")
		}
	}
}

func TestAWrongFileChangesNothing(t *testing.T) {
	for want, path := range map[string]string{
		`"1.running_var" has shape [2], but the model needs [1]`: write(t, append(stateDict("")[:5], tensor("1.running_var", []int{2}, 1, 1))),
		`"1.running_var" of shape [1] is missing`:                write(t, stateDict("")[:5]),
		`unknown tensor "2.weight"`:                              write(t, append(stateDict(""), tensor("2.weight", []int{1}, 1))),
		`unknown tensor "module.0.bias"`:                         write(t, append(stateDict(""), tensor("module.0.bias", []int{1}, 1))),
		"absent.safetensors":                                     filepath.Join(t.TempDir(), "absent.safetensors"),
	} {
		m, params, buffers := tiny()
		err := weights.Load(path, &m.Layout, params, buffers)
		if !usage.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || slices.Max(params) != 0 {
			t.Errorf("got %v and %v, want %s", err, params, want)
		}
	}
}
