package sharedmem

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/optzoo/optzoo/sdk/proto"
)

type system struct {
	name          string
	file, mapping windows.Handle
}

// newRegion backs the region with a sparse temporary file, because
// the paging file would be charged for all of it at once.
func newRegion(size int64) (*Region, error) {
	r := &Region{system: system{name: "optzoo-" + rand.Text()}}
	if err := r.open(size); err != nil {
		_ = r.Close()
		return nil, fmt.Errorf("making shared memory: %w", err)
	}
	return r, nil
}

func (r *Region) open(size int64) error {
	path, err := windows.UTF16PtrFromString(filepath.Join(os.TempDir(), r.name))
	if err != nil {
		return err
	}
	r.file, err = windows.CreateFile(path, windows.GENERIC_READ|windows.GENERIC_WRITE, 0, nil,
		windows.CREATE_NEW, windows.FILE_ATTRIBUTE_TEMPORARY|windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if err != nil {
		return err
	}
	if err := windows.DeviceIoControl(r.file, windows.FSCTL_SET_SPARSE, nil, 0, nil, 0, new(uint32), nil); err != nil {
		return err
	}
	r.mapping, err = windows.CreateFileMapping(r.file, nil, windows.PAGE_READWRITE,
		uint32(size>>32), uint32(size), windows.StringToUTF16Ptr(r.name))
	if err != nil {
		return err
	}
	address, err := windows.MapViewOfFile(r.mapping, windows.FILE_MAP_WRITE, 0, 0, uintptr(size))
	if err != nil {
		return err
	}
	r.bytes = unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
	return nil
}

// Share says how a command can map the region.
func (r *Region) Share(*exec.Cmd) *proto.Memory {
	return &proto.Memory{Bytes: int64(len(r.bytes)), Name: r.name}
}

// Close unmaps the region. Its slices must not be used afterwards.
func (r *Region) Close() error {
	return errors.Join(
		windows.UnmapViewOfFile(uintptr(unsafe.Pointer(unsafe.SliceData(r.bytes)))),
		windows.CloseHandle(r.mapping),
		windows.CloseHandle(r.file),
	)
}
