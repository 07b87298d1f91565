package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/host/machine/journal"
	"github.com/optzoo/optzoo/host/machine/rig"
	"github.com/optzoo/optzoo/host/machine/sharedmem"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/sdk/proto"
)

// DefaultPatience is how long the host waits for a plugin's next message.
const DefaultPatience = 5 * time.Minute

// Config describes one trial.
type Config struct {
	Problem *task.Problem
	// Engine opens the trial's engine, on so many Threads. Zero means one.
	Engine  engine.Opener
	Threads int
	// Settings overrides the optimizer's defaults.
	Settings map[string]string
	Seed     uint64
	Steps    int
	// Init, if set, may overwrite the seed's first weights.
	Init func(params, buffers []float32) error
	// MemoryLimit is in bytes. Zero means all that the process may use.
	MemoryLimit int64
	// Patience is the silence that counts as a hang. Zero means DefaultPatience.
	Patience time.Duration
	// Spares, if set, may supply the plugin's process, and get it back.
	Spares *Spares
	// Observe, if set, sees each list before it runs, and may keep it.
	Observe func(*proto.Commands)
}

// Session is one trial's conversation with a process that serves no other meanwhile.
type Session struct {
	optimizer *Optimizer
	config    Config
	rig       *rig.Rig
	process   *process
	stream    proto.OptimizerService_TrainClient
	silence   *time.Timer
	// hangUp ends the life of the stream, and leaves the process.
	life   context.Context
	hangUp func()
	// atRest says that the plugin has finished its last answer, so that its process could serve another trial.
	atRest bool

	blob     []byte
	restored bool // the plugin has yet to get the blob back

	followsTotal, ignoresTotal, followsRateFactor bool

	total, rows int      // as revised, or 0
	rateFactor  *float64 // as revised, or nil

	// interrupted is the context of Start, which also ends a Save or Restore.
	interrupted context.Context
	// crashed is a failure between grants.
	crashed error
}

// Start launches an optimizer's plugin, and runs its setup. The error may be a
// *NotApplicable, a *Crash, a *Changed, a usage error about the settings, a limit on memory, or that of ctx.
func Start(ctx context.Context, optimizer *Optimizer, config Config) (*Session, error) {
	settings, err := optimizer.Resolve(config.Settings)
	if err != nil {
		return nil, err
	}
	config.Patience = cmp.Or(config.Patience, DefaultPatience)
	config.MemoryLimit = cmp.Or(config.MemoryLimit, sharedmem.Capacity())
	if idle, found := config.Spares.take(optimizer, config.MemoryLimit); found {
		if err := optimizer.edited(); err != nil { // its trial might read the new content
			idle.close()
			return nil, err
		}
		s, err := start(ctx, optimizer, config, settings, idle)
		if _, unwilling := errors.AsType[*Crash](err); !unwilling {
			return s, err
		}
	}
	return start(ctx, optimizer, config, settings, spare{})
}

// start launches a process, unless it is given one.
func start(ctx context.Context, optimizer *Optimizer, config Config, settings map[string]string, given spare) (*Session, error) {
	s := &Session{optimizer: optimizer, config: config, process: given.process, interrupted: ctx}
	var err error
	s.rig, err = rig.New(rig.Config{
		Problem: config.Problem, Threads: config.Threads, Seed: config.Seed, Steps: config.Steps,
		MemoryLimit: config.MemoryLimit, Open: config.Engine, Region: given.region,
	})
	if err == nil {
		err = s.setUp(ctx, settings)
	}
	if err != nil {
		s.atRest = false
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) setUp(ctx context.Context, settings map[string]string) (err error) {
	if err := s.rig.Declare(s.optimizer.needs); err != nil {
		return notApplicableIfUnmet(err)
	}
	if s.config.Init != nil {
		if err := s.config.Init(s.rig.Params(), s.rig.Buffers()); err != nil {
			return err
		}
	}

	if s.process == nil {
		var memory *proto.Memory
		s.process, err = s.optimizer.launch(ctx, func() *exec.Cmd {
			cmd := s.optimizer.Source.command()
			memory = s.rig.Share(cmd)
			return cmd
		})
		if err != nil {
			return err
		}
		s.process.memory = memory
	}
	s.life, s.hangUp = context.WithCancel(s.process.life)
	context.AfterFunc(s.life, s.rig.Interrupt)
	s.silence = s.process.hangTimer(s.config.Patience)
	setup := &proto.Setup{Optimizer: s.optimizer.Name, Settings: settings, Problem: s.rig.Describe(), Memory: s.process.memory}
	return s.converse(ctx, &proto.Request{Kind: &proto.Request_Setup{Setup: setup}})
}

// Machine returns the trial's state. Its slices are valid until Close.
func (s *Session) Machine() *machine.Machine { return s.rig.Machine }

// FollowsTotal reports whether the plugin heeds ReviseTotal.
func (s *Session) FollowsTotal() bool { return s.followsTotal }

// ReviseTotal tells the plugin, with each later grant, how many steps the trial is now expected to have.
func (s *Session) ReviseTotal(steps int) { s.total = steps }

// ReviseRows gives every batch of later grants so many examples, for an engine that is handed its batches.
func (s *Session) ReviseRows(rows int) {
	s.rows = rows
	s.rig.Describe().Resize(int64(rows))
}

// ScaleRates multiplies the learning rates of later grants, if the plugin FollowsRateFactor.
func (s *Session) ScaleRates(factor float64) { s.rateFactor = &factor }

// FollowsRateFactor reports whether the plugin has heeded ScaleRates in the last grant.
func (s *Session) FollowsRateFactor() bool { return s.followsRateFactor }

// IgnoresTotal reports whether the steps that were granted are the same for any total.
func (s *Session) IgnoresTotal() bool { return s.ignoresTotal }

// Run grants steps, and returns when they are done or training has diverged.
// After a divergence or an error the session can only be closed. The error may
// be a *Crash, a want of memory, which may be a *NotApplicable, the engine's, or that of ctx.
func (s *Session) Run(ctx context.Context, steps int) (journal.Progress, error) {
	grant := &proto.Grant{
		First: int64(s.rig.Step()), Count: int64(steps),
		TotalSteps: int64(s.total), BatchRows: int64(s.rows), RateFactor: s.rateFactor,
	}
	if s.restored {
		grant.Blob, s.restored = append([]byte{}, s.blob...), false
	}
	s.process.output.resetAllowance()
	s.rig.Grant(steps)
	err := s.converse(ctx, &proto.Request{Kind: &proto.Request_Grant{Grant: grant}})
	return s.rig.Progress(), err
}

// converse sends a request, and runs the lists that answer it.
func (s *Session) converse(ctx context.Context, request *proto.Request) error {
	if err := cmp.Or(ctx.Err(), s.crashed); err != nil {
		return err
	}
	defer s.process.stopWith(ctx)()
	defer s.silence.Stop()

	s.atRest = false
	err := s.runLists(request)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		s.process.kill()
		return ctx.Err()
	}
	if _, ok := errors.AsType[*engine.Failure](err); (ok || usage.Is(err)) && s.process.life.Err() == nil {
		return err
	}
	if shortage, ok := errors.AsType[*engine.Shortage](err); ok {
		return notApplicableIfUnmet(rig.ExplainShortage(shortage))
	}
	if unfit, ok := errors.AsType[*NotApplicable](notApplicableIfUnmet(err)); ok {
		return unfit
	}
	if _, ok := errors.AsType[*machine.Fault](err); ok {
		return s.process.crash(err)
	}
	return s.process.broken(err)
}

func notApplicableIfUnmet(err error) error {
	if unmet, ok := errors.AsType[*engine.Unmet](err); ok {
		return &NotApplicable{Reason: unmet.Reason}
	}
	return err
}

func (s *Session) runLists(request *proto.Request) error {
	for {
		list, err := s.exchange(request)
		if err != nil {
			return err
		}
		if s.config.Observe != nil {
			s.config.Observe(list)
		}
		if list.GetRefusal() != "" {
			return &NotApplicable{Reason: fmt.Sprintf("%.500s", list.GetRefusal())}
		}
		if err := s.rig.Declare(list.GetNeeds()); err != nil {
			return err
		}
		if err := s.rig.Execute(list); err != nil || s.rig.Diverged() {
			return err
		}
		if list.GetDone() {
			s.atRest, s.followsTotal = true, s.followsTotal || list.GetFollowsTotal()
			s.followsRateFactor, s.ignoresTotal = list.GetFollowsRateFactor(), list.GetIgnoresTotal()
			return s.finish(list.GetBlob())
		}

		request = nil
		if len(list.GetReads()) > 0 {
			values, err := s.rig.Read(list.GetReads())
			if err != nil || s.rig.Diverged() {
				return err
			}
			request = &proto.Request{Kind: &proto.Request_Values{Values: values}}
		}
	}
}

// exchange sends a request, if there is one, and waits for the next list.
func (s *Session) exchange(request *proto.Request) (*proto.Commands, error) {
	if request != nil {
		if err := s.send(request); err != nil {
			return nil, err
		}
	}
	s.silence.Reset(s.config.Patience)
	defer s.silence.Stop()
	return s.stream.Recv()
}

func (s *Session) send(request *proto.Request) (err error) {
	s.silence.Reset(s.config.Patience)
	defer s.silence.Stop()
	if s.stream == nil {
		if s.stream, err = s.process.Train(s.life); err != nil {
			return err
		}
	}
	// On io.EOF, it is Recv that tells why the stream ended.
	if err := s.stream.Send(request); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (s *Session) finish(blob []byte) error {
	if len(blob) > proto.MaxBlobBytes {
		return &machine.Fault{Reason: fmt.Sprintf("its blob has %d bytes, and the limit is %d; keep large state in the host",
			len(blob), proto.MaxBlobBytes)}
	}
	s.blob = blob
	return s.rig.Finish()
}

// handsOver reports whether the plugin's external state is part of a checkpoint.
func (s *Session) handsOver() bool { return s.optimizer.ExternalState && s.optimizer.HandsOverState }

// Save writes all that later steps depend on.
func (s *Session) Save(w io.Writer) error {
	if err := s.rig.Save(w, s.blob); err != nil || !s.handsOver() {
		return err
	}
	defer s.process.stopWith(s.interrupted)()
	return s.saveExternal(w)
}

// Restore reads what Save wrote, right after Start. After an error the session can only be closed.
func (s *Session) Restore(r io.Reader) (err error) {
	s.blob, err = s.rig.Restore(r)
	s.restored = true
	if err != nil || !s.handsOver() {
		return err
	}
	defer s.process.stopWith(s.interrupted)()
	return s.restoreExternal(r)
}

// Close ends the plugin's process, unless that is kept as a spare, and frees the trial's memory. It returns a
// *Crash if the plugin had to be killed, or failed on its way out.
func (s *Session) Close() (err error) {
	// A plugin that is not at rest may still write to the memory.
	if s.atRest && s.optimizer.reusable && s.config.Spares != nil && s.process.life.Err() == nil {
		s.hangUp()
		region, err := s.rig.CloseKeepingRegion()
		s.config.Spares.keep(spare{s.process, region, s.optimizer.Source.String()})
		s.process, s.rig, s.atRest = nil, nil, false
		return err
	}
	if s.process != nil {
		err = s.process.close()
	}
	if s.rig != nil {
		err = errors.Join(err, s.rig.Close())
		s.rig = nil
	}
	return err
}
