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
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// frozenDesk has a copy of testdata/v1: a suite, its task, and in out/ what version 1 of the formats made
// of them. The odd plugin crashed at faultStep and left a checkpoint. These files must never be made again.
func frozenDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{T: t, dir: t.TempDir()}
	d.must(os.CopyFS(d.dir, os.DirFS(filepath.Join("testdata", "v1"))))
	return d
}

func TestResultsOfVersion1Open(t *testing.T) {
	d := frozenDesk(t)
	run := d.load("out")
	folder := store.Folder(run.Dir)
	records := map[string]any{folder.ManifestPath(): run.Manifest}
	for entry := range run.AllTrials() {
		records[folder.ResultPath(entry.ID)] = entry.Result
	}
	if len(records) != 1+len(d.glob("out/trials/*")) || run.Missing > 0 {
		t.Fatalf("%d files were read, and %d are missing", len(records), run.Missing)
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
			t.Errorf("%s: %s was not read as it was written", path, lost)
		}
	}

	tables := d.start("report", "out").exits(0).stdout.String()
	for _, want := range []string{"1 ok", "1 crashed", "1 diverged", "Claim (undecided)"} {
		if !strings.Contains(tables, want) {
			t.Errorf("the report lacks %q:\n%s", want, tables)
		}
	}
	d.start("compare", "out", "out").exits(0)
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
	d := frozenDesk(t)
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
