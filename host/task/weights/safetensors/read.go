// Package safetensors reads and writes the safetensors format: the length of a JSON header as
// eight little-endian bytes, that header, and then the bytes of each tensor, row-major.
package safetensors

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// MaxHeaderBytes is the size of the largest header that the format allows.
const MaxHeaderBytes = 100_000_000

const (
	lengthBytes = 8
	metadataKey = "__metadata__"
)

// entry describes a tensor in the header.
type entry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// Tensor is a tensor whose values are still in the file.
type Tensor struct {
	Type  string // such as F32
	Shape []int

	content *io.SectionReader
}

// Read reads the header of a file of the given size, and checks that the tensors tile the rest.
func Read(file io.ReaderAt, size int64) (map[string]Tensor, error) {
	header, err := readHeader(file, size)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(header, &fields); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	delete(fields, metadataKey)

	start := lengthBytes + int64(len(header))
	tensors := map[string]Tensor{}
	var spans [][2]int64
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var described entry
		err := json.Unmarshal(fields[name], &described)
		if err == nil {
			err = described.check(size - start)
		}
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		from, to := described.Offsets[0], described.Offsets[1]
		tensors[name] = Tensor{described.Type, described.Shape, io.NewSectionReader(file, start+from, to-from)}
		spans = append(spans, described.Offsets)
	}
	if !tile(spans, size-start) {
		return nil, errors.New("corrupt: its tensors overlap or leave bytes unused")
	}
	return tensors, nil
}

// ReadMetadata reads the texts that a file of the given size holds beside its tensors.
func ReadMetadata(file io.ReaderAt, size int64) (map[string]string, error) {
	header, err := readHeader(file, size)
	if err != nil {
		return nil, err
	}
	var fields struct {
		Metadata map[string]string `json:"__metadata__"`
	}
	err = json.Unmarshal(header, &fields)
	return fields.Metadata, err
}

func readHeader(file io.ReaderAt, size int64) ([]byte, error) {
	var opening [lengthBytes + 1]byte
	if size < int64(len(opening)) {
		return nil, fmt.Errorf("not a safetensors file: it has only %d bytes", size)
	}
	if _, err := file.ReadAt(opening[:], 0); err != nil {
		return nil, err
	}
	length := little.Uint64(opening[:])
	switch {
	case bytes.HasPrefix(opening[:], []byte("PK\x03\x04")):
		return nil, errors.New("a zip archive, as torch.save writes; save the state_dict with safetensors.torch.save_file")
	case opening[lengthBytes] != '{':
		return nil, errors.New("not a safetensors file")
	case length > MaxHeaderBytes:
		return nil, fmt.Errorf("its header of %d bytes is past the limit of 100 MB", length)
	case int64(length) > size-lengthBytes:
		return nil, errors.New("cut off inside its header")
	}
	return io.ReadAll(io.NewSectionReader(file, lengthBytes, int64(length)))
}

func (e entry) check(available int64) error {
	from, to := e.Offsets[0], e.Offsets[1]
	switch {
	case from < 0 || to < from || slices.ContainsFunc(e.Shape, func(side int) bool { return side < 0 }):
		return errors.New("corrupt: a size is negative")
	case to > available:
		return fmt.Errorf("the file is cut off %d bytes before the tensor ends", to-available)
	}
	kind, known := types[e.Type]
	if !known {
		return nil
	}
	// A float64 can't overflow into a match, and is exact for any real file's size.
	needed := float64(kind.bytes)
	for _, side := range e.Shape {
		needed *= float64(side)
	}
	if needed != float64(to-from) {
		return fmt.Errorf("corrupt: %d bytes don't make a %s tensor of shape %v", to-from, e.Type, e.Shape)
	}
	return nil
}

func tile(spans [][2]int64, size int64) bool {
	slices.SortFunc(spans, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	var end int64
	for _, span := range spans {
		if span[0] != end {
			return false
		}
		end = span[1]
	}
	return end == size
}
