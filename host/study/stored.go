package study

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/optzoo/optzoo/host/store"
)

// advance takes each row as far as the folder's results go.
func (s *Study) advance(warn func(error)) error {
	stored, err := s.lookup(warn)
	if err != nil {
		return err
	}
	for _, c := range s.cells() {
		if err := c.advance(stored, s.seeds); err != nil {
			return err
		}
	}
	return nil
}

// lookup gives a stored result that settles a job, or nil.
type lookup func(*Job) *store.Result

func (s *Study) lookup(warn func(error)) (lookup, error) {
	folder := s.options.Folder
	if !s.options.Remote {
		return func(job *Job) *store.Result { return job.Stored(folder, warn) }, nil
	}
	ids, err := folder.IDsByWork()
	return func(job *Job) *store.Result { return job.storedAs(ids[job.Work], folder, warn) }, err
}

// fill gives stored results to the orders that have none, and returns those that still lack one.
func (stored lookup) fill(orders []order) (missing []order) {
	for _, o := range orders {
		if o.entry.Result != nil {
			continue
		}
		if result := stored(o.job); result != nil {
			o.fill(result)
		} else {
			missing = append(missing, o)
		}
	}
	return missing
}

// Stored returns the job's result on this type of machine, if the folder has one that settles it.
func (j *Job) Stored(folder store.Folder, warn func(error)) *store.Result {
	return j.storedAs([]string{j.trial.Key().ID()}, folder, warn)
}

// storedAs returns the first of these results that settles the job, if any does.
func (j *Job) storedAs(ids []string, folder store.Folder, warn func(error)) *store.Result {
	for _, id := range ids {
		result, err := folder.ReadResult(id)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			warn(fmt.Errorf("%w; its trial runs again", err))
		case j.Limits.Settles(result):
			return result
		}
	}
	return nil
}
