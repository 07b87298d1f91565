// Package snapshot is the format of the host's part of a checkpoint: the length of a JSON header,
// as a little-endian uint32, then the header, then little-endian float32: the parameters, the
// running statistics, and each tensor of state in the header's order.
package snapshot

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	version        = 1
	maxHeaderBytes = 64 << 20
)

// Header is all but the arrays. A float64 is stored as its bits, since JSON has no NaN.
type Header struct {
	Version   int               `json:"version"`
	Step      int               `json:"step"`
	FirstLoss uint64            `json:"first_loss"`
	Curves    map[string]uint64 `json:"curves"`
	Warnings  []string          `json:"warnings"`
	State     []State           `json:"state"`
	Blob      []byte            `json:"blob"`
}

// State is one of an optimizer's named tensors or scalars.
type State struct {
	Name   string `json:"name"`
	Floats int    `json:"floats"` // 0 for a scalar
	Scalar uint64 `json:"scalar"`
}

// Write sets the header's version, and writes a whole snapshot.
func Write(w io.Writer, header Header, arrays [][]float32) error {
	header.Version = version
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...)); err != nil {
		return err
	}
	return inChunks(arrays, func(chunk []float32) error { return binary.Write(w, binary.LittleEndian, chunk) })
}

// ReadArrays fills the arrays from what follows the header.
func ReadArrays(r io.Reader, arrays [][]float32) error {
	return inChunks(arrays, func(chunk []float32) error { return binary.Read(r, binary.LittleEndian, chunk) })
}

// ReadHeader reads the start of a snapshot.
func ReadHeader(r io.Reader) (header Header, err error) {
	var length uint32
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return header, err
	}
	if length > maxHeaderBytes {
		return header, errors.New("the snapshot's header is damaged")
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return header, err
	}
	if err := json.Unmarshal(text, &header); err != nil {
		return header, err
	}
	if header.Version != version {
		return header, fmt.Errorf("the snapshot has version %d, and this host reads version %d", header.Version, version)
	}
	return header, nil
}

// inChunks keeps encoding/binary's copy of the data small.
func inChunks(arrays [][]float32, transfer func([]float32) error) error {
	for _, array := range arrays {
		for chunk := range slices.Chunk(array, 1<<16) {
			if err := transfer(chunk); err != nil {
				return err
			}
		}
	}
	return nil
}
