package plugin

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/optzoo/optzoo/internal/usage"
)

// Prefix begins the name of a plugin that is found on PATH.
const Prefix = "optzoo-plugin-"

// Catalog is every optimizer that can be run. It is safe for concurrent use.
type Catalog struct {
	bundled []Source
	paths   []string

	mutex      sync.Mutex
	optimizers []*Optimizer
}

// NewCatalog lists the bundled plugins, those at paths, and those on PATH. It
// starts them only when it is first asked.
func NewCatalog(bundled []Source, paths []string) *Catalog {
	return &Catalog{bundled: bundled, paths: paths}
}

// All returns the optimizers, the bundled ones first. A plugin that can't be
// used, or two optimizers of one name, give a usage error.
func (c *Catalog) All(ctx context.Context) (_ []*Optimizer, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.optimizers == nil {
		c.optimizers, err = c.load(ctx)
	}
	return c.optimizers, err
}

// Find returns the optimizer of that name.
func (c *Catalog) Find(ctx context.Context, name string) (*Optimizer, error) {
	all, err := c.All(ctx)
	if err != nil {
		return nil, err
	}
	return usage.Find("optimizer", name, all, func(o *Optimizer) string { return o.Name })
}

func (c *Catalog) load(ctx context.Context) ([]*Optimizer, error) {
	sources, err := c.sources()
	if err != nil {
		return nil, err
	}
	described := make([][]*Optimizer, len(sources))
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, source := range sources {
		group.Go(func() (err error) {
			described[i], err = Describe(ctx, source)
			return unusable(source, err)
		})
	}
	if err := group.Wait(); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}

	all, owners := slices.Concat(described...), map[string]Source{}
	for _, o := range all {
		if owner, taken := owners[o.Name]; taken {
			return nil, usage.Errorf("%v and %v both have an optimizer named %q; rename one", owner, o.Source, o.Name)
		}
		owners[o.Name] = o.Source
	}
	return all, nil
}

func unusable(source Source, err error) error {
	if err == nil {
		return nil
	}
	if crash, ok := errors.AsType[*Crash](err); ok && crash.Stderr != "" {
		return usage.Errorf("%v: %w\nThe end of its output:\n%s", source, err, strings.TrimSpace(crash.Stderr))
	}
	return usage.Errorf("%v: %w", source, err)
}

func (c *Catalog) sources() ([]Source, error) {
	sources := slices.Clone(c.bundled)
	var seen []os.FileInfo
	for _, path := range slices.Concat(c.paths, onPath()) {
		source, err := At(path)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(source.Path)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			sources, seen = append(sources, source), append(seen, info)
		}
	}
	return sources, nil
}

// At returns the third-party plugin at path, or a usage error if that is no program.
func At(path string) (Source, error) {
	absolute, err := filepath.Abs(path)
	if err == nil {
		absolute, err = exec.LookPath(absolute)
	}
	if err != nil {
		return Source{}, usage.Errorf("plugin %s is not a program that can be run: %w", path, errors.Unwrap(err))
	}
	return Source{Path: absolute}, nil
}

// onPath finds plugins as a shell would: of several with one name, the first.
func onPath() (paths []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // PATH often names folders that don't exist
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), Prefix) {
				continue
			}
			if path, err := exec.LookPath(entry.Name()); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
