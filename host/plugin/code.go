package plugin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/optzoo/optzoo/internal/checksum"
	"github.com/optzoo/optzoo/sdk/proto"
)

// startTries is how often a plugin is started, if its files are written each time meanwhile.
const startTries = 3

// Changed says that a plugin is no longer the one that was described, so that what it
// computes would be stored under another's key.
type Changed struct {
	// What is the file, or else the plugin.
	What string
}

func (c *Changed) Error() string {
	return c.What + " has changed since this command began, so the trial was not run"
}

const runningProgram = "/proc/self/exe"

// Self returns the path that starts this very program again. On Linux it does so even once the file is replaced.
func Self() (string, error) {
	if _, err := os.Stat(runningProgram); err == nil && runtime.GOOS == "linux" {
		return runningProgram, nil
	}
	return os.Executable()
}

// code is what a plugin consists of, as one of its processes shows it.
type code struct {
	sums checksum.Set
	// numerics holds each optimizer's declared version.
	numerics map[string]int64
}

// readCode is called while the process lives, which may have made some of the files.
func readCode(source Source, description *proto.DescribeResponse) (*code, error) {
	c := &code{sums: checksum.Set{}, numerics: map[string]int64{}}
	for _, o := range description.GetOptimizers() {
		c.numerics[o.GetName()] = o.GetNumerics()
	}
	if source.Bundled {
		// Its results go by the declared versions, so it is enough to notice a new build.
		info, err := os.Stat(source.Path)
		if err != nil {
			return nil, err
		}
		c.sums[source.Path] = fmt.Sprint(info.Size(), info.ModTime())
		return c, nil
	}
	var err error
	c.sums, err = checksum.Files(append([]string{source.Path}, description.GetFiles()...))
	return c, err
}

// compare returns a *Changed unless the other is the same code.
func (c *code) compare(other *code, source Source) error {
	if c.sums.Hash() == other.sums.Hash() && maps.Equal(c.numerics, other.numerics) {
		return nil
	}
	for _, path := range c.sums.Paths() {
		if sum, found := other.sums[path]; found && sum != c.sums[path] {
			return &Changed{What: path}
		}
	}
	return &Changed{What: source.String()}
}

// described is a process that has said what it is.
type described struct {
	*process
	description *proto.DescribeResponse
	code        *code
}

// launchUnchanged starts a plugin during a spell in which none of the watched files is written. Checksums
// alone would miss an edit that the process loaded, and that was undone before they were taken.
func launchUnchanged(ctx context.Context, source Source, watched []string, command func() *exec.Cmd) (*described, error) {
	if source.Bundled {
		watched = nil
	}
	for try := 1; ; try++ {
		before := map[string]string{}
		for _, path := range watched {
			before[path] = stamp(path)
		}
		d, err := launchDescribed(ctx, source, command())
		written := slices.IndexFunc(watched, func(path string) bool { return stamp(path) != before[path] })
		if written < 0 {
			return d, err
		}
		if err == nil {
			d.kill()
		}
		if try == startTries || ctx.Err() != nil {
			return nil, cmp.Or[error](ctx.Err(), &Changed{What: watched[written]})
		}
	}
}

func launchDescribed(ctx context.Context, source Source, cmd *exec.Cmd) (_ *described, err error) {
	d := new(described)
	if d.process, err = launch(ctx, cmd); err != nil {
		return nil, err
	}
	defer d.stopWith(ctx)()
	defer d.hangTimer(startTimeout).Stop()
	if d.description, err = d.Describe(d.life, new(proto.DescribeRequest)); err != nil {
		err = d.broken(err)
		return nil, cmp.Or(ctx.Err(), err)
	}
	if d.code, err = readCode(source, d.description); err != nil {
		d.kill()
		return nil, err
	}
	return d, nil
}

// launch starts a process for a trial, and makes sure that it runs the code that Numerics stands for.
func (o *Optimizer) launch(ctx context.Context, command func() *exec.Cmd) (*process, error) {
	if o.code == nil { // Describe didn't make it, so there is nothing to hold it to
		return launch(ctx, command())
	}
	d, err := launchUnchanged(ctx, o.Source, o.code.sums.Paths(), command)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), o.edited(), err)
	}
	if err := o.code.compare(d.code, o.Source); err != nil {
		d.kill()
		return nil, err
	}
	return d.process, nil
}

// edited returns a *Changed if one of the plugin's files has been edited since it was described.
func (o *Optimizer) edited() error {
	if o.code == nil || o.Source.Bundled {
		return nil
	}
	if path, found := o.code.sums.Edited(); found {
		return &Changed{What: path}
	}
	return nil
}
