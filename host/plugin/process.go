// Package plugin finds optimizers, starts their processes, and carries their
// commands to a [machine.Machine]. Whatever a plugin does wrong costs only its own trial.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/optzoo/optzoo/sdk/proto"
)

const (
	// Importing PyTorch from a cold network disk can take this long.
	startTimeout = time.Minute
	exitTimeout  = 2 * time.Second
	// lastMoment is how long a process that is on its way out is waited for.
	lastMoment = 250 * time.Millisecond
	// The window bounds how far a plugin runs ahead of the host.
	windowBytes = 256 << 10
	// A socket's path has room for about a hundred bytes, of which the plugin adds forty.
	maxSocketDirBytes = 60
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

// process is a running plugin.
type process struct {
	proto.OptimizerServiceClient
	cmd    *exec.Cmd
	client *goplugin.Client
	output *output
	// life ends when the plugin must be stopped, and its cause says why.
	life context.Context
	stop context.CancelCauseFunc
	// reaped is closed once the process is gone.
	reaped chan struct{}
}

// launch starts cmd and shakes hands. A failure to do so is a *Crash.
func launch(ctx context.Context, cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, reaped: make(chan struct{})}
	p.life, p.stop = context.WithCancelCause(context.Background())
	p.output = newOutput(p.stop)
	p.client = goplugin.NewClient(p.config())

	started := make(chan error, 1)
	go func() {
		// Linux signals a child when the thread that started it ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- p.connect()
		<-p.reaped
	}()

	select {
	case err := <-started:
		if err != nil {
			return nil, p.crash(handshakeError(err))
		}
		return p, nil
	case <-ctx.Done():
		go func() {
			<-started
			p.kill()
		}()
		return nil, ctx.Err()
	}
}

func (p *process) config() *goplugin.ClientConfig {
	isolate(p.cmd)
	p.cmd.Env = os.Environ()
	if len(os.TempDir()) > maxSocketDirBytes && runtime.GOOS != "windows" && os.Getenv(goplugin.EnvUnixSocketDir) == "" {
		p.cmd.Env = append(p.cmd.Env, goplugin.EnvUnixSocketDir+"=/tmp")
	}
	return &goplugin.ClientConfig{
		HandshakeConfig:  proto.Handshake,
		Plugins:          goplugin.PluginSet{},
		Cmd:              p.cmd,
		SkipHostEnv:      true,
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		StartTimeout:     startTimeout,
		Logger:           hclog.NewNullLogger(),
		Stderr:           p.output,
		SyncStdout:       p.output,
		SyncStderr:       p.output,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithStaticStreamWindowSize(windowBytes),
			grpc.WithStaticConnWindowSize(2 * windowBytes),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(proto.MaxListBytes)),
		},
	}
}

func (p *process) connect() error {
	connection, err := p.client.Client()
	if err != nil {
		return err
	}
	p.OptimizerServiceClient = proto.NewOptimizerServiceClient(connection.(*goplugin.GRPCClient).Conn)
	return nil
}

// handshakeError puts go-plugin's complaints in terms of what the plugin's author can mend.
func handshakeError(err error) error {
	text, _, _ := strings.Cut(err.Error(), "\n")
	if _, rest, ok := strings.Cut(text, "API version with plugin. Plugin version: "); ok && !strings.Contains(text, "core") {
		version, _, _ := strings.Cut(rest, ",")
		return fmt.Errorf("it speaks protocol version %s, and this bench speaks version %d; build it with an SDK of that version",
			version, proto.Handshake.ProtocolVersion)
	}
	if line, ok := strings.CutPrefix(text, "Unrecognized remote plugin message: "); ok {
		if line == "" {
			return errors.New("it gave no handshake; a plugin's main must call Serve")
		}
		return fmt.Errorf("it printed %.200q in place of the handshake; a plugin must call Serve, and print nothing before that", line)
	}
	return fmt.Errorf("it did not start: %s", text)
}

// kill ends the process and its children, and waits for them. One that is still
// starting has a socket to remove, and is given a moment for that.
func (p *process) kill() {
	if !p.client.Exited() {
		if askToExit(p.cmd) {
			p.awaitExit()
		}
		killAll(p.cmd)
	}
	p.reap()
}

func (p *process) awaitExit() {
	for deadline := time.Now().Add(lastMoment); !p.client.Exited() && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}

// close asks the process to exit, and reports whether it did so cleanly.
func (p *process) close() error {
	select {
	case <-p.reaped:
		return nil
	default:
	}
	p.stop(nil)
	impatient := time.AfterFunc(exitTimeout, func() { killAll(p.cmd) })
	defer impatient.Stop()
	p.reap()
	if state := p.cmd.ProcessState; state != nil && !state.Success() {
		return &Crash{Cause: fmt.Errorf("it did not exit cleanly when asked to (%v)", state), Stderr: p.output.tail()}
	}
	return nil
}

func (p *process) reap() {
	select {
	case <-p.reaped:
	default:
		p.stop(nil)
		p.client.Kill()
		close(p.reaped)
	}
}

// crash kills the process, and blames it for cause.
func (p *process) crash(cause error) *Crash {
	p.kill()
	return &Crash{Cause: cause, Stderr: p.output.tail()}
}

// broken explains an error of gRPC's, which is mostly the echo of something else.
func (p *process) broken(err error) error {
	if reason := context.Cause(p.life); reason != nil {
		return p.crash(reason)
	}
	// A dying process closes its socket first: let it finish its last words.
	p.awaitExit()
	if p.client.Exited() {
		return p.crash(fmt.Errorf("its process ended (%v)", p.cmd.ProcessState))
	}
	return p.crash(fmt.Errorf("it broke off the conversation: %w", err))
}

// impatience returns a running timer, which stops a plugin that has been silent for too long.
func (p *process) impatience(patience time.Duration) *time.Timer {
	return time.AfterFunc(patience, func() { p.stop(fmt.Errorf("it hung: it sent nothing for %v", patience)) })
}
