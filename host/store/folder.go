package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/optzoo/optzoo/internal/atomicfile"
)

// abandonedAfter is how long a partial file must lie untouched before it is
// taken for a killed writer's. A younger one may be a cluster job's.
const abandonedAfter = 10 * time.Minute

// Prepare makes the folder, and clears away what killed writers left in it.
// It refuses the folder of a later release.
func (f Folder) Prepare() error {
	_, err := readRecord[struct{}](f.ManifestPath())
	if damage, damaged := errors.AsType[*Damage](err); damaged {
		if later, is := errors.AsType[laterVersion](damage.Cause); is {
			return fmt.Errorf("a run would overwrite %s: %w; upgrade bench, or choose another folder with --out", damage.Path, later)
		}
	}
	if err := os.MkdirAll(f.Path(trialsDir), 0o777); err != nil {
		return fmt.Errorf("making the result folder: %w", err)
	}
	for _, dir := range []string{f.Path(), f.Path(trialsDir), f.Path(checkpointsDir), f.Path(runningDir)} {
		entries, _ := os.ReadDir(dir) // a folder that isn't there has nothing to clear
		for _, entry := range entries {
			if !atomicfile.IsPartial(entry.Name()) {
				continue
			}
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
	return nil
}

// IDsByWork lists the stored trials by Key.Work: the same work may have run on several types of CPU.
func (f Folder) IDsByWork() (map[string][]string, error) {
	entries, err := os.ReadDir(f.Path(trialsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids := map[string][]string{}
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			work, _, _ := strings.Cut(id, "-")
			ids[work] = append(ids[work], id)
		}
	}
	return ids, nil
}
