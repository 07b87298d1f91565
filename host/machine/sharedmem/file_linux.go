package sharedmem

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func anonymousFile(size int64) (*os.File, error) {
	fd, err := unix.MemfdCreate("optzoo", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "shared memory")
	if err := file.Truncate(size); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// A child that shrank the file would kill this process with SIGBUS.
	if _, err := unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
