package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/optzoo/optzoo/host/store"
)

// TestMain puts this binary on PATH as bench, and as two third-party plugins.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bench": main, "odd-plugin": serveOddPlugin, "raw-plugin": serveRawPlugin})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("OPTZOO_DATA", filepath.Join(env.WorkDir, "data"))
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return writeFiles(env.WorkDir, map[string]string{"waves.csv": wavesCSV(), "waves.toml": wavesTask})
		},
	})
}

// exits is the script command `exits CODE PROGRAM ARG...`.
func exits(script *testscript.TestScript, _ bool, args []string) {
	if code := exitCode(script.Exec(args[1], args[2:]...)); strconv.Itoa(code) != args[0] {
		script.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// wavesTask is a small regression with all three splits.
const wavesTask = `loss = "mse"
batch = 16
steps = 40
[data]
train = "waves.csv"
target = ["y"]
validation = 0.2
test = 0.2
[model]
layers = ["linear:out=8", "tanh", "linear:out=1"]
[optimizers]
sgdm = "lr=0.02"
`

func wavesCSV() string {
	var text strings.Builder
	text.WriteString("a,b,y\n")
	for i := range 100 {
		a, b := float64(i%10)/5, float64(i/10)/5
		fmt.Fprintf(&text, "%g,%g,%.4f\n", a, b, math.Sin(2*a)+b*b)
	}
	return text.String()
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// desk is a folder in which a test runs bench. It starts with waves.toml and its data.
type desk struct {
	*testing.T
	dir string
	env []string
}

func newDesk(t *testing.T, files map[string]string) desk {
	d := desk{T: t, dir: t.TempDir()}
	d.write(map[string]string{"waves.csv": wavesCSV(), "waves.toml": wavesTask})
	d.write(files)
	return d.with("OPTZOO_DATA=" + d.path("data"))
}

func (d desk) path(names ...string) string {
	return filepath.Join(append([]string{d.dir}, names...)...)
}

func (d desk) write(files map[string]string) {
	d.Helper()
	d.must(writeFiles(d.dir, files))
}

func (d desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// with returns the same desk, with more or other environment variables.
func (d desk) with(env ...string) desk {
	d.env = slices.Concat(d.env, env)
	return d
}

// call is a running or finished bench.
type call struct {
	desk
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
	code           int
}

func (d desk) start(args ...string) *call {
	d.Helper()
	return d.startProgram("bench", append(args, "--offline")...)
}

func (d desk) startProgram(name string, args ...string) *call {
	d.Helper()
	c := &call{desk: d, cmd: exec.CommandContext(d.Context(), name, args...), ended: make(chan struct{})}
	c.cmd.Dir, c.cmd.Env = d.dir, append(os.Environ(), d.env...)
	c.cmd.Stdout, c.cmd.Stderr = &c.stdout, &c.stderr
	d.must(c.cmd.Start())
	go func() {
		c.code = exitCode(c.cmd.Wait())
		close(c.ended)
	}()
	d.Cleanup(func() { <-c.ended })
	return c
}

// exits waits for the call to end, and checks its exit code and that its standard error has each text.
func (c *call) exits(code int, texts ...string) *call {
	c.Helper()
	<-c.ended
	if c.code != code {
		c.Fatalf("%v: exit code %d, want %d\n%s%s", c.cmd.Args, c.code, code, &c.stdout, &c.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(c.stderr.String(), text) {
			c.Fatalf("%v: standard error lacks %q:\n%s", c.cmd.Args, text, &c.stderr)
		}
	}
	return c
}

// prints wants success, and the texts on standard output.
func (c *call) prints(texts ...string) {
	c.Helper()
	for _, text := range texts {
		if output := c.exits(0).stdout.String(); !strings.Contains(output, text) {
			c.Fatalf("%v: standard output lacks %q:\n%s", c.cmd.Args, text, output)
		}
	}
}

func (c *call) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// train runs `bench train`, and returns its result.
func (d desk) train(code int, args ...string) *store.Result {
	d.Helper()
	var result store.Result
	output := d.start(append([]string{"train", "--json"}, args...)...).exits(code).stdout.Bytes()
	d.must(json.Unmarshal(output, &result))
	return &result
}

func (d desk) load(out string) *store.Run {
	d.Helper()
	run, err := store.Load(d.path(out))
	d.must(err)
	if len(run.Damaged) > 0 {
		d.Fatal(run.Damaged[0])
	}
	return run
}

// await polls until a condition holds. Its deadline only turns a hang into a failure.
func (d desk) await(what string, holds func() bool) {
	d.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (d desk) glob(pattern string) []string {
	matches, _ := filepath.Glob(d.path(pattern))
	return matches
}

// sameBits checks that two runs have the same trials, with the same weights, scores and curves.
func (d desk) sameBits(got, want *store.Run) {
	d.Helper()
	describe := func(run *store.Run) string {
		var text strings.Builder
		for entry := range run.AllTrials() {
			r := entry.Result
			fmt.Fprintln(&text, entry.ID, r.Status, r.Steps, r.Gradients, r.Weights, r.Final, r.History.Steps, r.History.Scores, r.Curves)
		}
		return text.String()
	}
	if describe(got) != describe(want) {
		d.Errorf("the runs differ:\n%s\nwant:\n%s", describe(got), describe(want))
	}
}
