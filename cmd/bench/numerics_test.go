package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/hardware"
)

var updateNumerics = flag.Bool("update-numerics", false, "record the bits of optimizers that are new, or whose numerics version has changed")

const updateCommand = "go test ./cmd/bench -run TestBits -update-numerics"

// numericsFiles cover the kinds of layer, two losses, and both precisions' paths through the host.
var numericsFiles = map[string]string{
	"pictures.csv": picturesCSV(),
	"pictures.toml": `loss = "cross_entropy"
batch = 8
steps = 12
data = { train = "pictures.csv", target = ["class"] }
[model]
input = [1, 6, 6]
layers = [
  "conv:out=4,size=3,pad=1", "batchnorm", "relu", "maxpool:size=2", "residual:out=4",
  "flatten", "dropout:p=0.1", "linear:out=20", "sigmoid", "linear:out=3",
]`,
	"s.toml": `seeds = 1
points = 1
every_optimizer = true
trials = 0
task = [{ task = "pictures.toml" }, { task = "waves.toml", steps = 12, batch = 60 }]
optimizer = [
  { spec = "sgdm", tasks = ["pictures"] },
  { spec = "sgdm", tasks = ["waves"], label = "sgdm-float16", precision = "float16" },
]`,
}

func picturesCSV() string {
	var text strings.Builder
	for pixel := range 36 {
		fmt.Fprintf(&text, "p%d,", pixel)
	}
	text.WriteString("class\n")
	for row := range 24 {
		for pixel := range 36 {
			fmt.Fprintf(&text, "%d,", (row*row+pixel*(row%3+2)+pixel*pixel)%17)
		}
		fmt.Fprintln(&text, row%3)
	}
	return text.String()
}

// fingerprint is a hash of an optimizer's results, and the versions that they were computed under.
type fingerprint struct {
	Versions string `json:"versions"`
	Bits     string `json:"bits"`
}

// Stored results are reused for as long as the numerics versions stay the same, so the bits must too.
// Each set of kernels has a file of its own. To start one afresh, delete it and update.
func TestBitsChangeOnlyWithANumericsVersion(t *testing.T) {
	t.Parallel()
	sets := []string{hardware.ISA()}
	if *updateNumerics || os.Getenv("OPTZOO_TEST_SLOW") != "" {
		sets = map[string][]string{"avx512": {"avx512", "avx2"}, "avx2": {"avx2"}, "neon": {"neon"}}[hardware.ISA()]
		sets = append(sets, "go")
	}
	for _, isa := range sets {
		t.Run(isa, func(t *testing.T) {
			d := newDesk(t, numericsFiles).with("OPTZOO_ISA=" + isa)
			path := filepath.Join("testdata", "numerics", arithmetic()+"-"+isa+".json")
			recorded := map[string]fingerprint{}
			switch content, err := os.ReadFile(path); {
			case !errors.Is(err, fs.ErrNotExist):
				d.must(errors.Join(err, json.Unmarshal(content, &recorded)))
			case *updateNumerics:
			case arithmetic() == "amd64":
				t.Fatalf("%v; run: %s", err, updateCommand)
			default:
				t.Skipf("no bits are recorded for this arithmetic; to record them, run: %s", updateCommand)
			}
			d.start("run", "s.toml", "--out=out", "--threads=1").exits(0)
			computed := fingerprints(d.load("out"))

			for _, fault := range compareFingerprints(recorded, computed, *updateNumerics) {
				t.Error(fault)
			}
			if *updateNumerics && !t.Failed() {
				content, err := json.MarshalIndent(computed, "", "  ")
				d.must(errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)))
				d.must(os.WriteFile(path, append(content, '\n'), 0o666))
			}
		})
	}
}

// arithmetic names what decides, beside the kernels, where Go code fuses a product with a sum:
// the compiler does from GOAMD64=v3 on, and package math does if the processor can.
func arithmetic() string {
	name := runtime.GOARCH
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "GOAMD64" && setting.Value != "v1" {
				name += setting.Value
			}
		}
	}
	if runtime.GOARCH == "amd64" && !cpuid.CPU.Supports(cpuid.AVX, cpuid.FMA3) {
		name += "-nofma"
	}
	return name
}

func fingerprints(run *store.Run) map[string]fingerprint {
	prints := map[string]fingerprint{}
	for _, r := range finals(run) {
		if strings.Contains(r.Key.OptimizerNumerics, "-") {
			continue // a plugin on PATH, whose version ends in its hash
		}
		sum := sha256.Sum256(fmt.Append(nil, prints[r.Key.Optimizer].Bits, r.Status, r.Weights, r.Final))
		prints[r.Key.Optimizer] = fingerprint{
			Versions: fmt.Sprintf("host %d, optimizer %s", r.Key.HostNumerics, r.Key.OptimizerNumerics),
			Bits:     fmt.Sprintf("%x", sum[:8]),
		}
	}
	return prints
}

func compareFingerprints(recorded, computed map[string]fingerprint, updating bool) (faults []string) {
	for _, name := range slices.Sorted(maps.Keys(computed)) {
		was, is := recorded[name], computed[name]
		switch {
		case was.Versions == is.Versions && was.Bits != is.Bits:
			faults = append(faults, fmt.Sprintf("%s gives other bits under the same versions (%s). Raise its Definition.Numerics, "+
				"or machine.Numerics if the host changed, then run: %s", name, is.Versions, updateCommand))
		case was.Versions != is.Versions && !updating:
			faults = append(faults, fmt.Sprintf("%s has no record under its versions (%s). Run: %s", name, is.Versions, updateCommand))
		}
	}
	for name := range recorded {
		if _, ran := computed[name]; !ran && !updating {
			faults = append(faults, name+" has a record, and did not run")
		}
	}
	return faults
}

func TestUpdatingCannotHideChangedBits(t *testing.T) {
	recorded := map[string]fingerprint{"sgd": {"1", "aa"}}
	for _, c := range []struct {
		computed fingerprint
		updating bool
		faults   int
	}{
		{fingerprint{"1", "aa"}, false, 0},
		{fingerprint{"1", "bb"}, false, 1},
		{fingerprint{"1", "bb"}, true, 1},
		{fingerprint{"2", "bb"}, false, 1},
		{fingerprint{"2", "bb"}, true, 0},
	} {
		if faults := compareFingerprints(recorded, map[string]fingerprint{"sgd": c.computed}, c.updating); len(faults) != c.faults {
			t.Errorf("%+v gave %q", c, faults)
		}
	}
}
