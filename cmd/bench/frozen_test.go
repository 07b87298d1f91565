package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// frozenDesk has a copy of a folder of testdata: a suite, its task, and in out/ what an earlier release made of them.
// In v1 the odd plugin crashed at faultStep and left a checkpoint. v1-refine was tuned by the first version of refine.
// These files must never be made again.
func frozenDesk(t *testing.T, name string) desk {
	t.Parallel()
	d := desk{T: t, dir: t.TempDir()}
	d.must(os.CopyFS(d.dir, os.DirFS(filepath.Join("testdata", name))))
	return d
}

func TestResultsOfEarlierReleasesOpen(t *testing.T) {
	for name, wanted := range map[string]map[string][]string{
		"v1": {
			"table": {"1 ok", "1 crashed", "1 diverged", "Claim (undecided)", "2 tuning trials", "80 steps"},
			"json":  {`"tuner": "halton"`, `"rate": true`},
		},
		"v1-refine": {
			"table": {"1 ok", "a tuning budget of 8 full runs", "lr=0.2"},
			"json":  {"0.308859265081152,\n", "0.4552185543036973\n"}, // the finalists' mean scores
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := frozenDesk(t, name)
			d.readsWhole()
			for format, texts := range wanted {
				d.start("report", "out", "--format="+format).prints(texts...)
			}
			d.start("compare", "out", "out").exits(0)
		})
	}
}

func TestANewRowJoinsAnEarlierReleasesOnlyUnderTheSameTuner(t *testing.T) {
	for name, want := range map[string]struct {
		flags, rows []string
		note        string
	}{
		"v1":        {[]string{"--tuner=halton"}, []string{"sgdm", "odd", "wild", "unfit", "adam"}, "did not record the suite's settings"},
		"v1-refine": {nil, []string{"adam"}, "differs in its tuner"},
	} {
		t.Run(name, func(t *testing.T) {
			d := frozenDesk(t, name)
			d.start(append([]string{"run", "s.toml", d.oddFlag(), "--opt=adam", "--out=out"}, want.flags...)...).exits(0, want.note)
			if rows := labels(d.load("out")); !slices.Equal(rows, want.rows) {
				t.Errorf("the rows are %v, want %v", rows, want.rows)
			}
		})
	}
}

// readsWhole checks that nothing in the files of out/ is lost in reading them.
func (d desk) readsWhole() {
	run := d.load("out")
	folder := store.Folder(run.Dir)
	records := map[string]any{folder.ManifestPath(): run.Manifest}
	for entry := range run.AllTrials() {
		records[folder.ResultPath(entry.ID)] = entry.Result
	}
	if len(records) != 1+len(d.glob("out/trials/*")) || run.Missing > 0 {
		d.Fatalf("%d files were read, and %d are missing", len(records), run.Missing)
	}
	for path, record := range records {
		var stored struct{ Record any }
		var read any
		content, err := os.ReadFile(path)
		d.must(err)
		d.must(json.Unmarshal(content, &stored))
		content, err = json.Marshal(record)
		d.must(err)
		d.must(json.Unmarshal(content, &read))
		if lost := firstLost("record", stored.Record, read); lost != "" {
			d.Errorf("%s: %s was not read as it was written", path, lost)
		}
	}
}

// firstLost names a part of a JSON value that read lacks or has otherwise. It may have more: formats grow.
func firstLost(name string, stored, read any) string {
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := read.(map[string]any)
		for key, value := range stored {
			if lost := firstLost(name+"."+key, value, fields[key]); lost != "" {
				return lost
			}
		}
	case []any:
		items, _ := read.([]any)
		if len(items) != len(stored) {
			return name
		}
		for i, value := range stored {
			if lost := firstLost(fmt.Sprintf("%s[%d]", name, i), value, items[i]); lost != "" {
				return lost
			}
		}
	default:
		if !reflect.DeepEqual(stored, read) {
			return name
		}
	}
	return ""
}

func TestACheckpointOfVersion1Resumes(t *testing.T) {
	d := frozenDesk(t, "v1")
	args := []string{"run", "s.toml", d.oddFlag(), "--opt=odd", "--trials=0", "--threads=1"}
	d.start(append(args, "--out=unbroken")...).exits(0)
	unbroken := finals(d.load("unbroken"))[0]

	// A key names the processor and the plugin's file, so the checkpoint is given today's.
	folder := store.Folder(d.path("out"))
	d.must(folder.ReadCheckpoint(filepath.Base(d.glob("out/checkpoints/*")[0]), func(frozen *bufio.Reader) error {
		var state map[string]map[string]any
		line, err := frozen.ReadBytes('\n')
		d.must(err)
		d.must(json.Unmarshal(line, &state))
		state["result"]["key"] = unbroken.Key
		return folder.WriteCheckpoint(unbroken.Key.ID(), func(w io.Writer) error {
			d.must(json.NewEncoder(w).Encode(state))
			_, err := io.Copy(w, frozen)
			return err
		})
	}))

	d.start(append(args, "--out=out")...).exits(0)
	resumed := finals(d.load("out"))[0]
	got, want := resumed.History.Scores[metric.TrainLoss], unbroken.History.Scores[metric.TrainLoss]
	// The first half ran on another processor, whose last bits may differ.
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-4*b }
	if resumed.ResumedAt != faultStep || !slices.EqualFunc(got, want, near) {
		t.Errorf("from step %d on, the losses are %v, want %v", resumed.ResumedAt, got, want)
	}
}
