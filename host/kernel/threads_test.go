package kernel

import (
	"testing"
	"testing/fstest"
)

func TestLimitedToOneCPU(t *testing.T) {
	for limit, want := range map[string]bool{
		"50000 100000\n": true, "100000 100000\n": true, "150000 100000\n": false, "max 100000\n": false,
	} {
		root := fstest.MapFS{
			"proc/self/cgroup":             {Data: []byte("1:name=systemd:/\n0::/jobs/7\n")},
			"sys/fs/cgroup/jobs/7/cpu.max": {Data: []byte(limit)},
		}
		if got := limitedToOneCPU(root); got != want {
			t.Errorf("cpu.max %q: got %v", limit, got)
		}
	}
	if limitedToOneCPU(fstest.MapFS{}) {
		t.Error("a system without cgroups is limited")
	}
}
