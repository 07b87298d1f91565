package usage

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

func TestMarkSurvivesWrapping(t *testing.T) {
	if !Is(fmt.Errorf("houses.toml: %w", Errorf("no target"))) {
		t.Error("a wrapped mistake lost its mark")
	}
	if Is(fs.ErrPermission) {
		t.Error("a plain error counts as a mistake")
	}
}

func TestUnknownOffersOnlyNearNames(t *testing.T) {
	for name, want := range map[string]string{
		"taget": `unknown key "taget"; did you mean "target"? (choices: drop, target)`,
		"DROP":  `unknown key "DROP"; did you mean "drop"? (choices: drop, target)`,
		"zzz":   `unknown key "zzz" (choices: drop, target)`,
	} {
		if got := Unknown("key", name, []string{"drop", "target"}).Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLongNamesAndListsGiveAShortAnswer(t *testing.T) {
	long := strings.Repeat("x", 500_000)
	if _, ok := Nearest(long, []string{long + "y"}); ok {
		t.Error("compared two names of half a million letters")
	}
	message := Unknown("class", long, slices.Repeat([]string{"cat"}, 5000)).Error()
	if len(message) > 1000 || !strings.HasSuffix(message, "cat and 4900 more)") {
		t.Errorf("got %.1000s", message)
	}
}
