package safetensors

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
)

// Float32s is a tensor to write.
type Float32s struct {
	Name   string
	Shape  []int
	Values iter.Seq[float32] // row-major
}

// Write writes a file of tensors. The same arguments give the same bytes.
func Write(w io.Writer, tensors []Float32s, metadata map[string]string) error {
	fields := map[string]any{metadataKey: metadata}
	var end int64
	for _, tensor := range tensors {
		if _, taken := fields[tensor.Name]; taken {
			return fmt.Errorf("a tensor can't be called %q, as the file has that name already", tensor.Name)
		}
		size := int64(4)
		for _, side := range tensor.Shape {
			size *= int64(side)
		}
		fields[tensor.Name] = entry{Type: "F32", Shape: tensor.Shape, Offsets: [2]int64{end, end + size}}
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
	_, _ = out.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(header))))
	_, _ = out.Write(header)
	for _, tensor := range tensors {
		for value := range tensor.Values {
			_, _ = out.Write(binary.LittleEndian.AppendUint32(out.AvailableBuffer(), math.Float32bits(value)))
		}
	}
	return out.Flush()
}
