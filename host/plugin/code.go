package plugin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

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

// Checksum returns the SHA-256 of a file.
func Checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// code is what a plugin consists of, as one of its processes shows it.
type code struct {
	// sums holds a checksum for each file, by its path.
	sums map[string]string
	// numerics holds each optimizer's declared version.
	numerics map[string]int64
}

// readCode is called while the process lives, which may have made some of the files.
func readCode(source Source, description *proto.DescribeResponse) (*code, error) {
	c := &code{sums: map[string]string{}, numerics: map[string]int64{}}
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
	var seen []os.FileInfo
	for _, path := range append([]string{source.Path}, description.GetFiles()...) {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("it names %s among its files, which is not a plain file", path)
		}
		if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		seen = append(seen, info)
		if c.sums[path], err = Checksum(path); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// hash covers the files' content alone, so a plugin that is moved keeps its results.
func (c *code) hash() string {
	sums := slices.Sorted(maps.Values(c.sums))
	if len(sums) == 1 {
		return sums[0]
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(sums, ""))))
}

func (c *code) paths() []string { return slices.Sorted(maps.Keys(c.sums)) }

// compare returns a *Changed unless the other is the same code.
func (c *code) compare(other *code, source Source) error {
	if c.hash() == other.hash() && maps.Equal(c.numerics, other.numerics) {
		return nil
	}
	for _, path := range c.paths() {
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
		before := stamps(watched)
		d, err := launchDescribed(ctx, source, command())
		after := stamps(watched)
		written := slices.IndexFunc(watched, func(path string) bool { return before[path] != after[path] })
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
	d, err := launchUnchanged(ctx, o.Source, o.code.paths(), command)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), o.code.edited(o.Source), err)
	}
	if err := o.code.compare(d.code, o.Source); err != nil {
		d.kill()
		return nil, err
	}
	return d.process, nil
}

// edited returns a *Changed if an edit explains why the plugin no longer starts.
func (c *code) edited(source Source) error {
	if source.Bundled {
		return nil
	}
	for _, path := range c.paths() {
		if sum, err := Checksum(path); err == nil && sum != c.sums[path] {
			return &Changed{What: path}
		}
	}
	return nil
}

func stamps(paths []string) map[string]string {
	all := map[string]string{}
	for _, path := range paths {
		all[path] = stamp(path)
	}
	return all
}
