//go:build unix

package sharedmem

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/optzoo/optzoo/sdk/proto"
)

type system struct{ file *os.File }

// New maps a region of zeros.
func New(size int64) (*Region, error) {
	file, err := anonymousFile(size)
	if err != nil {
		return nil, fmt.Errorf("making shared memory: %w", err)
	}
	bytes, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("mapping %d bytes of shared memory: %w", size, err), file.Close())
	}
	return &Region{bytes: bytes, system: system{file}}, nil
}

// Share lets a command that has not started map the region, and says how.
func (r *Region) Share(cmd *exec.Cmd) *proto.Memory {
	const standardStreams = 3
	fd := standardStreams + len(cmd.ExtraFiles)
	cmd.ExtraFiles = append(cmd.ExtraFiles, r.file)
	return &proto.Memory{Bytes: int64(len(r.bytes)), Fd: int64(fd)}
}

// Close unmaps the region. Its slices must not be used afterwards.
func (r *Region) Close() error { return errors.Join(unix.Munmap(r.bytes), r.file.Close()) }
