// Package idx reads arrays of bytes in the IDX format, which MNIST comes in.
package idx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// MaxValues is the size of the largest array that Read takes.
const MaxValues = 1 << 30

const unsignedBytes = 0x08

// Read gives an array's shape and its values in row-major order.
func Read(r io.Reader) (shape []int, values []byte, err error) {
	var magic struct {
		Zero             uint16
		Type, Dimensions uint8
	}
	if err := binary.Read(r, binary.BigEndian, &magic); err != nil {
		return nil, nil, fmt.Errorf("reading the IDX header: %w", err)
	}
	if magic.Zero != 0 || magic.Type != unsignedBytes || magic.Dimensions == 0 {
		return nil, nil, errors.New("not an IDX file of unsigned bytes")
	}
	sides := make([]uint32, magic.Dimensions)
	if err := binary.Read(r, binary.BigEndian, sides); err != nil {
		return nil, nil, fmt.Errorf("reading the IDX header: %w", err)
	}
	size := int64(1)
	for _, side := range sides {
		shape = append(shape, int(side))
		if size *= int64(side); size > MaxValues {
			return nil, nil, fmt.Errorf("an array of shape %v is past the limit of 1 GiB", sides)
		}
	}
	// The buffer grows with what is really there, whatever the header promises.
	values, err = io.ReadAll(io.LimitReader(r, size+1))
	switch {
	case err != nil:
		return nil, nil, err
	case int64(len(values)) < size:
		return nil, nil, fmt.Errorf("cut off after %d of %d values", len(values), size)
	case int64(len(values)) > size:
		return nil, nil, fmt.Errorf("goes on past its %d values", size)
	}
	return shape, values, nil
}
