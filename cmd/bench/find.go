package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/usage"
)

// findTask is task.Find, but says so when it is given a suite or a data file.
func findTask(name string) (*task.Task, error) {
	found, err := task.Find(name)
	if err == nil {
		return found, nil
	}
	if _, other := suite.Find(name); other == nil {
		return nil, usage.Errorf("%s is a suite, not a task; `bench run` runs it", name)
	}
	if slices.Contains([]string{".csv", ".tsv", ".gz", ".npy", ".npz"}, strings.ToLower(filepath.Ext(name))) {
		return nil, usage.Errorf("%s is data; name a task file that has it as `train` under [data] (see docs/tasks.md)", name)
	}
	return nil, err
}

// findSuite is suite.Find, but says so when it is given a task.
func findSuite(name string) (*suite.Suite, error) {
	found, err := suite.Find(name)
	if err == nil {
		return found, nil
	}
	if _, other := task.Find(name); other == nil {
		return nil, usage.Errorf("%s is a task, not a suite; to compare optimizers on it: bench run quick --task %[1]s", name)
	}
	return nil, err
}
