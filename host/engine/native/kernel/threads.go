package kernel

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
)

// startProcs is the runtime's own choice, before the program can change it.
var startProcs = runtime.GOMAXPROCS(0)

// DefaultThreads is the number of CPUs that this process may use. It follows
// the CPU affinity, the cgroup limit and the variable GOMAXPROCS.
func DefaultThreads() int {
	// The runtime follows all three, but rounds a quota up to two, and misses that of a parent cgroup.
	return min(startProcs, runtime.NumCPU(), cpuQuota(os.DirFS("/")))
}

const noQuota = math.MaxInt

// cpuQuota is the lowest quota, in CPUs and rounded up, of this process's cgroup and those above it.
func cpuQuota(root fs.FS) int {
	lowest := noQuota
	membership, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		var mount string
		var files []string
		switch {
		case controllers == "": // version 2
			mount, files = "sys/fs/cgroup", []string{"cpu.max"}
		case slices.Contains(strings.Split(controllers, ","), "cpu"):
			mount, files = "sys/fs/cgroup/cpu", []string{"cpu.cfs_quota_us", "cpu.cfs_period_us"}
		default:
			continue
		}
		// This also finds a container's group, which is mounted at the top whatever its name.
		for dir := path.Join(mount, group); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			lowest = min(lowest, readQuota(root, dir, files))
		}
	}
	return lowest
}

// readQuota reads a quota and a period from one file or two. No quota is written "max" or -1.
func readQuota(root fs.FS, dir string, files []string) int {
	var text []byte
	for _, name := range files {
		content, _ := fs.ReadFile(root, path.Join(dir, name))
		text = append(text, content...)
	}
	var quota, period int
	if _, err := fmt.Sscan(string(text), &quota, &period); err != nil || quota <= 0 || period <= 0 {
		return noQuota
	}
	return (quota + period - 1) / period
}
