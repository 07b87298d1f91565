package trial

import (
	"runtime"
	"sync"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/store"
)

// ThisMachine describes the processor and the build.
var ThisMachine = sync.OnceValue(func() store.Machine {
	return store.Machine{
		CPU:   cpuName(),
		ISA:   kernel.ISA(),
		OS:    runtime.GOOS,
		Arch:  runtime.GOARCH,
		Go:    runtime.Version(),
		Bench: benchVersion(),
	}
})
