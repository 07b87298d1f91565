package download

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// turn lets one goroutine fetch at a time, so that tasks which share a set download it once.
var turn = make(chan struct{}, 1)

// fetch gets the missing files: from an archive that the user brought, the Go module, or the URL.
func (c Cache) fetch(ctx context.Context, b Bundle) error {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.Has(b) {
		return nil
	}
	if path, found := c.locate(b, b.Archive); found && b.Archive.Name != "" {
		return c.unpackFile(b, path)
	}
	err := errors.New("it is not on this machine, and --offline forbids fetching it")
	if !c.Offline {
		err = c.fetchOnline(ctx, b)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	folder := c.Folder(b)
	if b.Archive.Name != "" {
		folder = c.Dir
	}
	return fmt.Errorf("%w\nTo supply it by hand, download\n  %s\ninto %s", err, strings.Join(b.URLs(), "\n  "), folder)
}

func (c Cache) fetchOnline(ctx context.Context, b Bundle) error {
	if err := os.MkdirAll(c.Folder(b), 0o777); err != nil {
		return fmt.Errorf("%w; set OPTZOO_DATA to a folder that can be written", err)
	}
	var moduleErr error
	if b.Module.Path != "" {
		if moduleErr = c.copyFromModule(ctx, b); moduleErr == nil {
			return nil
		}
	}
	if err := c.download(ctx, b); err != nil {
		return errors.Join(moduleErr, err)
	}
	return nil
}

func (c Cache) download(ctx context.Context, b Bundle) error {
	if b.Archive.Name == "" {
		return c.installEach(b, func(file File) ([]byte, error) { return c.get(ctx, b, file) })
	}
	content, err := c.get(ctx, b, b.Archive)
	if err != nil {
		return err
	}
	if _, err := b.Archive.verify(content); err != nil {
		return fmt.Errorf("%s arrived cut off or corrupt: %w", b.Archive.Name, err)
	}
	return c.unpack(b, content)
}

// baseURL is the address of the folder that has the bundle's archive, or else its files.
func (c Cache) baseURL(b Bundle) string {
	if c.Mirror == "" {
		return b.URL
	}
	top := strings.TrimSuffix(c.Mirror, "/") + "/"
	if b.Archive.Name != "" || b.Folder == "" {
		return top
	}
	return top + b.Folder + "/"
}

func (c Cache) installEach(b Bundle, get func(File) ([]byte, error)) error {
	for _, file := range c.missing(b) {
		content, err := get(file)
		if err != nil {
			return err
		}
		if err := c.install(b, file, content); err != nil {
			return err
		}
	}
	return nil
}

func (c Cache) say(format string, args ...any) {
	if c.Progress != nil {
		fmt.Fprintf(c.Progress, format+"\n", args...)
	}
}

func (c Cache) unpackFile(b Bundle, path string) error {
	archive, err := readChecked(path, b.Archive)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.Folder(b), 0o777); err != nil {
		return err
	}
	if err := c.unpack(b, archive.Bytes); err != nil {
		return fmt.Errorf("in %s: %w", filepath.Dir(path), err)
	}
	return nil
}
