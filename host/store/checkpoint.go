package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/optzoo/optzoo/internal/atomicfile"
)

// A checkpoint is this line, the trial's state, and the CRC-32 of both.
const checkpointHeader = "optzoo checkpoint 1\n"

// WriteCheckpoint replaces a trial's checkpoint with what fill writes.
func (f Folder) WriteCheckpoint(id string, fill func(io.Writer) error) error {
	path := f.CheckpointPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		sum := crc32.NewIEEE()
		summed := io.MultiWriter(file, sum)
		if _, err := io.WriteString(summed, checkpointHeader); err != nil {
			return err
		}
		if err := fill(summed); err != nil {
			return err
		}
		return binary.Write(file, binary.LittleEndian, sum.Sum32())
	})
}

// ReadCheckpoint verifies a trial's checkpoint, and only then hands its state to restore.
// The error is fs.ErrNotExist if there is none, and otherwise a *Damage.
func (f Folder) ReadCheckpoint(id string, restore func(*bufio.Reader) error) error {
	path := f.CheckpointPath(id)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil {
		return &Damage{Path: path, Cause: err}
	}
	defer func() { _ = file.Close() }()

	state, err := verifiedState(file)
	if err == nil {
		err = restore(bufio.NewReader(state))
	}
	if err != nil {
		return &Damage{Path: path, Cause: err}
	}
	return nil
}

func verifiedState(file *os.File) (io.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	header := make([]byte, len(checkpointHeader))
	if _, err := file.ReadAt(header, 0); err != nil || !bytes.Equal(header, []byte(checkpointHeader)) {
		return nil, errors.New("it is not a checkpoint of version 1")
	}
	start, end := int64(len(header)), info.Size()-crc32.Size
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, file, end); err != nil {
		return nil, err
	}
	var stored uint32
	if err := binary.Read(file, binary.LittleEndian, &stored); err != nil {
		return nil, err
	}
	if stored != sum.Sum32() {
		return nil, errors.New("its checksum does not match")
	}
	return io.NewSectionReader(file, start, end-start), nil
}

// RemoveCheckpoint deletes a trial's checkpoint. One that stays costs only space.
func (f Folder) RemoveCheckpoint(id string) { _ = os.Remove(f.CheckpointPath(id)) }
