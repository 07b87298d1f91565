//go:build unix

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

var fencedCode = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")

// tutorialSections has the sections of docs/plugins.md that a reader of each language follows.
var tutorialSections = map[string][]string{
	"go":     {"In Go", "Finding plugins"},
	"python": {"In Python", "Finding plugins"},
}

func TestTutorialInGo(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.with("OPTZOO=" + d.checkout()).followTutorial("go")
}

func TestTutorialInPython(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil).withPython()

	// pip builds inside the folder that it installs, so it gets a copy.
	copied := d.path("a checkout")
	d.must(os.CopyFS(filepath.Join(copied, "sdk"), os.DirFS(filepath.Join(d.checkout(), "sdk"))))
	d.startProgram("cp", filepath.Join(d.checkout(), "go.mod"), filepath.Join(d.checkout(), "go.sum"), copied).exits(0)

	// The tutorial's new environment borrows the interpreter's packages, and downloads nothing.
	const printPackages = "import os, site; print(os.pathsep.join(site.getsitepackages()), end='')"
	packages := d.startProgram(os.Getenv("OPTZOO_TEST_PYTHON"), "-c", printPackages).exits(0).stdout.String()
	const isolationOff = "PIP_NO_BUILD_ISOLATION=0" // pip reads this one backward
	d.with("OPTZOO="+copied, "PYTHONPATH="+packages, "PIP_NO_INDEX=1", "PIP_REQUIRE_VIRTUALENV=1", isolationOff).followTutorial("python")
}

// followTutorial runs a language's code as one script. `bench run` is cut to one
// short task, unless slow tests are on and OPTZOO_DATA says where MNIST is.
func (d desk) followTutorial(language string) {
	runFlags := "--task rosenbrock --seeds 2 --steps 100"
	if data := os.Getenv("OPTZOO_DATA"); data != "" && os.Getenv("OPTZOO_TEST_SLOW") != "" {
		runFlags = ""
		d.env = append(d.env, "OPTZOO_DATA="+data)
	}
	script := fmt.Sprintf(`bench() { [ "$1" = run ] && set -- "$@" %s; command bench "$@" --offline; }`+"\n", runFlags)
	for _, section := range tutorialSections[language] {
		script += tutorialScripts(d)[section]
	}
	output := d.startProgram("bash", "-ec", script).exits(0).stdout.String()

	for _, row := range []string{"layerwise", "adam"} {
		if !regexp.MustCompile(`(?m)^\W*` + row + ` .*\d`).MatchString(output) {
			d.Errorf("no table has a row for %s:\n%s", row, output)
		}
	}
	for _, r := range finals(d.load("layerwise/results/quick")) {
		if r.Status != store.OK {
			d.Errorf("%s is %s on %s: %s", r.Row, r.Status, r.Task, r.Cause)
		}
	}
}

// tutorialScripts turns each section's code into shell. A block is sh, or is marked with the file=NAME that it becomes.
func tutorialScripts(d desk) map[string]string {
	page, err := os.ReadFile(filepath.Join(d.checkout(), "docs", "plugins.md"))
	d.must(err)
	scripts := map[string]string{}
	for section := range strings.SplitSeq(string(page), "\n## ") {
		title, _, _ := strings.Cut(section, "\n")
		for _, block := range fencedCode.FindAllStringSubmatch(section, -1) {
			info, code := block[1], block[2]
			if _, file, ok := strings.Cut(info, " file="); ok {
				code = fmt.Sprintf("cat >%s <<'END'\n%sEND\n", file, code)
			} else if info != "sh" {
				d.Fatalf("%s: a block marked %q can't be run", title, info)
			}
			scripts[title] += code
		}
	}
	return scripts
}

func TestAllOfTheTutorialsCodeIsRun(t *testing.T) {
	followed := slices.Concat(tutorialSections["go"], tutorialSections["python"])
	slices.Sort(followed)
	withCode := slices.Sorted(maps.Keys(tutorialScripts(desk{T: t})))
	if !slices.Equal(withCode, slices.Compact(followed)) {
		t.Errorf("the sections with code are %q, and the tests follow %v", withCode, tutorialSections)
	}
}
