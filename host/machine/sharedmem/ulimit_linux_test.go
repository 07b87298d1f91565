package sharedmem

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestARegionFitsUnderUlimits(t *testing.T) {
	var pages uint64
	if sizes, err := os.ReadFile("/proc/self/statm"); err != nil {
		t.Fatal(err)
	} else if _, err := fmt.Sscan(string(sizes), &pages); err != nil {
		t.Fatal(err)
	}
	limit := pages*uint64(os.Getpagesize()) + 1<<30
	for name, resource := range map[string]int{"addresses": unix.RLIMIT_AS, "file size": unix.RLIMIT_FSIZE} {
		t.Run(name, func(t *testing.T) {
			var before unix.Rlimit
			if err := unix.Getrlimit(resource, &before); err != nil {
				t.Fatal(err)
			}
			if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit, before.Cur), Max: before.Max}); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = unix.Setrlimit(resource, &before) }()

			region, err := New(Capacity())
			if err != nil {
				t.Fatal(err)
			}
			if err := region.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}
