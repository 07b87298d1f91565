// Package board is the leaderboard. A board is a suite whose baseline has several lengths, and a folder of
// the same name. That holds the baseline's runs, which are the reference, and an entry for each optimizer.
//
// Files hold only measurements. Scores are worked out when they are shown, so a new reference needs no new entries.
package board

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/internal/tomlfile"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/suites"
)

const (
	// Builtin names the suite of the project's own board.
	Builtin = "leaderboard"
	// Version is raised when the workloads or the rules change, so that scores from before can't be compared.
	Version = 1
)

// Board is the workloads, and what has been measured on them.
type Board struct {
	Suite     *suite.Suite
	Workloads []*Workload
	// Reference is nil if there is none that can be used.
	Reference *Entry
	Entries   []*Entry
	// Faults names each file that is left out, because it is malformed or stale.
	Faults []error
	// Folder is where the files are kept. That of a built-in board is given from the repository's root.
	Folder string

	bundled []*plugin.Optimizer
}

// Load reads a built-in board, or that of a suite file. Entries of the bundled ones among the optimizers must have their Numerics.
func Load(nameOrPath string, optimizers []*plugin.Optimizer) (*Board, error) {
	found, err := suite.Find(nameOrPath)
	if err != nil {
		return nil, err
	}
	b := &Board{Suite: found, bundled: slices.DeleteFunc(slices.Clone(optimizers), func(o *plugin.Optimizer) bool { return !o.Source.Bundled })}
	if len(b.lengths()) < 2 || found.Seeds < stats.EnoughSeeds || found.Trials == 0 {
		return nil, usage.Errorf("%s is no leaderboard: that needs a baseline with lengths, a tuning budget, and at least %d seeds", found.File, stats.EnoughSeeds)
	}
	for _, listed := range found.Tasks {
		workload, err := newWorkload(found, listed)
		if err != nil {
			return nil, fmt.Errorf("%s: task %s: %w", found.File, listed.Name, err)
		}
		b.Workloads = append(b.Workloads, workload)
	}

	b.Folder = strings.TrimSuffix(nameOrPath, tomlfile.Extension)
	files := os.DirFS(b.Folder)
	if !tomlfile.IsPath(nameOrPath) {
		b.Folder = path.Join("suites", nameOrPath)
		if files, err = fs.Sub(suites.Boards, nameOrPath); err != nil {
			return nil, err
		}
	}
	names, err := fs.Glob(files, "*"+extension)
	for _, name := range names {
		if err := b.add(files, name); err != nil {
			b.Faults = append(b.Faults, fmt.Errorf("%s is left out: %w", path.Join(b.Folder, name), err))
		}
	}
	return b, err
}

func (b *Board) add(files fs.FS, name string) error {
	switch entry, err := b.read(files, name); {
	case err != nil:
		return err
	case b.Entry(entry.Track, entry.Name) != nil || entry.Track == reference && b.Reference != nil:
		return fmt.Errorf("another file has %s on the track %s", usage.Quote(entry.Name), entry.Track)
	case entry.Track == reference:
		b.Reference = entry
	default:
		b.Entries = append(b.Entries, entry)
	}
	return nil
}

func (b *Board) read(files fs.FS, name string) (*Entry, error) {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	entry, err := parse(content)
	if err != nil {
		return nil, err
	}
	return entry, b.Check(entry)
}

// ReadEntry reads and checks an entry's file, wherever it is.
func (b *Board) ReadEntry(file string) (*Entry, error) {
	entry, err := b.read(os.DirFS(filepath.Dir(file)), filepath.Base(file))
	if err == nil && entry.Track == reference {
		return nil, errors.New("it is the reference, and not an entry")
	}
	return entry, err
}

// Entry finds a stored entry, or returns nil.
func (b *Board) Entry(track Track, name string) *Entry {
	if i := slices.IndexFunc(b.Entries, func(e *Entry) bool { return e.Track == track && e.Name == name }); i >= 0 {
		return b.Entries[i]
	}
	return nil
}

// Missing names the bundled optimizers and the suite's rows that have no entry on a track.
func (b *Board) Missing(track Track) []string {
	var names []string
	for _, optimizer := range b.bundled {
		names = append(names, optimizer.Name)
	}
	for _, row := range b.Suite.Rows {
		if row.Rerun == nil && !slices.Contains(names, row.Label) {
			names = append(names, row.Label)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return b.Entry(track, name) != nil })
}

// Narrow keeps only these workloads in what the board shows and runs. It keeps all if none is named.
func (b *Board) Narrow(names []string) error {
	if len(names) > 0 {
		b.Workloads = slices.DeleteFunc(b.Workloads, func(w *Workload) bool { return !slices.Contains(names, w.Name) })
	}
	return usage.Among("workload", b.Suite.TaskNames(), names...)
}

// Partial reports whether Narrow has left some workload out.
func (b *Board) Partial() bool { return len(b.Workloads) < len(b.Suite.Tasks) }

func (b *Board) workloadNames() (names []string) {
	for _, workload := range b.Workloads {
		names = append(names, workload.Name)
	}
	return names
}

// baseline is the row that the reference is made of.
func (b *Board) baseline() suite.Row {
	label := cmp.Or(b.Suite.Baseline, b.Suite.Rows[0].Label)
	return b.Suite.Rows[max(slices.Index(b.Suite.Labels(), label), 0)]
}

// lengths are those of the reference, as ascending multiples of a workload's.
func (b *Board) lengths() []float64 {
	return slices.Sorted(slices.Values(append([]float64{1}, b.baseline().Lengths...)))
}
