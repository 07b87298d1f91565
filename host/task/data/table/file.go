package table

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/optzoo/optzoo/host/task/data/gunzip"
	"github.com/optzoo/optzoo/internal/headroom"
	"github.com/optzoo/optzoo/internal/usage"
)

// Format is a kind of file, by its name in a message.
type Format string

// The formats.
const (
	CSV Format = "CSV"
	NPY Format = "NumPy .npy"
	NPZ Format = "NumPy .npz"
)

// FormatOf goes by a name's ending: .npy, .npz, and CSV for any other. A further .gz means that the file is compressed.
func FormatOf(path string) Format {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) {
	case ".npy":
		return NPY
	case ".npz":
		return NPZ
	}
	return CSV
}

// ReadFile reads the file at path. Every error is a usage error.
func ReadFile(path string, columns Columns, dialect Dialect) (*Table, error) {
	content, err := Load(path)
	if err != nil {
		return nil, err
	}
	switch { // like numpy.load, it tells an archive from an array by the content
	case FormatOf(path) == CSV:
		return Read(path, content, columns, dialect)
	case bytes.HasPrefix(content, []byte("PK")):
		return readArchive(path, content, columns)
	default:
		return readMatrix(path, content, columns)
	}
}

// Load returns the bytes of a data file, unpacked if its name ends in .gz.
func Load(path string) ([]byte, error) {
	content, err := load(path)
	if err == nil && strings.EqualFold(filepath.Ext(path), ".gz") {
		return unpack(path, content)
	}
	return content, err
}

// checkSize refuses content that passes the limit, or won't fit into memory beside its decoded copy.
func checkSize(what string, size int64) error {
	if size > MaxBytes {
		return usage.Errorf("%s is larger than the limit of 1 GiB for a data file", what)
	}
	return headroom.Require(what, 2*size)
}

func load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }()
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	if err := checkSize(path, size); err != nil {
		return nil, err
	}
	content := bufferFor(size)
	if size, err = content.ReadFrom(io.LimitReader(file, MaxBytes+1)); err != nil {
		return nil, usage.Errorf("%w", err)
	}
	if size > MaxBytes { // a pipe tells no size
		return nil, checkSize(path, size)
	}
	return content.Bytes(), nil
}

// bufferFor makes a buffer that reads so many bytes without growing.
func bufferFor(size int64) *bytes.Buffer { return bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead)) }

// unpack measures the content before it keeps any, as the size that a gzip file states covers only its last part.
func unpack(path string, packed []byte) ([]byte, error) {
	size, err := copyUnpacked(io.Discard, packed)
	if err != nil {
		return nil, usage.Errorf("%s is cut off, damaged or not a gzip file: %w", path, err)
	}
	if err := checkSize(path+", unpacked,", size); err != nil {
		return nil, err
	}
	content := bufferFor(size)
	_, err = copyUnpacked(content, packed)
	return content.Bytes(), err
}

func copyUnpacked(dst io.Writer, packed []byte) (int64, error) {
	reader, err := gunzip.NewReader(packed)
	if err != nil {
		return 0, err
	}
	return io.Copy(dst, io.LimitReader(reader, MaxBytes+1))
}
