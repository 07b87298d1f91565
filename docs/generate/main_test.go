package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/board/boardtest"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	m.Run()
}

// This also fails if an entry of the leaderboard, or its reference, is malformed or stale.
func TestThePagesAreUpToDate(t *testing.T) {
	files, err := render(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, _ := os.ReadFile(filepath.Join(docsFolder, name))
		if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), bytes.ReplaceAll(want, []byte("\r"), nil)) {
			t.Errorf("docs/%s is stale; run: go generate ./docs/generate", name)
		}
	}
}

func TestTheLeaderboardShowsWhatThereIs(t *testing.T) {
	b := boardtest.New(t, languageWorkload, "other")
	b.Entries = []*board.Entry{boardtest.Entry(t, b, "muon", 2, 0.5), boardtest.Entry(t, b, "<b>|[mine](x)", 1, 1)}
	files, err := renderLeaderboard(b)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"](leaderboard.tuned.svg)", `| &lt;b&gt;\|\[mine\](x) |`, "There are no entries yet.", "on this track: `adamw`.",
		"| Muon | 3250 | ×1.52 | muon | ×2.00 [", "| Shampoo | 4100 | ×1.21 | none yet |",
	} {
		if page := string(files["leaderboard.md"]); !strings.Contains(page, want) {
			t.Errorf("the page lacks %q:\n%s", want, page)
		}
	}
	if len(files) != 2 || !bytes.Contains(files["leaderboard.tuned.svg"], []byte("&lt;b&gt;")) {
		t.Errorf("of %d files, the chart is:\n%s", len(files), files["leaderboard.tuned.svg"])
	}
}
