//go:build unix

package sharedmem

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/optzoo/optzoo/sdk/proto"
)

const hugePageBytes = 2 << 20

type system struct {
	file      *os.File
	reserved  []byte // the addresses around the region
	hugeBytes int    // how much of it has been offered huge pages
}

func newRegion(size int64) (*Region, error) {
	file, err := anonymousFile(size)
	if err != nil {
		return nil, fmt.Errorf("making shared memory: %w", err)
	}
	r := &Region{system: system{file: file}}
	if err := r.mapAligned(int(size)); err != nil {
		return nil, errors.Join(fmt.Errorf("mapping %d bytes of shared memory: %w", size, err), file.Close())
	}
	return r, nil
}

// mapAligned starts the region where a huge page can.
func (r *Region) mapAligned(size int) (err error) {
	if r.reserved, err = unix.Mmap(-1, 0, size+hugePageBytes, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
		return err
	}
	gap := -uintptr(unsafe.Pointer(&r.reserved[0])) % hugePageBytes
	r.bytes = r.reserved[gap:][:size]
	_, err = unix.MmapPtr(int(r.file.Fd()), 0, unsafe.Pointer(&r.bytes[0]), uintptr(size),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
	if err != nil {
		return errors.Join(err, unix.Munmap(r.reserved))
	}
	return nil
}

// Share lets a command that has not started map the region, and says how.
func (r *Region) Share(cmd *exec.Cmd) *proto.Memory {
	const standardStreams = 3
	fd := standardStreams + len(cmd.ExtraFiles)
	cmd.ExtraFiles = append(cmd.ExtraFiles, r.file)
	return &proto.Memory{Bytes: int64(len(r.bytes)), Fd: int64(fd)}
}

// Close unmaps the region. Its slices must not be used afterwards.
func (r *Region) Close() error { return errors.Join(unix.Munmap(r.reserved), r.file.Close()) }
