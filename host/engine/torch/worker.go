package torch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/internal/interpreter"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/sdk/python"
)

// bootstrap runs boot.py from the sources that come on standard input. It first takes the current
// folder off the path, where a user's random.py would be taken for Python's.
const bootstrap = `import sys; sys.path[:] = filter(None, sys.path); ` +
	`sys.version_info < (3, 10) and sys.exit("Python is older than 3.10"); import json; ` +
	`files = json.loads(sys.stdin.buffer.readline()); exec(compile(files["boot.py"], "<bench>/boot.py", "exec")); main(files)`

const greeting = "optzoo worker\n"

const installation = "the PyTorch engine needs Python 3.10 or later with PyTorch and NumPy, as from `pip install torch numpy`"

var missingPart = regexp.MustCompile(`No module named '(torch|numpy)'|Python is older than 3.10`)

// keepHeap stops glibc from giving a step's activations back to the system, only to fault them in again in the next.
var keepHeap = []string{"MALLOC_TRIM_THRESHOLD_=1073741824", "MALLOC_MMAP_THRESHOLD_=33554432"}

// fixedHashes gives a set of strings one order in every worker, and so a module that is built from one.
var fixedHashes = []string{"PYTHONHASHSEED=0"}

// worker is a Python process.
type worker struct {
	*Link
	*subprocess.Child
	output *subprocess.Tail
	pipes  []*os.File
	// forget ends the watch on the pool's context.
	forget func() bool

	// resident numbers the data sets that are on its device, by their identity.
	resident map[any]int
	stored   int
}

// startWorker returns once PyTorch is imported. The worker is killed when ctx ends.
func startWorker(ctx context.Context, program string) (*worker, error) {
	cmd := exec.Command(cmp.Or(program, interpreter.Python()), "-c", bootstrap)
	if cmd.Err != nil {
		return nil, usage.Errorf("%s; there is no %s on PATH", installation, cmd.Args[0])
	}
	cmd.Env = slices.Concat(keepHeap, fixedHashes, os.Environ()) // the user's own settings come last, and so win
	w := &worker{output: subprocess.NewTail()}
	if err := w.start(cmd); err != nil {
		return nil, err
	}
	w.forget = context.AfterFunc(ctx, w.KillAll)
	_ = json.NewEncoder(w.to).Encode(sources()) // if Python has gone, there is no greeting
	_ = w.to.Flush()
	for {
		line, err := w.from.ReadString('\n')
		if line == greeting {
			return w, nil
		}
		if err != nil {
			return nil, cmp.Or(w.failureToStart(ctx), err)
		}
	}
}

func (w *worker) start(cmd *exec.Cmd) error {
	// Those of exec would be closed at the process's end, with its last words unread.
	commands, to, first := os.Pipe()
	from, answers, second := os.Pipe()
	defer closeAll(commands, answers)
	w.pipes, w.Link = []*os.File{to, from}, NewLink(from, to)
	w.explain = w.failure
	cmd.Stdin, cmd.Stdout, cmd.Stderr = commands, answers, w.output
	err := errors.Join(first, second)
	if err == nil {
		w.Child, err = subprocess.Start(cmd)
	}
	if err != nil {
		closeAll(w.pipes...)
		return fmt.Errorf("starting Python: %w", err)
	}
	return nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func sources() map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(python.Engine, python.EngineFolder+"/*.py") // embedded files can always be read
	for _, name := range names {
		text, _ := python.Engine.ReadFile(name)
		files[path.Base(name)] = string(text)
	}
	return files
}

func (w *worker) failureToStart(ctx context.Context) error {
	w.stop()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if missing := missingPart.FindString(w.output.String()); missing != "" {
		return usage.Errorf("%s; %s says: %s", installation, w.Cmd.Path, missing)
	}
	return fmt.Errorf("%s could not import PyTorch (%v):\n%s", w.Cmd.Path, w.Cmd.ProcessState, w.output)
}

// failure ends the worker, and explains an error of its link.
func (w *worker) failure(err error) error {
	w.stop()
	if _, unfit := errors.AsType[*engine.Unmet](err); unfit || usage.Is(err) {
		return err
	}
	cause := fmt.Sprintf("its process ended (%v)", w.Cmd.ProcessState)
	if told, ok := errors.AsType[*engine.Failure](err); ok {
		cause = told.Cause
	}
	return &engine.Failure{Cause: "the PyTorch worker was lost: " + cause, Stderr: w.output.String()}
}

// stop ends the process and its children. One that is idle or dying leaves by itself, at the end of its commands.
func (w *worker) stop() {
	if w.forget() {
		closeAll(w.pipes[0])
		w.EndsWithin(2 * subprocess.LastMoment)
		w.KillAll()
	}
	<-w.Gone
	closeAll(w.pipes...)
}

func (w *worker) alive() bool {
	select {
	case <-w.Gone:
		return false
	default:
		return w.err == nil
	}
}
