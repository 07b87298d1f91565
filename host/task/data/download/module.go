package download

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Module is a Go module that ships a bundle's files.
type Module struct {
	Path   string // with its @version
	Folder string // inside the module
}

// copyFromModule goes through the go command, so that the user's proxy settings and module cache serve.
func (c Cache) copyFromModule(ctx context.Context, b Bundle) error {
	c.say("Fetching the Go module %s", b.Module.Path)
	dir, err := downloadModule(ctx, b.Module.Path)
	if err == nil {
		err = c.installEach(b, func(file File) ([]byte, error) {
			return os.ReadFile(filepath.Join(dir, b.Module.Folder, file.Name))
		})
	}
	if err != nil {
		return fmt.Errorf("go mod download %s: %w", b.Module.Path, err)
	}
	return nil
}

func downloadModule(ctx context.Context, path string) (dir string, err error) {
	// An empty module of its own keeps the command from touching the user's go.mod and go.sum.
	scratch, err := os.MkdirTemp("", "optzoo-module-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := os.WriteFile(filepath.Join(scratch, "go.mod"), []byte("module scratch\n"), 0o666); err != nil {
		return "", err
	}
	command := exec.CommandContext(ctx, "go", "mod", "download", "-json", path)
	command.Dir = scratch
	command.Env = append(command.Environ(), "GO111MODULE=on", "GOWORK=off")
	command.WaitDelay = time.Second
	output, runErr := command.Output()

	var result struct{ Dir, Error string }
	decodeErr := json.Unmarshal(output, &result)
	if result.Error != "" {
		return "", errors.New(result.Error)
	}
	if exit, ok := errors.AsType[*exec.ExitError](runErr); ok {
		return "", fmt.Errorf("%w: %s", exit, bytes.TrimSpace(exit.Stderr))
	}
	return result.Dir, cmp.Or(runErr, decodeErr)
}
