// Package atomicfile writes files that are either whole or absent, even after a crash.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// PartialSuffix ends the name of a file that is still being written, or whose writer was killed.
const PartialSuffix = ".partial"

// Write replaces the file at path with what fill writes. If fill or the disk
// fails, the old file stays as it was.
func Write(path string, fill func(io.Writer) error) error {
	partial := filepath.Join(filepath.Dir(path), "."+rand.Text()+PartialSuffix)
	// Unlike os.CreateTemp, this follows the umask, so a team can share a result folder.
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return describe(path, err)
	}
	defer func() { _ = os.Remove(partial) }()

	buffered := bufio.NewWriter(file)
	if err := fill(buffered); err != nil {
		_ = file.Close()
		return describe(path, err)
	}
	for _, err := range []error{buffered.Flush(), file.Sync(), file.Close()} {
		if err != nil {
			return describe(path, err)
		}
	}
	return describe(path, os.Rename(partial, path))
}

// WriteBytes is Write for content that is already in memory.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// describe names the file that the user asked for, in place of the partial one.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if onDisk, ok := errors.AsType[*os.PathError](err); ok && filepath.Ext(onDisk.Path) == PartialSuffix {
		err = onDisk.Err
	}
	return fmt.Errorf("writing %s: %w", path, err)
}
