package safetensors_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task/weights/safetensors"
)

func file(header, values string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+values...)
}

func read(content []byte) (map[string]safetensors.Tensor, error) {
	return safetensors.Read(bytes.NewReader(content), int64(len(content)))
}

var everyType = file(`{"__metadata__": {"format": "pt"},
	"double": {"dtype": "F64", "shape": [1], "data_offsets": [0, 8]},
	"single": {"dtype": "F32", "shape": [], "data_offsets": [8, 12]},
	"brain": {"dtype": "BF16", "shape": [1], "data_offsets": [12, 14]},
	"half": {"dtype": "F16", "shape": [2, 2], "data_offsets": [14, 22]},
	"count": {"dtype": "U8", "shape": [1], "data_offsets": [22, 23]}} `,
	"\x00\x00\x00\x00\x00\x00\xf8\x3f"+"\x00\x00\x20\xc0"+"\x49\x40"+"\x00\x3e\x01\x80\xff\x7b\x00\xfc"+"\x07")

func TestEveryFloatType(t *testing.T) {
	tensors, err := read(everyType)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]float32{
		"double": {1.5},
		"single": {-2.5},
		"brain":  {3.140625},
		"half":   {1.5, -0x1p-24, 65504, float32(math.Inf(-1))},
	} {
		if got, err := tensors[name].Float32s(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	if _, err := tensors["count"].Float32s(); err == nil {
		t.Error("read integers as floats")
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for length := range everyType {
		if _, err := read(everyType[:length]); err == nil {
			t.Errorf("took the first %d bytes", length)
		}
	}
}

func TestRefusals(t *testing.T) {
	const one = `{"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}`
	for want, content := range map[string][]byte{
		"save_file":          []byte("PK\x03\x04 a pickle"),
		"not a safetensors":  []byte("name = 'houses'"),
		"limit of 100 MB":    []byte("\xff\xff\xff\xff\xff\xff\xff\xff{"),
		"overlap":            file(`{"a": `+one+`, "b": `+one+`}`, "1234"),
		"leave bytes unused": file(`{"a": `+one+`}`, "12345"),
		"negative":           file(`{"a": {"dtype": "F32", "shape": [-1, -1], "data_offsets": [0, 4]}}`, "1234"),
		"don't make":         file(`{"a": {"dtype": "F32", "shape": [4294967296, 4294967296], "data_offsets": [0, 0]}}`, ""),
	} {
		if _, err := read(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(everyType)
	f.Fuzz(func(t *testing.T, content []byte) {
		tensors, _ := read(content)
		for name, tensor := range tensors {
			if tensor.Check(safetensors.Float) != nil {
				continue
			}
			size := 1
			for _, side := range tensor.Shape {
				size *= side
			}
			if values, err := tensor.Float32s(); err != nil || len(values) != size {
				t.Fatalf("%q of shape %v: %d values, %v", name, tensor.Shape, len(values), err)
			}
		}
	})
}
