package main

import (
	"strings"
	"testing"
)

func TestPrecisionReplacesTheTasksAndIsShown(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": `trials = 0
seeds = 1
points = 1
task = [{ task = "waves.toml" }]
optimizer = [{ spec = "sgd" }, { spec = "sgd", label = "exact", precision = "float32" }]
[[claim]]
text = "They are alike"
relation = "better"
scope = { tuning = 0 }
compare = [{ row = "sgd", against = ["exact"] }]
`})
	output := d.start("run", "s.toml", "--out=out", "--precision=mixed").exits(0).stdout.String()
	for _, want := range []string{"with --precision mixed", "the suite's precision on"} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in\n%s", want, output)
		}
	}
	results := finals(d.load("out"))
	mixed, exact := results[0], results[1]
	if mixed.Weights == exact.Weights {
		t.Error("a row with a precision of its own ended at the same weights")
	}
	d.start("train", "waves.toml", "--opt=sgd", "--json", "--precision=mixed").prints(mixed.Weights)

	d.start("run", "s.toml", "--out=out", "--opt=exact").exits(0, "0 to run, 1 already stored")
	if rows := d.load("out").Tasks[0].Rows; len(rows) != 1 {
		t.Errorf("a table in float32 has %d rows, and so kept the mixed one", len(rows))
	}
	for _, command := range [][]string{{"run", "s.toml"}, {"train", "waves.toml", "--opt=sgd"}, {"speed", "peak"}} {
		d.start(append(command, "--precision=mixd")...).exits(2, `did you mean "mixed"`)
	}
}
