package spec

import (
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

func TestParseGivesCanonicalText(t *testing.T) {
	for text, want := range map[string]string{
		"relu":                         "relu",
		"sgdm:":                        "sgdm",
		"sgdm: momentum = 0.5, lr=1, ": "sgdm:lr=1,momentum=0.5",
	} {
		got, err := Parse(text)
		if err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseRefusesBrokenText(t *testing.T) {
	for _, text := range []string{"", ":lr=1", "sgd:lr", "sgd:lr=", "sgd:=1", "sgd:lr=1,lr=2"} {
		if _, err := Parse(text); !usage.Is(err) {
			t.Errorf("Parse(%q) gave error %v, want a usage error", text, err)
		}
	}
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	first := Spec{Name: "sgdm", Settings: map[string]string{"lr": "1", "momentum": "0.5"}}
	second := first.With(map[string]string{"lr": "2"})
	if first.String() != "sgdm:lr=1,momentum=0.5" || second.String() != "sgdm:lr=2,momentum=0.5" {
		t.Errorf("got %v and %v", first, second)
	}
}
