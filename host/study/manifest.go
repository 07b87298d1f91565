package study

import "github.com/optzoo/optzoo/host/store"

// manifest describes the study as it stands. It is built afresh from the tables and their
// cells, each of which keeps its own record, and nothing that runs trials holds on to it.
func (r *runner) manifest() store.Manifest {
	manifest := store.Manifest{
		Suite: r.suite.Name, Summary: r.suite.Summary, Published: r.suite.Published,
		Full: r.options.Full, Command: r.options.Command, Threads: r.options.Threads, Seeds: r.seeds,
		Trials: r.tuning.Trials, Tuner: r.tuning.Tuner, TuningSeed: r.tuning.Seed, TunerVersion: r.tuning.Version(),
		Machine: r.machine, Started: r.started, Complete: r.complete, Tasks: r.Tables(),
	}
	if r.studies > 1 {
		manifest.Studies = r.studies
	}
	return manifest
}

// Tables describes the study's own rows as they stand, without those that its folder has from other runs.
func (s *Study) Tables() (tables []store.Task) {
	for _, t := range s.tables {
		tables = append(tables, t.record())
	}
	return tables
}

// publish writes the manifest, joined with the rows that the folder has from other runs.
func (r *runner) publish() (joined store.Manifest, err error) {
	var notes []error
	err = r.options.Folder.UpdateManifest(func(earlier *store.Manifest) *store.Manifest {
		joined, notes = r.join(r.manifest(), earlier)
		return &joined
	})
	for _, note := range notes {
		if !r.warned[note.Error()] {
			r.warned[note.Error()] = true
			r.observer.Warn(note)
		}
	}
	return joined, err
}
