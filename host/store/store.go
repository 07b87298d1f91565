// Package store keeps results on disk. A result folder holds
//
//	manifest.json       what the latest run consists of
//	trials/ID.json      one file for each trial, named by all that determines it
//	checkpoints/ID      the state of each unfinished long trial
//	running/WORK.json   how far each trial under way has come
//
// Every file is written atomically, and carries a version and a checksum.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/optzoo/optzoo/internal/usage"
)

const (
	trialsDir      = "trials"
	checkpointsDir = "checkpoints"
)

// Folder is the path of a result folder.
type Folder string

// Path joins names to the folder's path.
func (f Folder) Path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// ManifestPath is where the manifest is kept.
func (f Folder) ManifestPath() string { return f.Path("manifest.json") }

// ResultPath is where the result of the trial with this ID is kept.
func (f Folder) ResultPath(id string) string { return f.Path(trialsDir, id+".json") }

// CheckpointPath is where the trial with this ID keeps its state until it ends.
func (f Folder) CheckpointPath(id string) string { return f.Path(checkpointsDir, id) }

// WriteResult stores a result under its key's ID.
func (f Folder) WriteResult(result *Result) error {
	return writeRecord(f.ResultPath(result.Key.ID()), result)
}

// ReadResult reads one result. The error is fs.ErrNotExist if there is none, and otherwise a *Damage.
func (f Folder) ReadResult(id string) (*Result, error) {
	path := f.ResultPath(id)
	result, err := readRecord[Result](path)
	if err != nil {
		return nil, err
	}
	if err := result.check(); err != nil {
		return nil, &Damage{Path: path, Cause: err}
	}
	if actual := result.Key.ID(); actual != id {
		return nil, &Damage{Path: path, Cause: fmt.Errorf("it holds another trial, %s", actual)}
	}
	return result, nil
}

// WriteManifest replaces the folder's manifest.
func (f Folder) WriteManifest(manifest *Manifest) error {
	return writeRecord(f.ManifestPath(), manifest)
}

// UpdateManifest replaces the manifest by what update makes of it, with no other run's update in
// between. Update is given nil if there is none that can be read.
func (f Folder) UpdateManifest(update func(earlier *Manifest) *Manifest) error {
	// Some clusters' file systems have no locks. A run there is still safe by itself.
	if unlock, err := lockedfile.MutexAt(f.Path(".manifest.lock")).Lock(); err == nil {
		defer unlock()
	}
	earlier, _ := f.readManifest()
	return f.WriteManifest(update(earlier))
}

// ReadResults fills in those of a row's results that can be read.
func (f Folder) ReadResults(row *Row) {
	for _, trials := range [][]Trial{row.Tuning, row.Final} {
		for i := range trials {
			trials[i].Result, _ = f.ReadResult(trials[i].ID)
		}
	}
}

// Run is a manifest with its results filled in.
type Run struct {
	Manifest
	Dir string
	// Damaged lists the files that could not be read. Their trials have no Result.
	Damaged []*Damage
	// Missing counts the trials that have no file.
	Missing int
	// Unfinished holds the trials that are under way.
	Unfinished Unfinished
}

// Load reads the latest run in a folder. Only a missing or damaged manifest is an error.
func Load(dir string) (*Run, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, usage.Errorf("%s is a file; name the folder that `bench run --out` wrote", dir)
	}
	folder := Folder(dir)
	manifest, err := folder.readManifest()
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(dir); err != nil {
			return nil, usage.Errorf("no result folder at %s", dir)
		}
		return nil, usage.Errorf("%s has no manifest.json; name the folder that `bench run --out` wrote", dir)
	}
	if err != nil {
		return nil, usage.Errorf("%w; running the suite again into this folder rebuilds it from the stored trials", err)
	}
	run := &Run{Manifest: *manifest, Dir: dir, Unfinished: folder.ReadUnfinished()}
	run.readResults(folder)
	return run, nil
}

func (r *Run) readResults(folder Folder) {
	trials := slices.Collect(r.AllTrials())
	failures := make([]error, len(trials))
	readers := runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for reader := range readers {
		group.Go(func() {
			for i := reader; i < len(trials); i += readers {
				trials[i].Result, failures[i] = folder.ReadResult(trials[i].ID)
			}
		})
	}
	group.Wait()

	for _, err := range failures {
		if damage, ok := errors.AsType[*Damage](err); ok {
			r.Damaged = append(r.Damaged, damage)
		} else if err != nil {
			r.Missing++
		}
	}
}
