package download

import (
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const partSuffix = ".part"

// partial is as much of a file as has arrived.
//
// A copy on disk lets a later process go on from there. The copy's name holds the validator, so all who
// share it write the same bytes to the same offsets, and need no lock. A download does without a copy that it can't keep.
type partial struct {
	folder, name string
	// validator is the server's name for the version of the file: its ETag or Last-Modified, if it gave one.
	validator string
	bytes     []byte
	onDisk    *os.File
}

// openPartial takes up what an earlier download of the file left, if any did.
func openPartial(folder, name string) *partial {
	p := &partial{folder: folder, name: name}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		encoded := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "."+name+"."), partSuffix)
		validator, _ := base64.RawURLEncoding.DecodeString(encoded)
		if p.validator = string(validator); entry.Name() != filepath.Base(p.path()) {
			continue
		}
		var err error
		if p.onDisk, err = os.OpenFile(p.path(), os.O_RDWR, 0); err == nil {
			p.bytes, _ = io.ReadAll(io.LimitReader(p.onDisk, maxBytes))
			return p
		}
	}
	return &partial{folder: folder, name: name}
}

func (p *partial) path() string {
	return filepath.Join(p.folder, "."+p.name+"."+base64.RawURLEncoding.EncodeToString([]byte(p.validator))+partSuffix)
}

// restart drops what has arrived, to receive the version that has this validator.
func (p *partial) restart(validator string) {
	p.discard()
	p.validator, p.bytes = validator, nil
	if validator != "" {
		p.onDisk, _ = os.OpenFile(p.path(), os.O_WRONLY|os.O_CREATE, 0o666)
	}
}

func (p *partial) Write(chunk []byte) (int, error) {
	if len(p.bytes)+len(chunk) > maxBytes {
		p.discard()
		return 0, errTooLarge
	}
	if p.onDisk != nil {
		if _, err := p.onDisk.WriteAt(chunk, int64(len(p.bytes))); err != nil {
			p.close() // a later write would leave a hole
		}
	}
	p.bytes = append(p.bytes, chunk...)
	return len(chunk), nil
}

// close leaves the copy on disk for another time.
func (p *partial) close() {
	if p.onDisk != nil {
		_ = p.onDisk.Close()
		p.onDisk = nil
	}
}

// discard removes the copy on disk.
func (p *partial) discard() {
	p.close()
	if p.validator != "" {
		_ = os.Remove(p.path())
	}
}
