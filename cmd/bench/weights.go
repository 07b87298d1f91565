package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/weights"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/atomicfile"
	"github.com/optzoo/optzoo/internal/usage"
)

// checkSavePath finds a --save that can't be written, or would destroy an input, before any data is read.
func checkSavePath(path string, found *task.Task) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return usage.Errorf("--save %s: there is no folder %s", path, filepath.Dir(path))
	}
	if old, err := os.Stat(path); err == nil {
		if old.IsDir() {
			return usage.Errorf("--save %s: that is a folder; name a file", path)
		}
		for _, input := range found.Files() {
			if info, err := os.Stat(input); err == nil && os.SameFile(old, info) {
				return usage.Errorf("--save %s: that would overwrite %s, which the task reads; name another file", path, input)
			}
		}
	}
	if err := atomicfile.DryRun(path, func(io.Writer) error { return nil }); err != nil {
		return usage.Errorf("--save: %w", err)
	}
	return nil
}

// connectWeights has a trial start from the file init and write the file save, where those are given.
func (a *app) connectWeights(t *trial.Trial, init, save string) error {
	if init == "" && save == "" {
		return nil
	}
	metadata, err := t.Problem.Metadata()
	if err != nil {
		return err
	}
	if init != "" {
		t.Init = func(params, buffers []float32) error { return weights.Load(init, t.Problem.Layout(), params, buffers) }
		stored, _ := weights.Metadata(init) // Load reports a file that can't be read
		if theirs, ok := stored[task.PreprocessingKey]; ok && theirs != metadata[task.PreprocessingKey] {
			a.meter.Warn(fmt.Errorf("%s was trained with other columns, scales, categories, classes or tokens than this task's data has; "+
				"the task's own are used, so the weights won't predict as they did", init))
		}
		if err := t.Problem.CompareAttention(stored); err != nil {
			a.meter.Warn(fmt.Errorf("%s: %w, so the weights won't predict as they did", init, err))
		}
	}
	if save != "" {
		if err := weights.CheckSave(save, t.Problem.Layout(), metadata); err != nil {
			return usage.Errorf("--save: %w", err)
		}
		t.Save = func(params, buffers []float32) error {
			return weights.Save(save, t.Problem.Layout(), params, buffers, metadata)
		}
	}
	return nil
}
