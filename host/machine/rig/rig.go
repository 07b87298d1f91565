// Package rig assembles what a trial runs on: shared memory, an engine over it, and a machine in front of that.
package rig

import (
	"cmp"
	"errors"
	"os/exec"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/host/machine/sharedmem"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/sdk/proto"
)

// Config describes one trial.
type Config struct {
	Open    engine.Opener
	Problem *task.Problem
	Threads int
	Seed    uint64
	Steps   int
	// MemoryLimit is in bytes. Zero means all that the process may use.
	MemoryLimit int64
	// Region, unless nil, is from an earlier rig's CloseKeepingRegion. The new one takes it over, even if it fails.
	Region *sharedmem.Region
}

// Rig is a machine with all that it runs on.
type Rig struct {
	*machine.Machine
	region *sharedmem.Region
}

// New returns a rig with the seed's first weights, ready for a plugin's setup.
func New(config Config) (_ *Rig, err error) {
	region, limit := config.Region, cmp.Or(config.MemoryLimit, sharedmem.Capacity())
	if region == nil {
		if region, err = sharedmem.New(limit); err != nil {
			return nil, err
		}
	}
	floats := region.Floats()
	m, err := newMachine(config, floats[:min(int64(len(floats)), limit/4)])
	if err != nil {
		return nil, errors.Join(explainUnfitModel(err), region.Close())
	}
	m.Engine.Init(m.Params(), m.Buffers())
	return &Rig{Machine: m, region: region}, nil
}

func newMachine(config Config, shared []float32) (*machine.Machine, error) {
	opened, err := config.Open(engine.Config{Problem: config.Problem, Seed: config.Seed, Threads: config.Threads, Arena: shared})
	if err != nil {
		return nil, err
	}
	m, err := machine.New(machine.Config{
		Engine: opened, Seed: config.Seed,
		Problem: describe(config, opened.Layout()), Examples: config.Problem.Train.Len(),
	})
	if err != nil {
		_ = opened.Close()
	}
	return m, err
}

// Share lets a plugin that has not started map the memory, and says how.
func (r *Rig) Share(cmd *exec.Cmd) *proto.Memory { return r.region.Share(cmd) }

// Grant is the machine's, after some housekeeping that is kept off the clock.
func (r *Rig) Grant(steps int) {
	r.region.UseHugePages(r.ArenaBytes())
	r.Machine.Grant(steps)
}

// CloseKeepingRegion is Close, but returns the shared memory for another rig.
func (r *Rig) CloseKeepingRegion() (*sharedmem.Region, error) {
	err := r.Engine.Close()
	r.region.GiveBackPages()
	return r.region, err
}

// Close frees the engine and the memory. No slice of it may be used afterwards.
func (r *Rig) Close() error { return errors.Join(r.Engine.Close(), r.region.Close()) }
