package sdk

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/optzoo/optzoo/sdk/proto"
)

// sharedMemory maps the host's tensors on first use: most optimizers never do.
func sharedMemory(description *proto.Memory) func() []float32 {
	return sync.OnceValue(func() []float32 {
		start, err := mapShared(description)
		if err != nil {
			panic(fmt.Sprintf("sdk: mapping the host's memory: %v", err))
		}
		return unsafe.Slice((*float32)(start), description.GetBytes()/4)
	})
}
