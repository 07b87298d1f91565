package kernel

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
)

// startProcs is the runtime's own choice, before the program can change it.
var startProcs = runtime.GOMAXPROCS(0)

// DefaultThreads is the number of CPUs that this process may use. It follows
// the CPU affinity, the cgroup limit and the variable GOMAXPROCS.
func DefaultThreads() int {
	// The runtime follows all three, but rounds a cgroup's limit up to two.
	if limitedToOneCPU(os.DirFS("/")) {
		return 1
	}
	return min(startProcs, runtime.NumCPU())
}

// limitedToOneCPU reads the quota of this process's cgroup (version 2), if it has one.
func limitedToOneCPU(root fs.FS) bool {
	membership, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		if group, unified := strings.CutPrefix(strings.TrimSpace(line), "0::"); unified {
			limit, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", group, "cpu.max"))
			var quota, period int
			_, err := fmt.Sscan(string(limit), &quota, &period)
			return err == nil && quota <= period
		}
	}
	return false
}
