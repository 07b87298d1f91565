package safetensors

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
)

// Float32s is a tensor to write.
type Float32s struct {
	Name   string
	Shape  []int
	Values iter.Seq[float32] // row-major
	// Type, unless it is empty, says that the values are the words of that type. See [Tensor.Words].
	Type string
}

// types returns the tensor's own type, and the one that it is written in. The format's widest complex type is C64.
func (t Float32s) types() (own, written string) {
	if t.Type == "C128" {
		return t.Type, "C64"
	}
	return cmp.Or(t.Type, "F32"), cmp.Or(t.Type, "F32")
}

func (t Float32s) elementBytes() int {
	_, written := t.types()
	return types[written].bytes
}

// Write writes a file of tensors. The same arguments give the same bytes.
func Write(w io.Writer, tensors []Float32s, metadata map[string]string) error {
	fields := map[string]any{metadataKey: metadata}
	// With the widest first, each is aligned.
	tensors = slices.SortedStableFunc(slices.Values(tensors), func(a, b Float32s) int { return b.elementBytes() - a.elementBytes() })
	var end int64
	for _, tensor := range tensors {
		if _, taken := fields[tensor.Name]; taken {
			return fmt.Errorf("a tensor can't be called %q, as the file has that name already", tensor.Name)
		}
		_, written := tensor.types()
		size := int64(tensor.elementBytes())
		for _, side := range tensor.Shape {
			size *= int64(side)
		}
		fields[tensor.Name] = entry{Type: written, Shape: tensor.Shape, Offsets: [2]int64{end, end + size}}
		end += size
	}
	header, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	// Readers that map the file want its values aligned.
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	if len(header) > MaxHeaderBytes {
		return fmt.Errorf("its names and metadata take %d bytes, past the format's limit of 100 MB", len(header))
	}

	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.Write(little.AppendUint64(nil, uint64(len(header))))
	_, _ = out.Write(header)
	for _, tensor := range tensors {
		var content []byte
		for value := range tensor.Values {
			content = little.AppendUint32(content, math.Float32bits(value))
		}
		own, written := tensor.types()
		_, _ = out.Write(convert(content, own, written))
	}
	return out.Flush()
}
