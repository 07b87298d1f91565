package trial

import (
	"runtime"
	"sync"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/hardware"
)

// ThisMachine describes the processor and the build.
var ThisMachine = sync.OnceValue(func() store.Machine {
	return store.Machine{
		CPU:   hardware.CPUName(),
		ISA:   hardware.ISA(),
		OS:    runtime.GOOS,
		Arch:  runtime.GOARCH,
		Go:    runtime.Version(),
		Bench: BenchVersion(),
	}
})
