// Package weights moves a model's parameters and running statistics in and out of safetensors
// files, named and shaped as in the state_dict of a PyTorch nn.Sequential.
package weights

import (
	"io"
	"iter"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/atomicfile"
	"github.com/optzoo/optzoo/host/nn"
	"github.com/optzoo/optzoo/host/usage"
	"github.com/optzoo/optzoo/host/weights/safetensors"
)

// formatVersion is written to each file's metadata.
const formatVersion = "1"

// view is a tensor of the model, with the flat vector that it lies in.
type view struct {
	nn.Tensor
	flat []float32
}

func views(m *nn.Model, params, buffers []float32) []view {
	var all []view
	for _, tensor := range m.Parameters() {
		all = append(all, view{tensor, params})
	}
	for _, tensor := range m.Buffers() {
		all = append(all, view{tensor, buffers})
	}
	return all
}

// offsets yields the place in the flat vector of each element, in row-major order.
func (v view) offsets() iter.Seq[int] {
	return func(yield func(int) bool) {
		index, offset := make([]int, len(v.Shape)), v.Offset
		for yield(offset) {
			axis := len(index) - 1
			for ; axis >= 0 && index[axis] == v.Shape[axis]-1; axis-- {
				offset -= index[axis] * v.Strides[axis]
				index[axis] = 0
			}
			if axis < 0 {
				return
			}
			index[axis]++
			offset += v.Strides[axis]
		}
	}
}

// Save writes the parameters and running statistics as float32, atomically.
func Save(path string, m *nn.Model, params, buffers []float32) error {
	var tensors []safetensors.Float32s
	for _, v := range views(m, params, buffers) {
		values := func(yield func(float32) bool) {
			v.offsets()(func(offset int) bool { return yield(v.flat[offset]) })
		}
		tensors = append(tensors, safetensors.Float32s{Name: v.Name, Shape: v.Shape, Values: values})
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		return safetensors.Write(w, tensors, map[string]string{"format": "pt", "optzoo": formatVersion})
	})
}

// Load overwrites params and buffers with a file's tensors, which must be exactly the model's.
// Names, shapes and types are all checked before anything is written. Its errors are usage errors.
func Load(path string, m *nn.Model, params, buffers []float32) error {
	file, err := os.Open(path)
	if err != nil {
		return usage.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }()
	if err := load(file, views(m, params, buffers)); err != nil {
		return usage.Errorf("%s: %w", path, err)
	}
	return nil
}

func load(file *os.File, wanted []view) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	found, err := safetensors.Read(file, info.Size())
	if err != nil {
		return err
	}
	found = modelTensors(found)
	if err := match(found, wanted); err != nil {
		return err
	}
	for _, v := range wanted {
		values, err := found[v.Name].Float32s()
		if err != nil {
			return err
		}
		for offset := range v.offsets() {
			v.flat[offset], values = values[0], values[1:]
		}
	}
	return nil
}

// modelTensors leaves out batch-norm's counter, which a fixed momentum doesn't use, and the
// prefixes that DataParallel and torch.compile put before every name.
func modelTensors(found map[string]safetensors.Tensor) map[string]safetensors.Tensor {
	tensors := map[string]safetensors.Tensor{}
	for name, tensor := range found {
		if strings.HasSuffix(name, ".num_batches_tracked") {
			continue
		}
		short := wrappers.ReplaceAllString(name, "")
		if _, clash := tensors[short]; clash {
			return found
		}
		tensors[short] = tensor
	}
	return tensors
}

var wrappers = regexp.MustCompile(`^(module\.|_orig_mod\.)+`)

func match(found map[string]safetensors.Tensor, wanted []view) error {
	var names []string
	for _, v := range wanted {
		names = append(names, v.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if !slices.Contains(names, name) {
			return usage.Unknown("tensor", name, names)
		}
	}
	for _, v := range wanted {
		tensor, ok := found[v.Name]
		switch {
		case !ok:
			return usage.Errorf("tensor %q of shape %v is missing; the model needs %s", v.Name, v.Shape, strings.Join(names, ", "))
		case !slices.Equal(tensor.Shape, v.Shape):
			return usage.Errorf("tensor %q has shape %v, but the model needs %v", v.Name, tensor.Shape, v.Shape)
		}
		if err := tensor.CheckFloat(); err != nil {
			return usage.Errorf("tensor %q %w", v.Name, err)
		}
	}
	return nil
}
