// Package plugin is the host's end of the protocol: it starts optimizers' processes, and carries
// their commands to a [machine.Machine]. Whatever a plugin does wrong costs only its own trial.
package plugin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/optzoo/optzoo/internal/interpreter"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/sdk/proto"
)

const (
	// Importing PyTorch from a cold network disk can take this long.
	startTimeout = time.Minute
	exitTimeout  = 2 * time.Second
	// The window bounds how far a plugin runs ahead of the host.
	windowBytes = 256 << 10
)

// Source is how to start a plugin.
type Source struct {
	Path string
	Args []string
	// Bundled says that the plugin is part of this program. Its last argument is then its name.
	Bundled bool
}

func (s Source) String() string {
	if s.Bundled && len(s.Args) > 0 {
		return "the bundled plugin " + s.Args[len(s.Args)-1]
	}
	return s.Path
}

func (s Source) command() *exec.Cmd {
	cmd := interpreter.Command(s.Path, s.Args...)
	if s.Path == runningProgram {
		cmd.Args[0] = os.Args[0] // for lists of processes
	}
	return cmd
}

// process is a running plugin.
type process struct {
	proto.OptimizerServiceClient
	child
	client    *goplugin.Client // nil before the handshake
	output    *output
	socketDir string
	memory    *proto.Memory // that it has inherited
	// life ends when the plugin must be stopped, and its cause says why.
	life   context.Context
	stop   context.CancelCauseFunc
	reaped bool
}

// launch starts cmd and shakes hands. A failure to do so is a *Crash.
func launch(ctx context.Context, cmd *exec.Cmd) (_ *process, err error) {
	p := &process{socketDir: newSocketDir()}
	p.life, p.stop = context.WithCancelCause(context.Background())
	p.output = &output{tail: subprocess.NewTail(), flooded: p.stop}
	stdout := &standardOutput{rest: p.output, received: make(chan handshake, 1)}
	cmd.Env = slices.Concat(os.Environ(), handshakeEnv(), socketEnv(p.socketDir))
	cmd.Stdout, cmd.Stderr = stdout, p.output
	if p.Child, err = subprocess.Start(cmd); err != nil {
		return nil, &Crash{Cause: fmt.Errorf("it did not start: %w", err)}
	}

	select {
	case received := <-stdout.received:
		err = p.connect(received)
	case <-p.Gone:
		stdout.flush()
		err = fmt.Errorf("it ended (%v) and gave no handshake; a plugin's main must call Serve", cmd.ProcessState)
		if len(stdout.received) > 0 {
			_, refused := (<-stdout.received).resolve()
			err = cmp.Or(refused, p.ended())
		}
	case <-time.After(startTimeout):
		err = fmt.Errorf("it gave no handshake within %v; a plugin's main must call Serve", startTimeout)
	case <-p.life.Done():
		err = context.Cause(p.life)
	case <-ctx.Done():
		p.kill()
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, p.crash(err)
	}
	return p, nil
}

func (p *process) connect(received handshake) error {
	address, err := received.resolve()
	if err != nil {
		return err
	}
	p.client = goplugin.NewClient(&goplugin.ClientConfig{
		Reattach: &goplugin.ReattachConfig{
			Protocol:     goplugin.ProtocolGRPC,
			Addr:         address,
			ReattachFunc: func() (runner.AttachedRunner, error) { return p.child, nil },
		},
		Logger:     hclog.NewNullLogger(),
		SyncStdout: p.output,
		SyncStderr: p.output,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithStaticStreamWindowSize(windowBytes),
			grpc.WithStaticConnWindowSize(2 * windowBytes),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(proto.MaxListBytes)),
		},
	})
	connection, err := p.client.Client()
	if err != nil {
		return fmt.Errorf("it did not answer: %w", err)
	}
	p.OptimizerServiceClient = proto.NewOptimizerServiceClient(connection.(*goplugin.GRPCClient).Conn)
	return nil
}

// kill ends the process and its children, and waits for them. One that is still
// starting may have a socket of its own choice to remove, and is given a moment for that.
func (p *process) kill() {
	if p.reaped {
		return
	}
	if p.AskToExit() {
		p.EndsWithin(subprocess.LastMoment)
	}
	p.KillAll()
	p.reap()
}

// close asks the process to exit, and reports whether it did so cleanly.
func (p *process) close() error {
	if p.reaped {
		return nil
	}
	defer time.AfterFunc(exitTimeout, p.KillAll).Stop()
	p.reap()
	if state := p.Cmd.ProcessState; !state.Success() {
		return &Crash{Cause: fmt.Errorf("it did not exit cleanly when asked to (%v)", state), Stderr: p.output.tail.String()}
	}
	return nil
}

func (p *process) reap() {
	p.reaped = true
	p.stop(nil)
	if p.client != nil {
		p.client.Kill()
	}
	<-p.Gone
	_ = os.RemoveAll(p.socketDir) // only a plugin that was killed while it started leaves it
}

// crash kills the process, and blames it for cause.
func (p *process) crash(cause error) *Crash {
	p.kill()
	return &Crash{Cause: cause, Stderr: p.output.tail.String()}
}

func (p *process) ended() error { return fmt.Errorf("its process ended (%v)", p.Cmd.ProcessState) }

// broken explains an error of gRPC's, which is mostly the echo of something else.
func (p *process) broken(err error) error {
	if reason := context.Cause(p.life); reason != nil {
		return p.crash(reason)
	}
	// A dying process closes its socket first: let it finish its last words.
	if p.EndsWithin(2 * subprocess.LastMoment) {
		return p.crash(p.ended())
	}
	return p.crash(fmt.Errorf("it broke off the conversation: %w", err))
}

// stopWith stops the plugin if ctx ends before release is called.
func (p *process) stopWith(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { p.stop(ctx.Err()) })
}

// hangTimer returns a running timer, which stops a plugin that has been silent for too long.
func (p *process) hangTimer(patience time.Duration) *time.Timer {
	return time.AfterFunc(patience, func() { p.stop(fmt.Errorf("it hung: it sent nothing for %v", patience)) })
}
