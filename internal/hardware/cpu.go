// Package hardware describes the processor: its name, its instruction sets, and how many threads it gives this process.
package hardware

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"github.com/shirou/gopsutil/v4/cpu"
)

// threads is read once, because the runtime follows a quota that changes, and results depend on the number of threads.
var threads = min(runtime.GOMAXPROCS(0), runtime.NumCPU())

// Threads is the number of CPUs that this process may use. It follows the CPU affinity, the variable GOMAXPROCS and
// the quota of the process's own cgroup, which Go rounds up to at least two.
func Threads() int { return threads }

// CPUName names the type of processor. It is part of each result's key, so a change in a name has its trials run again.
func CPUName() string {
	if brand := strings.TrimSpace(cpuid.CPU.BrandName); brand != "" { // x86, and Apple's
		return brand
	}
	return cmp.Or(coreNames(), "unknown")
}

// coreNames lists every type of core, so that a chip with large and small ones has one name whichever we run on.
// Each has its model's number, which tells apart the cores that the library has no name for.
func coreNames() string {
	cores, _ := cpu.Info()
	var names []string
	for _, core := range cores {
		words := strings.Fields(core.VendorID + " " + core.ModelName + " " + core.Family + " " + core.Model)
		names = append(names, strings.Join(words, " "))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " + ")
}
