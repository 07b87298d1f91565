// Package weights moves a model's parameters and running statistics in and out of safetensors
// files, named and shaped as in the state_dict of a PyTorch module.
package weights

import (
	"cmp"
	"io"
	"iter"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/host/task/weights/safetensors"
	"github.com/optzoo/optzoo/internal/atomicfile"
	"github.com/optzoo/optzoo/internal/usage"
)

// formatVersion is written to each file's metadata.
const formatVersion = "1"

// view is a tensor of the model, with the flat vector that it lies in.
type view struct {
	model.Tensor
	flat []float32
	// aliases are its other names, if it is tied.
	aliases []string
}

func views(layout *model.Layout, params, buffers []float32) []view {
	aliases := map[string][]string{}
	for _, alias := range slices.Sorted(maps.Keys(layout.Aliases)) {
		first := layout.Aliases[alias]
		aliases[first] = append(aliases[first], alias)
	}
	var all []view
	for _, tensor := range layout.Parameters {
		all = append(all, view{tensor, params, aliases[tensor.Name]})
	}
	for _, tensor := range layout.Buffers {
		all = append(all, view{tensor, buffers, aliases[tensor.Name]})
	}
	return all
}

func (v view) names() []string { return append([]string{v.Name}, v.aliases...) }

// kinds are those that it can be loaded from.
func (v view) kinds() []safetensors.Kind {
	if v.Whole {
		return []safetensors.Kind{safetensors.Integer, safetensors.Float}
	}
	return []safetensors.Kind{safetensors.KindOf(cmp.Or(v.Wide, "F32"))}
}

// offsets yields the place in the flat vector of each element, in row-major order, or of each word of a wide tensor.
func (v view) offsets() iter.Seq[int] {
	if v.Wide != "" {
		v.Shape, v.Strides = []int{safetensors.WordsOf(v.Wide) * model.Product(v.Shape...)}, []int{1}
	}
	return func(yield func(int) bool) { walk(v.Offset, v.Shape, v.Strides, yield) }
}

// walk yields the offsets of a strided tensor, and reports whether yield took them all.
func walk(offset int, shape, strides []int, yield func(int) bool) bool {
	if len(shape) == 0 {
		return yield(offset)
	}
	for i := range shape[0] {
		if !walk(offset+i*strides[0], shape[1:], strides[1:], yield) {
			return false
		}
	}
	return true
}

// Save writes the parameters and running statistics, atomically, with the entries of metadata.
// They are float32, but for a module's buffers of a wider type.
func Save(path string, layout *model.Layout, params, buffers []float32, metadata map[string]string) error {
	return atomicfile.Write(path, content(layout, params, buffers, metadata))
}

// CheckSave finds what would stop Save, by writing as many bytes beside path and deleting them.
func CheckSave(path string, layout *model.Layout, metadata map[string]string) error {
	if len(layout.Unsavable) > 0 {
		return usage.Errorf("%s in the module's state_dict is no dense tensor, and safetensors can't hold it; "+
			"keep it out of the state_dict, as with persistent=False", layout.Unsavable[0])
	}
	zeros := make([]float32, max(layout.Size, layout.BufferSize))
	return atomicfile.DryRun(path, content(layout, zeros, zeros, metadata))
}

func content(layout *model.Layout, params, buffers []float32, metadata map[string]string) func(io.Writer) error {
	var tensors []safetensors.Float32s
	for _, v := range views(layout, params, buffers) {
		values := func(yield func(float32) bool) {
			v.offsets()(func(offset int) bool { return yield(v.flat[offset]) })
		}
		for _, name := range v.names() {
			tensors = append(tensors, safetensors.Float32s{Name: name, Shape: v.Shape, Values: values, Type: v.Wide})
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
func Load(path string, layout *model.Layout, params, buffers []float32) error {
	file, err := os.Open(path)
	if err != nil {
		return usage.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }()
	if err := load(file, views(layout, params, buffers)); err != nil {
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
	found = renamed(found, wanted)
	wanted = reconcile(found, wanted)
	if err := match(found, wanted); err != nil {
		return err
	}
	for _, v := range wanted {
		values, err := found[v.Name].Words(cmp.Or(v.Wide, "F32"))
		if err != nil {
			return err
		}
		for offset := range v.offsets() {
			v.flat[offset], values = values[0], values[1:]
		}
	}
	return nil
}

// reconcile leaves one name of each tied tensor in found. Batch-norm's counter is dropped if the model has none.
// A file may lack what is empty, and integers or flags.
func reconcile(found map[string]safetensors.Tensor, wanted []view) []view {
	wanted = slices.DeleteFunc(wanted, func(v view) bool {
		for _, alias := range v.aliases {
			if tensor, ok := found[alias]; ok {
				found[v.Name] = tensor
				delete(found, alias)
			}
		}
		_, ok := found[v.Name]
		return !ok && (v.Whole || slices.Contains(v.Shape, 0))
	})
	maps.DeleteFunc(found, func(name string, _ safetensors.Tensor) bool {
		return strings.HasSuffix(name, ".num_batches_tracked") && !slices.ContainsFunc(wanted, func(v view) bool { return v.Name == name })
	})
	return wanted
}

// wrappers matches what DataParallel puts before every name, and torch.compile before those of any part.
var wrappers = regexp.MustCompile(`^(module\.|_orig_mod\.)+|\b_orig_mod\.`)

// renamed gives the file's tensors the model's names, where they differ only in wrappers.
func renamed(found map[string]safetensors.Tensor, wanted []view) map[string]safetensors.Tensor {
	own := map[string]string{}
	for _, v := range wanted {
		for _, name := range v.names() {
			own[wrappers.ReplaceAllString(name, "")] = name
		}
	}
	tensors := map[string]safetensors.Tensor{}
	for name, tensor := range found {
		name = cmp.Or(own[wrappers.ReplaceAllString(name, "")], name)
		if _, clash := tensors[name]; clash {
			return found
		}
		tensors[name] = tensor
	}
	return tensors
}

func match(found map[string]safetensors.Tensor, wanted []view) error {
	var names []string
	for _, v := range wanted {
		names = append(names, v.Name)
	}
	if err := usage.Among("tensor", names, slices.Sorted(maps.Keys(found))...); err != nil {
		return err
	}
	for _, v := range wanted {
		tensor, ok := found[v.Name]
		switch {
		case !ok:
			return usage.Errorf("tensor %q of shape %v is missing; the model needs %s", v.Name, v.Shape, strings.Join(names, ", "))
		case !slices.Equal(tensor.Shape, v.Shape):
			return usage.Errorf("tensor %q has shape %v, but the model needs %v", v.Name, tensor.Shape, v.Shape)
		}
		if err := tensor.Check(v.kinds()...); err != nil {
			return usage.Errorf("tensor %q %w", v.Name, err)
		}
	}
	return nil
}
