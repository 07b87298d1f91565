// Package snapshot is the format of the host's part of a checkpoint: a JSON header as one piece, then
// little-endian float32: the parameters, the running statistics, and each tensor of state in the header's order.
package snapshot

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/optzoo/optzoo/sdk/proto"
)

const version = 1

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
	if err := WritePiece(w, text); err != nil {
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
	text, err := ReadPiece(r)
	if err != nil {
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

// WritePiece writes some bytes after their length, which is a little-endian uint32.
func WritePiece(w io.Writer, piece []byte) error {
	_, err := w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(piece))), piece...))
	return err
}

// ReadPiece reads what WritePiece wrote. No piece is longer than a plugin's message.
func ReadPiece(r io.Reader) ([]byte, error) {
	var length uint32
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	if length > proto.MaxListBytes {
		return nil, fmt.Errorf("the snapshot is damaged: it gives %d bytes as the length of a piece", length)
	}
	piece := make([]byte, length)
	_, err := io.ReadFull(r, piece)
	return piece, err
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
