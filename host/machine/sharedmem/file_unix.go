//go:build unix && !linux

package sharedmem

import (
	"errors"
	"os"
)

func anonymousFile(size int64) (*os.File, error) {
	file, err := os.CreateTemp("", "optzoo")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Remove(file.Name()), file.Truncate(size)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
