package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/optzoo/optzoo/internal/hardware"
)

// rebuilt copies a program, with a byte more at its end.
func (d desk) rebuilt(name string) string {
	original := d.program(name)
	content, err := os.ReadFile(original)
	d.must(err)
	path := d.path(filepath.Base(original))
	d.must(os.WriteFile(path, append(content, 0), 0o777))
	return path
}

// The other parts of a key are in testdata/script/run.txtar. This test is not parallel:
// a process that another test forks meanwhile would hold a new program open for writing.
func TestResultsOutlastARebuiltBenchButNotARebuiltPluginOrOtherKernels(t *testing.T) {
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	run := []string{"run", "s.toml", "--out=out", "--offline"}
	d.start(append(run, d.oddFlag())...).exits(0, "2 to run")
	d.startProgram(d.rebuilt("bench"), append(run, d.oddFlag())...).exits(0, "0 to run")
	d.start(append(run, "--plugin="+d.rebuilt("odd-plugin"))...).exits(0, "1 to run, 1 already stored")
	if hardware.ISA() != "go" {
		d.with("OPTZOO_ISA=go").start(append(run, "--opt=sgdm")...).exits(0, "1 to run, 0 already stored")
	}
}
