package model

import (
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

func TestPrecisionNames(t *testing.T) {
	for name, want := range map[string]Precision{"float32": Float32, "float16": Float16, "bfloat16": BFloat16} {
		if got, err := ParsePrecision(name); err != nil || got != want || want.String() != name {
			t.Errorf("%q parses as %v, %v", name, got, err)
		}
	}
	if _, err := ParsePrecision("half"); !usage.Is(err) {
		t.Error("an unknown name parses")
	}
}
