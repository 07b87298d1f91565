//go:build unix

package sharedmem

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const testBytes = 5<<20 + 4096

// TestMain is also the child, which maps the region as a plugin does, and copies its first byte to its last.
func TestMain(m *testing.M) {
	if fd, err := strconv.Atoi(os.Getenv("SHARED_FD")); err == nil {
		memory, err := unix.Mmap(fd, 0, testBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			panic(err)
		}
		memory[testBytes-1] = memory[0]
		return
	}
	m.Run()
}

func TestAChildSharesTheRegionAlsoOnHugePages(t *testing.T) {
	region, err := New(testBytes)
	if err != nil {
		t.Fatal(err)
	}
	for mark, huge := range []int{0, 3 << 20, 2 * testBytes} {
		region.bytes[0] = byte(mark + 1)
		region.UseHugePages(huge)
		child := exec.Command(os.Args[0])
		shared := region.Share(child)
		child.Env = append(os.Environ(), "SHARED_FD="+strconv.Itoa(int(shared.GetFd())))
		if output, err := child.CombinedOutput(); err != nil || shared.GetBytes() != testBytes || region.bytes[testBytes-1] != byte(mark+1) {
			t.Errorf("with %d bytes on huge pages, the last is %d: %v\n%s", huge, region.bytes[testBytes-1], err, output)
		}
	}
	if err := region.Close(); err != nil {
		t.Error(err)
	}
}

func TestCapacityFollowsWhatTheProcessHolds(t *testing.T) {
	const bytes = 256 << 20
	before := Capacity()
	held := strings.Repeat("x", bytes)
	if after := Capacity(); before-after < bytes/2 {
		t.Errorf("beside %d bytes more, the capacity went from %d to %d", len(held), before, after)
	}
}
