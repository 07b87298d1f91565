package trial

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/klauspost/cpuid/v2"

	"github.com/optzoo/optzoo/host/kernel"
	"github.com/optzoo/optzoo/host/store"
)

// Release is the version of a release archive, set by the linker. Other builds go by their module's version.
var Release string

// ThisMachine describes the processor and the build.
var ThisMachine = sync.OnceValue(func() store.Machine {
	version := Release
	if build, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, build.Main.Version)
	}
	return store.Machine{
		CPU:   cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), "unknown"),
		ISA:   kernel.ISA(),
		OS:    runtime.GOOS,
		Arch:  runtime.GOARCH,
		Go:    runtime.Version(),
		Bench: cmp.Or(version, "(devel)"),
	}
})
