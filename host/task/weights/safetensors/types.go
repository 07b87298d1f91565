package safetensors

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"
)

// A Kind of number has several types.
type Kind int

// The kinds. Flags count as integers.
const (
	Float Kind = iota
	Integer
	Complex
)

// number is a type of element. Only those made of whole 32-bit words can be encoded.
type number struct {
	kind   Kind
	bytes  int
	decode func([]byte) complex128
	encode func([]byte, complex128) []byte
}

var (
	little = binary.LittleEndian
	single = scalar(Float, little.Uint32, math.Float32frombits, little.AppendUint32, math.Float32bits)
	double = scalar(Float, little.Uint64, math.Float64frombits, little.AppendUint64, math.Float64bits)

	types = map[string]number{
		"F64":  double,
		"F32":  single,
		"F16":  scalar(Float, little.Uint16, func(bits uint16) float32 { return float16.Frombits(bits).Float32() }, nil, nil),
		"BF16": scalar(Float, little.Uint16, func(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }, nil, nil),
		"I64":  scalar(Integer, little.Uint64, cast[uint64, int64], little.AppendUint64, cast[int64, uint64]),
		"I32":  scalar(Integer, little.Uint32, cast[uint32, int32], little.AppendUint32, cast[int32, uint32]),
		"I16":  scalar(Integer, little.Uint16, cast[uint16, int16], nil, nil),
		"I8":   scalar(Integer, firstByte, cast[uint8, int8], nil, nil),
		"U8":   scalar(Integer, firstByte, cast[uint8, uint8], nil, nil),
		"BOOL": scalar(Integer, firstByte, cast[uint8, uint8], nil, nil),
		"C64":  pair(single),
		"C128": pair(double), // no file has it
	}
)

type element interface {
	uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64 | float32 | float64
}

func cast[From, To element](x From) To { return To(x) }

func firstByte(b []byte) uint8 { return b[0] }

func scalar[Bits, Value element](kind Kind, read func([]byte) Bits, value func(Bits) Value, write func([]byte, Bits) []byte, bits func(Value) Bits) number {
	return number{
		kind: kind, bytes: binary.Size(Bits(0)),
		decode: func(b []byte) complex128 { return complex(float64(value(read(b))), 0) },
		encode: func(b []byte, x complex128) []byte { return write(b, bits(Value(real(x)))) },
	}
}

func pair(part number) number {
	return number{
		kind: Complex, bytes: 2 * part.bytes,
		decode: func(b []byte) complex128 { return complex(real(part.decode(b)), real(part.decode(b[part.bytes:]))) },
		encode: func(b []byte, x complex128) []byte { return part.encode(part.encode(b, x), complex(imag(x), 0)) },
	}
}

// KindOf returns the kind of a type, such as I64.
func KindOf(name string) Kind { return types[name].kind }

// WordsOf returns the number of 32-bit words in an element of a type.
func WordsOf(name string) int { return types[name].bytes / 4 }

// Check refuses a tensor unless it is of one of the kinds.
func (t Tensor) Check(kinds ...Kind) error {
	choices := slices.DeleteFunc(slices.Sorted(maps.Keys(types)), func(name string) bool {
		return name == "C128" || !slices.Contains(kinds, KindOf(name))
	})
	if !slices.Contains(choices, t.Type) {
		return fmt.Errorf("has type %s (choices: %s)", t.Type, strings.Join(choices, ", "))
	}
	return nil
}

// Float32s reads the values of a tensor of floats, in row-major order.
func (t Tensor) Float32s() ([]float32, error) {
	if err := t.Check(Float); err != nil {
		return nil, err
	}
	return t.Words("F32")
}

// Words converts a checked tensor to a type of 32 bits or more, and returns each word of it as the bits of a float32.
func (t Tensor) Words(name string) ([]float32, error) {
	content := make([]byte, t.content.Size())
	if _, err := io.ReadFull(io.NewSectionReader(t.content, 0, t.content.Size()), content); err != nil {
		return nil, err
	}
	content = convert(content, t.Type, name)
	words := make([]float32, len(content)/4)
	_, err := binary.Decode(content, little, words)
	return words, err
}

func convert(content []byte, from, to string) []byte {
	if from == to {
		return content
	}
	source, target := types[from], types[to]
	converted := make([]byte, 0, len(content)/source.bytes*target.bytes)
	for value := range slices.Chunk(content, source.bytes) {
		converted = target.encode(converted, source.decode(value))
	}
	return converted
}
