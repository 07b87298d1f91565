// Package weights moves a model's parameters and running statistics in and out of safetensors
// files, named and shaped as in the state_dict of a PyTorch module.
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
	"github.com/optzoo/optzoo/host/layout"
	"github.com/optzoo/optzoo/host/usage"
	"github.com/optzoo/optzoo/host/weights/safetensors"
)

// formatVersion is written to each file's metadata.
const formatVersion = "1"

// Model is anything that has a layout, such as an nn.Model or a task.Problem.
type Model interface{ Layout() *layout.Layout }

// view is a tensor of the model, with the flat vector that it lies in.
type view struct {
	layout.Tensor
	flat []float32
	// aliases are its other names, if it is tied.
	aliases []string
}

func views(m Model, params, buffers []float32) []view {
	l, aliases := m.Layout(), map[string][]string{}
	for _, alias := range slices.Sorted(maps.Keys(l.Aliases)) {
		aliases[l.Aliases[alias]] = append(aliases[l.Aliases[alias]], alias)
	}
	var all []view
	for _, tensor := range l.Parameters {
		all = append(all, view{tensor, params, aliases[tensor.Name]})
	}
	for _, tensor := range l.Buffers {
		all = append(all, view{tensor, buffers, aliases[tensor.Name]})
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

// Save writes the parameters and running statistics as float32, atomically, with the entries of metadata.
func Save(path string, m Model, params, buffers []float32, metadata map[string]string) error {
	return atomicfile.Write(path, content(m, params, buffers, metadata))
}

// CheckSave finds what would stop Save, by writing as many bytes beside path and deleting them.
func CheckSave(path string, m Model, metadata map[string]string) error {
	l := m.Layout()
	zeros := make([]float32, max(l.Size, l.BufferSize))
	return atomicfile.Rehearse(path, content(m, zeros, zeros, metadata))
}

func content(m Model, params, buffers []float32, metadata map[string]string) func(io.Writer) error {
	var tensors []safetensors.Float32s
	for _, v := range views(m, params, buffers) {
		values := func(yield func(float32) bool) {
			v.offsets()(func(offset int) bool { return yield(v.flat[offset]) })
		}
		for _, name := range append([]string{v.Name}, v.aliases...) {
			tensors = append(tensors, safetensors.Float32s{Name: name, Shape: v.Shape, Values: values})
		}
	}
	all := map[string]string{"format": "pt", "optzoo": formatVersion}
	maps.Copy(all, metadata)
	return func(w io.Writer) error { return safetensors.Write(w, tensors, all) }
}

// Metadata reads a file's metadata.
func Metadata(path string) (map[string]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return safetensors.ReadMetadata(file, info.Size())
}

// Load overwrites params and buffers with a file's tensors, which must be exactly the model's.
// Names, shapes and types are all checked before anything is written. Its errors are usage errors.
func Load(path string, m Model, params, buffers []float32) error {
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
	if !slices.ContainsFunc(wanted, func(v view) bool { return wrappers.MatchString(v.Name) }) {
		found = unwrapped(found)
	}
	wanted = reconcile(found, wanted)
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

// reconcile leaves one name of each tied tensor in found. It drops from both sides
// batch-norm's counter, which a fixed momentum doesn't use, and all else that is not stored as a float.
func reconcile(found map[string]safetensors.Tensor, wanted []view) []view {
	maps.DeleteFunc(found, func(name string, _ safetensors.Tensor) bool { return strings.HasSuffix(name, ".num_batches_tracked") })
	return slices.DeleteFunc(wanted, func(v view) bool {
		for _, alias := range v.aliases {
			if tensor, ok := found[alias]; ok {
				found[v.Name] = tensor
				delete(found, alias)
			}
		}
		tensor, ok := found[v.Name]
		if v.Whole && (!ok || tensor.CheckFloat() != nil) {
			delete(found, v.Name)
			return true
		}
		return false
	})
}

// unwrapped leaves out the prefixes that DataParallel and torch.compile put before every name.
func unwrapped(found map[string]safetensors.Tensor) map[string]safetensors.Tensor {
	tensors := map[string]safetensors.Tensor{}
	for name, tensor := range found {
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
