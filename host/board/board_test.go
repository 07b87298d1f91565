package board_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/board/boardtest"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/stats"
)

func near(got stats.Summary, median, low, high float64) bool {
	return math.Abs(got.Median-median)+math.Abs(got.Low-low)+math.Abs(got.High-high) < 1e-4
}

func TestAScoreIsAGeometricMeanThatStopsAtTheEndsOfTheScale(t *testing.T) {
	for name, c := range map[string]struct {
		second               float64
		change               func(*board.Measurement)
		median, low, high    float64
		seconds              float64
		failed, above, below int
	}{
		"on the scale": {second: 2, median: 2, low: 2, high: 2, seconds: 1},
		"above it":     {second: 32, median: math.Sqrt(8), low: math.Sqrt(8), high: math.Sqrt(8), seconds: math.Sqrt(2), above: 6},
		"below it":     {second: 0.01, median: math.Sqrt(0.5), low: math.Sqrt(0.5), high: math.Sqrt(0.5), seconds: math.Sqrt(0.125), below: 6},
		"one seed failed": {
			second: 2, change: func(m *board.Measurement) { m.Scores[3] = nil },
			median: 2, low: math.Sqrt(0.5), high: 2, seconds: 1, failed: 1,
		},
		"not applicable, and so at the highest cost": {
			second: 2, change: func(m *board.Measurement) { clear(m.Scores); m.StepCost = 0 },
			median: math.Sqrt(0.5), low: math.Sqrt(0.5), high: math.Sqrt(0.5), seconds: math.Sqrt(0.5) / 4, failed: 6,
		},
	} {
		b := boardtest.New(t, "first", "second")
		entry := boardtest.Entry(t, b, "mine", 2, c.second)
		entry.Measurements[0].StepCost = 4
		if c.change != nil {
			c.change(entry.Measurements[1])
		}
		got := b.Standings(board.Tuned, entry)[0]
		if !near(got.Steps, c.median, c.low, c.high) || math.Abs(got.Seconds().Median-c.seconds) > 1e-4 {
			t.Errorf("%s: got %+v", name, got.Score)
		}
		if w := got.Workloads[1]; w.Failed != c.failed || w.Above != c.above || w.Below != c.below {
			t.Errorf("%s: got %+v", name, w)
		}
	}
}

func TestTheTuningNoiseOfEachSideWidensTheInterval(t *testing.T) {
	const noise = 0.05
	b := boardtest.New(t, "only")
	entry := boardtest.Entry(t, b, "mine", 1)
	entry.Measurements[0].TuningNoise = noise
	high := math.Exp2(noise * boardtest.Loss(1, 6))
	if got := b.Standings(board.Tuned, entry)[0].Steps; !near(got, 1, 1, high) {
		t.Errorf("with the entry's noise: got %+v, want up to %v", got, high)
	}
	for _, m := range b.Reference.Measurements {
		m.TuningNoise = noise
	}
	low := math.Exp2(-noise / (1 - noise) * boardtest.Loss(1, 6))
	if got := b.Standings(board.Tuned, entry)[0].Steps; !near(got, 1, low, high) {
		t.Errorf("with both: got %+v, want from %v to %v", got, low, high)
	}
}

func TestFilesThatAreMalformedOrStaleAreLeftOut(t *testing.T) {
	b := boardtest.New(t, "first", "second")
	load := func(numerics string) *board.Board {
		loaded, err := board.Load(b.Suite.File, []*plugin.Optimizer{{Name: "mine", Numerics: numerics, Source: plugin.Source{Bundled: true}}})
		if err != nil {
			t.Fatal(err)
		}
		return loaded
	}
	save := func(entry *board.Entry, name string) {
		if err := entry.Save(filepath.Join(b.Folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	refuses := func(loaded *board.Board, faults int, want string) {
		t.Helper()
		if len(loaded.Faults) != faults || !strings.Contains(loaded.Faults[0].Error(), want) {
			t.Errorf("got the faults %v, want %d with %q", loaded.Faults, faults, want)
		}
	}
	save(b.Reference, "reference.json")
	for want, change := range map[string]func(*board.Entry){
		"format version 2":          func(e *board.Entry) { e.Version++ },
		"not an entry":              func(e *board.Entry) { e.Measurements[0] = nil },
		"it is for version":         func(e *board.Entry) { e.BoardVersion++ },
		"host's numerics":           func(e *board.Entry) { e.HostNumerics-- },
		"lacks its name":            func(e *board.Entry) { e.Machines = nil },
		"unknown track":             func(e *board.Entry) { e.Track = "open" },
		"tuning budget is 2":        func(e *board.Entry) { e.Budget++ },
		"tuning seed is 1":          func(e *board.Entry) { e.TuningSeed++ },
		"the reference is adamw":    func(e *board.Entry) { e.Track = b.Reference.Track },
		"on second, it needs one":   func(e *board.Entry) { e.Measurements = e.Measurements[:1] },
		"on first, it has 5 scores": func(e *board.Entry) { e.Measurements[0].Scores = e.Measurements[0].Scores[1:] },
		"step cost is 0":            func(e *board.Entry) { e.Measurements[0].StepCost = 0 },
		"tuning noise is -1":        func(e *board.Entry) { e.Measurements[0].TuningNoise = -1 },
	} {
		entry := boardtest.Entry(t, b, "mine", 1, 2)
		change(entry)
		save(entry, "mine.json")
		refuses(load("1"), 1, want)
	}

	save(boardtest.Entry(t, b, "mine", 1, 2), "mine.json")
	if sound := load("1"); sound.Faults != nil || sound.Reference == nil || len(sound.Missing(board.Tuned)) != 1 || len(sound.Missing(board.Defaults)) != 2 {
		t.Errorf("a sound board has the faults %v, and lacks %v", sound.Faults, sound.Missing(board.Tuned))
	}
	refuses(load("2"), 1, "the numerics version of mine is 2")
	save(boardtest.Entry(t, b, "mine", 1, 2), "twin.json")
	refuses(load("1"), 1, "another file")

	text, _ := os.ReadFile(b.Suite.File)
	for _, change := range []string{"batch = 7", "recipe.settings = 'clip_grad=2'", "perturb = 0.5"} {
		if err := os.WriteFile(b.Suite.File, []byte(string(text)+change), 0o666); err != nil {
			t.Fatal(err)
		}
		refuses(load("1"), 3, "on second, it is stale: the workload has changed")
	}
}

func TestAChangedRowMakesItsEntryStale(t *testing.T) {
	b := boardtest.New(t, "first", "second")
	text, _ := os.ReadFile(b.Suite.File)
	with := func(addition string) *board.Board {
		if err := os.WriteFile(b.Suite.File, []byte(string(text)+addition), 0o666); err != nil {
			t.Fatal(err)
		}
		loaded, err := board.Load(b.Suite.File, nil)
		if err != nil {
			t.Fatal(err)
		}
		return loaded
	}
	const row, search = "[[optimizer]]\nspec = 'mine'\n", "lr = { low = 1, high = 2 }\n"
	for addition, staleUntuned := range map[string]bool{
		row + "search." + search:              false,
		"search.mine." + search + row:         false,
		"[[optimizer]]\nspec = 'mine:lr=1'\n": true,
	} {
		entry, changed := boardtest.Entry(t, b, "mine", 1, 2), with(addition)
		if err := changed.Check(entry); err == nil || !strings.Contains(err.Error(), "other settings or ranges") {
			t.Errorf("%q: an older entry gets %v", addition, err)
		}
		if err := errors.Join(changed.Check(boardtest.Entry(t, changed, "mine", 1, 2)), changed.Check(boardtest.Entry(t, b, "other", 1, 2))); err != nil {
			t.Errorf("%q: %v", addition, err)
		}
		entry.Track, entry.Budget = board.Defaults, 0
		if err := changed.Check(entry); (err != nil) != staleUntuned {
			t.Errorf("%q: an older entry on the defaults track gets %v", addition, err)
		}
	}
}

func TestAWorkloadBelowTheScaleShowsNoFigure(t *testing.T) {
	b := boardtest.New(t, "first", "second")
	scores := b.Standings(board.Tuned, boardtest.Entry(t, b, "mine", 2, 0.01))[0].Workloads
	var section document.Section
	if on, below := scores[0].Cell(&section), scores[1].Cell(&section); on.Text != "×2.00" || below.Text != "too slow" || below.Interval != "" {
		t.Errorf("got %+v and %+v", on, below)
	}
}

func TestANameStaysTextInEveryFormat(t *testing.T) {
	const name = "=1+1<script>\x1b[2J$x$"
	b := boardtest.New(t, "only")
	sheet := b.Sheet(board.Tracks(), boardtest.Entry(t, b, name, 2))
	for format, unsafe := range map[report.Format]string{
		report.Table: "\x1b", report.Markdown: "<script>", report.HTML: "<script>", report.CSV: "\n=", report.LaTeX: "$x$", report.JSON: "\x1b",
	} {
		var text strings.Builder
		if err := sheet.Write(&text, format); err != nil || !strings.Contains(text.String(), "script") || strings.Contains(text.String(), unsafe) {
			t.Errorf("%s: %v\n%s", format, err, &text)
		}
	}
}
