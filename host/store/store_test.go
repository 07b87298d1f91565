package store

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/usage"
)

func sample(seed uint64) *Result {
	random := rand.New(rand.NewPCG(seed, 0))
	result := &Result{
		Key:     Key{Optimizer: "adam", Settings: map[string]string{"lr": "0.1"}, Seed: seed},
		Row:     "two\nlines",
		Status:  OK,
		Final:   map[metric.Metric]float64{metric.TrainLoss: random.Float64()},
		History: History{Scores: map[metric.Metric][]float64{}},
	}
	h := &result.History
	for step := range 21 {
		h.Steps, h.Seconds, h.Gradients = append(h.Steps, step), append(h.Seconds, random.Float64()), append(h.Gradients, float64(step))
		for _, measure := range []metric.Metric{metric.TrainLoss, metric.TestLoss} {
			h.Scores[measure] = append(h.Scores[measure], random.Float64())
		}
	}
	return result
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// fill stores a run of one row with n seeds.
func fill(tb testing.TB, n int) (Folder, []Trial) {
	folder, trials := Folder(tb.TempDir()), make([]Trial, n)
	for i := range trials {
		result := sample(uint64(i))
		trials[i].ID = result.Key.ID()
		must(tb, folder.WriteResult(result))
	}
	must(tb, folder.WriteManifest(&Manifest{Tasks: []Task{{Rows: []Row{{Final: trials}}}}}))
	return folder, trials
}

func TestEveryPartOfAKeyIsInItsID(t *testing.T) {
	ids := map[string]bool{Key{}.ID(): true}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Key]()) {
		var key Key
		switch value := reflect.ValueOf(&key).Elem().FieldByIndex(field.Index); {
		case value.CanInt():
			value.SetInt(1)
		case value.CanUint():
			value.SetUint(1)
		case value.Kind() == reflect.String:
			value.SetString("x")
		case value.CanFloat():
			value.SetFloat(0.5)
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		default:
			value.Set(reflect.ValueOf(map[string]string{"lr": "1"}))
		}
		if ids[key.ID()] || (key.Work() == Key{}.Work()) != (field.Name == "CPU") {
			t.Errorf("%s gives the ID %s", field.Name, key.ID())
		}
		ids[key.ID()] = true
	}
}

// Stored results are found by their IDs, so those of a format version must never change.
func TestIDsAreStable(t *testing.T) {
	key := Key{Problem: "p", Optimizer: "adam", Settings: map[string]string{"lr": "1", "eps": "2"}, Seed: 3, CPU: "c"}
	if got, want := key.ID(), "0cea7792ff214b3e6cbfd887-b487d56d"; got != want {
		t.Errorf("the ID is %s, want %s", got, want)
	}
}

func TestLoadNamesDamageAndReadsTheRest(t *testing.T) {
	damages := map[string]func([]byte) []byte{
		"unexpected end":      func(b []byte) []byte { return b[:len(b)/2] },
		"checksum":            func(b []byte) []byte { return bytes.Replace(b, []byte("0."), []byte("1."), 2) },
		"format version 2":    func(b []byte) []byte { return bytes.Replace(b, []byte(":1,"), []byte(":2,"), 1) },
		"not a record":        func([]byte) []byte { return []byte("{}") },
		"invalid character":   func(b []byte) []byte { return make([]byte, len(b)) },
		"holds another trial": nil,
	}
	for want, damage := range damages {
		folder, trials := fill(t, 3)
		path := folder.ResultPath(trials[0].ID)
		if damage == nil {
			must(t, os.Rename(folder.ResultPath(trials[1].ID), path))
		} else {
			content, err := os.ReadFile(path)
			must(t, errors.Join(err, os.WriteFile(path, damage(content), 0o666), os.Remove(folder.ResultPath(trials[1].ID))))
		}
		run, err := Load(string(folder))
		must(t, err)
		if len(run.Damaged) != 1 || run.Damaged[0].Path != path || !strings.Contains(run.Damaged[0].Error(), want) || run.Missing != 1 {
			t.Errorf("%s: %v are damaged, and %d missing", want, run.Damaged, run.Missing)
		}
		if final := run.Tasks[0].Rows[0].Final; final[0].Result != nil || !reflect.DeepEqual(final[2].Result, sample(2)) {
			t.Errorf("%s: read %+v and %+v", want, final[0].Result, final[2].Result)
		}
	}
}

func TestAResultOutlastsAChangeOfLineEnds(t *testing.T) {
	folder, trials := fill(t, 1)
	path := folder.ResultPath(trials[0].ID)
	content, err := os.ReadFile(path)
	must(t, errors.Join(err, os.WriteFile(path, bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n")), 0o666)))
	_, err = folder.ReadResult(trials[0].ID)
	must(t, err)
}

func TestUnevenColumnsAreDamage(t *testing.T) {
	folder, result := Folder(t.TempDir()), sample(1)
	result.History.Seconds = nil
	must(t, folder.WriteResult(result))
	if _, err := folder.ReadResult(result.Key.ID()); err == nil || !strings.Contains(err.Error(), "differ in length") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderWithoutARunIsAUsageError(t *testing.T) {
	empty := t.TempDir()
	for _, dir := range []string{empty, empty + "-absent"} {
		if _, err := Load(dir); !usage.Is(err) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNoDamagedCheckpointIsRestored(t *testing.T) {
	folder := Folder(t.TempDir())
	var restored []byte
	read := func() error {
		restored = nil
		return folder.ReadCheckpoint("id", func(r *bufio.Reader) (err error) {
			restored, err = io.ReadAll(r)
			return err
		})
	}
	if err := read(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no checkpoint gave %v", err)
	}
	must(t, folder.WriteCheckpoint("id", func(w io.Writer) error {
		_, err := io.WriteString(w, "state")
		return err
	}))
	if err := read(); err != nil || string(restored) != "state" {
		t.Fatalf("restored %q: %v", restored, err)
	}

	sound, err := os.ReadFile(folder.CheckpointPath("id"))
	must(t, err)
	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 4
		for _, content := range [][]byte{sound[:i], flipped} {
			must(t, os.WriteFile(folder.CheckpointPath("id"), content, 0o666))
			if _, damaged := errors.AsType[*Damage](read()); !damaged || restored != nil {
				t.Errorf("%q was restored as %q", content, restored)
			}
		}
	}
}

func TestPrepareClearsOnlyAbandonedPartialFiles(t *testing.T) {
	folder := Folder(t.TempDir())
	kept := map[string]bool{".old1234567890123456789": false, ".young1234567890123456789": true, "old1234567890123456789": true}
	for name := range kept {
		must(t, os.WriteFile(folder.Path(name), nil, 0o666))
		if strings.Contains(name, "old") {
			must(t, os.Chtimes(folder.Path(name), time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
	must(t, folder.Prepare())
	for name, want := range kept {
		if _, err := os.Stat(folder.Path(name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkLoad10000(b *testing.B) {
	folder, _ := fill(b, 10_000)
	for b.Loop() {
		_, err := Load(string(folder))
		must(b, err)
	}
}
