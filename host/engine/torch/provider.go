package torch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/internal/usage"
)

// Name is the engine's, in an engine.Choice.
const Name = "torch"

// Numerics is raised whenever this engine computes other bits from the same inputs, under one version of PyTorch.
const Numerics = 4

// Options says where and how the engine computes.
type Options struct {
	// Device is "cpu", "cuda" for all that there are, or "cuda:N". Tests also use "meta", which computes nothing.
	Device string
	TF32   bool
	// Elsewhere says that the trials run on other machines, so that this one need not have the device.
	Elsewhere bool
	// Python is the interpreter. Empty means $OPTZOO_PYTHON, or else the first python3 on PATH.
	Python string
}

// Provider is an engine.Provider that has a worker for each trial that runs at one time, and keeps it for later ones.
type Provider struct {
	options  Options
	lifetime context.Context
	version  string
	// Slot i has device i, and then they go round.
	devices []string
	gpu     string

	mutex sync.Mutex
	// slots has those of the trials under "". Under a device it has those of the engines that are opened beside
	// another, which so leave the trials spread over the devices as they were.
	slots map[string][]*slot
}

type slot struct {
	*worker // nil until it is needed
	device  string
	busy    atomic.Bool
}

// Start starts a first worker, and makes sure of the device. All workers are killed when ctx ends.
func Start(ctx context.Context, options Options) (*Provider, error) {
	first, err := startWorker(ctx, options.Python)
	if err != nil {
		return nil, err
	}
	var found installed
	first.Send("describe", strings.HasPrefix(options.Device, "cuda") && !options.Elsewhere)
	if first.Ask(&found); first.err != nil {
		return nil, first.err
	}
	p := &Provider{options: options, lifetime: ctx, version: found.Version, devices: []string{"cpu"}}
	if !options.Elsewhere {
		if p.devices, p.gpu, err = found.choose(options.Device); err != nil {
			first.stop()
			return nil, err
		}
	}
	first.Send("use", p.devices[0], options.TF32)
	p.slots = map[string][]*slot{"": {{worker: first, device: p.devices[0]}}}
	return p, nil
}

// installed is what a worker finds on its machine.
type installed struct {
	Version string
	HasCUDA bool
	Devices []string
}

// choose returns the devices that a name stands for, and what kind of GPU they are.
func (found installed) choose(wanted string) (devices []string, gpu string, err error) {
	if !strings.HasPrefix(wanted, "cuda") {
		return []string{wanted}, "", nil
	}
	var kinds, listed []string
	for i, kind := range found.Devices {
		device := fmt.Sprint("cuda:", i)
		if wanted == "cuda" || wanted == device {
			devices, kinds = append(devices, device), append(kinds, kind)
		}
		listed = append(listed, fmt.Sprintf("%s (%s)", device, kind))
	}
	switch {
	case len(devices) > 0:
		return devices, strings.Join(slices.Compact(slices.Sorted(slices.Values(kinds))), " or "), nil
	case !found.HasCUDA:
		return nil, "", usage.Errorf("there is no device %s: PyTorch %s was built without CUDA", wanted, found.Version)
	case len(listed) == 0:
		return nil, "", usage.Errorf("there is no device %s: PyTorch %s finds no GPU", wanted, found.Version)
	}
	return nil, "", usage.Errorf("there is no device %s; this machine has %s", wanted, strings.Join(listed, ", "))
}

// Describe implements engine.Provider.
func (p *Provider) Describe() engine.Description {
	kind, _, _ := strings.Cut(p.options.Device, ":")
	if p.options.TF32 {
		kind += " with TF32"
	}
	return engine.Description{
		Choice: engine.Choice{Name: Name, Device: p.options.Device, TF32: p.options.TF32},
		Key:    fmt.Sprintf("torch %s on %s, numerics %d", p.version, kind, Numerics),
		GPU:    p.gpu,
	}
}

// acquire reserves a slot, and gives it a live worker.
func (p *Provider) acquire(beside string) (s *slot, err error) {
	if s = p.reserve(beside); s.worker != nil {
		if s.alive() {
			return s, nil
		}
		s.stop()
	}
	if s.worker, err = startWorker(p.lifetime, p.options.Python); err != nil {
		s.release()
		return nil, err
	}
	s.Send("use", s.device, p.options.TF32)
	return s, nil
}

// reserve takes the first free slot: a trial's, or else one beside a trial on that device.
func (p *Provider) reserve(beside string) *slot {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i := 0; ; i++ {
		if i == len(p.slots[beside]) {
			p.slots[beside] = append(p.slots[beside], &slot{device: cmp.Or(beside, p.devices[i%len(p.devices)])})
		}
		if s := p.slots[beside][i]; s.busy.CompareAndSwap(false, true) {
			return s
		}
	}
}

func (s *slot) release() { s.busy.Store(false) }

// Close ends the workers, once every trial has been closed.
func (p *Provider) Close() {
	for _, slots := range p.slots {
		for _, s := range slots {
			if s.worker != nil {
				s.stop()
			}
		}
	}
}
