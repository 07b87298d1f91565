package sdk

import (
	"fmt"
	"unsafe"

	"github.com/optzoo/optzoo/sdk/proto"
)

// sharedMemory maps the host's tensors on first use: most optimizers never do.
type sharedMemory struct {
	description *proto.Memory
	mapped      []float32
}

func (m *sharedMemory) floats() []float32 {
	if m.mapped == nil {
		start, err := mapShared(m.description)
		if err != nil {
			panic(fmt.Sprintf("sdk: mapping the host's memory: %v", err))
		}
		m.mapped = unsafe.Slice((*float32)(start), m.description.GetBytes()/4)
	}
	return m.mapped
}
