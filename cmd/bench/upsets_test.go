//go:build linux

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

func TestALimitOnFilesIsNamedAndIsNoVerdictOnAnOptimizer(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{
		"wide.toml": strings.Replace(wavesTask, "out=8", "out=200", 1),
		"s.toml":    "seeds = 1\ntrials = 0\ntask = [{ task = 'wide.toml' }]\noptimizer = [{ spec = 'kfac' }]",
	})
	// In blocks of 512 bytes: room for nothing, not for the model, and not for the optimizer's state.
	for _, blocks := range []string{"0", "2", "256"} {
		call := d.startProgram("sh", "-c", "ulimit -f "+blocks+"; exec bench run s.toml --out=out").exits(1, "`ulimit -f` limits files to")
		if strings.Contains(call.stdout.String(), "n/a") {
			t.Errorf("under %s blocks, the table is\n%s", blocks, &call.stdout)
		}
	}
}

func TestBenchMayBeRebuiltWhileItRuns(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	d.write(map[string]string{"new": "#!/bin/sh\nexit 9\n"})
	d.startProgram("cp", d.program("bench"), "bench").exits(0)
	// The plugin is started a second time for its trial, which comes before that of the bundled optimizer.
	d.write(map[string]string{"plugin": "#!/bin/sh\n[ -e started ] && mv new bench\n: >started\nexec odd-plugin\n"})
	d.startProgram("chmod", "+x", "plugin", "new").exits(0)

	d.startProgram(d.path("bench"), "run", "s.toml", "--out=out", "--plugin=./plugin").exits(0)
	if r := finals(d.load("out"))[1]; r.Status != store.OK || len(d.glob("new")) > 0 {
		t.Errorf("the bundled optimizer is %s: %s", r.Status, r.Cause)
	}
}

func TestAPluginEditedInARunStoresNothingUnderItsOldKey(t *testing.T) {
	t.Parallel()
	const edits = "#!/bin/sh\n[ -e started ] && [ -e edited ] && cp -p plugin saved && mv edited plugin\n: >started\nexec odd-plugin\n"
	d := newDesk(t, map[string]string{"s.toml": pairSuite, "plugin": edits, "edited": "#!/bin/sh\nexec odd-plugin\n"})
	d.startProgram("chmod", "+x", "plugin", "edited").exits(0)
	args := []string{"run", "s.toml", "--out=out", "--plugin=./plugin", "--seeds=2"}
	d.start(args...).exits(1, "plugin has changed since this command began")
	d.must(os.Rename(d.path("saved"), d.path("plugin")))
	d.start(args...).exits(0, "2 to run, 2 already stored")
}
