package plugin

import (
	"slices"
	"sync"

	"github.com/optzoo/optzoo/host/machine/sharedmem"
)

// Spares keeps the processes of plugins that are slow to start and can serve another trial, as one that imports PyTorch.
// The zero value is empty, and a nil one keeps none.
type Spares struct {
	mutex sync.Mutex
	idle  []spare
}

// spare is a process, and the memory that it inherited.
type spare struct {
	*process
	region *sharedmem.Region
	source string
}

func (s spare) close() {
	_ = s.process.close() // its trials are over, and were sound
	_ = s.region.Close()
}

// take returns an idle process of the optimizer's plugin, whose memory is about as much as a trial may have.
func (s *Spares) take(o *Optimizer, bytes int64) (spare, bool) {
	if s == nil || !o.reusable {
		return spare{}, false
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = slices.DeleteFunc(s.idle, func(idle spare) bool {
		// A trial's share of the free memory drifts a little, and grows much when fewer run side by side.
		outgrown := 4*int64(len(idle.region.Floats())) < bytes-bytes/8
		if outgrown {
			idle.close()
		}
		return outgrown
	})
	i := slices.IndexFunc(s.idle, func(idle spare) bool { return idle.source == o.Source.String() })
	if i < 0 {
		return spare{}, false
	}
	found := s.idle[i]
	s.idle = slices.Delete(s.idle, i, i+1)
	return found, true
}

func (s *Spares) keep(idle spare) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = append(s.idle, idle)
}

// Close ends the processes.
func (s *Spares) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, idle := range s.idle {
		idle.close()
	}
	s.idle = nil
}
