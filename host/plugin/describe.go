package plugin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Describe starts a plugin, asks for its optimizers, and checks what it says.
// The error is a *Crash if the plugin never answered.
func Describe(ctx context.Context, source Source) ([]*Optimizer, error) {
	description, err := ask(ctx, source)
	if err != nil {
		return nil, err
	}
	if len(description.GetOptimizers()) == 0 {
		return nil, errors.New("it describes no optimizer")
	}
	hash := ""
	if !source.Bundled {
		if hash, err = hashFile(source.Path); err != nil {
			return nil, err
		}
	}

	var optimizers []*Optimizer
	for _, declared := range description.GetOptimizers() {
		o, err := newOptimizer(declared)
		if err != nil {
			return nil, fmt.Errorf("optimizer %q: %w", declared.GetName(), err)
		}
		if slices.ContainsFunc(optimizers, func(other *Optimizer) bool { return other.Name == o.Name }) {
			return nil, fmt.Errorf("it has two optimizers named %q", o.Name)
		}
		o.Plugin, o.Source = description.GetName(), source
		if !source.Bundled {
			// A script may import its rule from other files: its declared version covers those.
			o.Numerics += "-" + hash
		}
		optimizers = append(optimizers, o)
	}
	return optimizers, nil
}

func ask(ctx context.Context, source Source) (*proto.DescribeResponse, error) {
	p, err := launch(ctx, exec.Command(source.Path, source.Args...))
	if err != nil {
		return nil, err
	}
	defer func() { _ = p.close() }() // a trial's Close is what reports an unclean exit
	defer context.AfterFunc(ctx, func() { p.stop(ctx.Err()) })()
	defer p.impatience(startTimeout).Stop()

	description, err := p.Describe(p.life, new(proto.DescribeRequest))
	if err != nil {
		return nil, p.broken(err)
	}
	return description, nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
