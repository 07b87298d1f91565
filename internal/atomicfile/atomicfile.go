// Package atomicfile writes files that are either whole or absent, even after a crash.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// IsPartial reports whether name is that of a file that is still being written, or whose writer was killed.
func IsPartial(name string) bool { return partialName.MatchString(name) }

// Write replaces the file at path with what fill writes. If fill or the disk fails, the old file
// stays as it was. It follows symbolic links, and keeps the old file's permissions.
//
// What can't be replaced, such as a pipe, a device or the process's own output, is written to as it is.
func Write(path string, fill func(io.Writer) error) error {
	err := write(path, func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		if err := fill(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	return describe(path, err)
}

// WriteBytes is Write for content that is already in memory.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// DryRun finds what would stop Write, such as a lack of permission or of space, and leaves path as it is.
func DryRun(path string, fill func(io.Writer) error) error {
	if old, err := os.Stat(path); err == nil && isStream(path, old) {
		if ownOutput(old) == nil && old.Mode()&fs.ModeNamedPipe == 0 { // a pipe's reader would take the closing for the end
			err = appendTo(path, func(io.Writer) error { return nil })
		}
		return describe(path, cmp.Or(err, fill(io.Discard)))
	}
	abandon := errors.New("only a dry run")
	if err := Write(path, func(w io.Writer) error { return cmp.Or(fill(w), abandon) }); !errors.Is(err, abandon) {
		return err
	}
	return nil
}

// isStream reports whether an existing file is written to as it is.
func isStream(path string, file fs.FileInfo) bool {
	return ownOutput(file) != nil || !file.Mode().IsRegular() || strings.HasPrefix(path, "/dev/fd/")
}

func write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err == nil {
		if output := ownOutput(old); output != nil {
			return fill(output)
		}
		if isStream(path, old) {
			return appendTo(path, fill)
		}
	}
	target, err := followLinks(path)
	if err != nil {
		return err
	}
	return replace(target, fill)
}

// ownOutput gives standard output or error if file is that. Under a shell's >>, /dev/stdout is a link to an ordinary file.
func ownOutput(file fs.FileInfo) *os.File {
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := output.Stat(); err == nil && os.SameFile(file, info) {
			return output
		}
	}
	return nil
}

func appendTo(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(fill(file), file.Close())
}

// followLinks is filepath.EvalSymlinks for a file that need not exist yet. The links must not form a loop.
func followLinks(path string) (string, error) {
	// Split and + leave ".." alone, where Dir and Join would misread it after a linked folder.
	folder, name := filepath.Split(path)
	target, err := os.Readlink(path)
	switch {
	case err != nil:
		folder, err = filepath.EvalSymlinks(cmp.Or(folder, "."))
		return filepath.Join(folder, name), err
	case filepath.IsAbs(target):
		return followLinks(target)
	default:
		return followLinks(folder + target)
	}
}

// describe names the file that the user asked for, in place of the partial one.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok && (onDisk.Path == path || IsPartial(filepath.Base(onDisk.Path))) {
		err = onDisk.Err
	}
	return fmt.Errorf("writing %s: %w", path, err)
}
