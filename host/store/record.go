package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/optzoo/optzoo/internal/atomicfile"
)

// Version is that of the format of manifests and results.
const Version = 1

// Damage names a file that is there but can't be used.
type Damage struct {
	Path  string
	Cause error
}

func (d *Damage) Error() string { return fmt.Sprintf("%s is damaged: %v", d.Path, d.Cause) }

// laterVersion is the cause of the Damage of a file that a later release wrote.
type laterVersion int

func (v laterVersion) Error() string {
	return fmt.Sprintf("it has format version %d, and this bench reads version %d", int(v), Version)
}

// A record is one JSON object on two lines. The checksum covers the second, so
// that a reader can verify it without decoding anything twice:
//
//	{"version":1,"crc32":305419896,
//	"record":{…}}
type envelope[T any] struct {
	Version int    `json:"version"`
	CRC32   uint32 `json:"crc32"`
	Record  *T     `json:"record"`
}

func writeRecord(path string, record any) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	body := fmt.Appendf(nil, `"record":%s}`, encoded)
	content := fmt.Appendf(nil, "{\"version\":%d,\"crc32\":%d,\n%s\n", Version, crc32.ChecksumIEEE(body), body)
	return atomicfile.WriteBytes(path, content)
}

func readRecord[T any](path string) (*T, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err != nil {
		return nil, &Damage{Path: path, Cause: err}
	}
	var file envelope[T]
	err = json.Unmarshal(content, &file)
	_, body, _ := bytes.Cut(content, []byte("\n"))
	switch {
	case file.Version > Version:
		err = laterVersion(file.Version)
	case err != nil:
	case file.Version != Version || file.Record == nil:
		err = errors.New("it is not a record of optzoo's")
	case crc32.ChecksumIEEE(bytes.TrimSpace(body)) != file.CRC32:
		err = errors.New("its checksum does not match")
	}
	if err != nil {
		return nil, &Damage{Path: path, Cause: err}
	}
	return file.Record, nil
}
