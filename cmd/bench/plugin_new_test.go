package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/optzoo/optzoo"

func (d desk) checkout() string {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	d.must(err)
	return root
}

func (d desk) read(name string) string {
	d.Helper()
	content, err := os.ReadFile(d.path(name))
	d.must(err)
	return string(content)
}

func TestANewGoPluginPassesTheChecksAndCompilesNoHost(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.start("plugin", "new", "My_1.x").exits(0)
	d.dir = d.path("My_1.x")
	d.startProgram("go", "build").exits(0)
	d.start("plugin", "check", "./optzoo-plugin-My_1.x").exits(0)
	const recipe = "schedule=wsd,warmup=2,clip_grad=1,weight_decay=0.1,weight_decay_on=matrices,embedding_mult=2,vector_mult=2,output_mult=2"
	d.start("train", "rosenbrock", "--plugin=./optzoo-plugin-My_1.x", "--opt=My_1.x:"+recipe, "--steps=5").exits(0)

	packages := d.startProgram("go", "list", "-deps").exits(0).stdout.String()
	if !strings.Contains(packages, module+"/sdk") || strings.Contains(packages, module+"/host") {
		t.Errorf("it is built from:\n%s", packages)
	}
	if unformatted := d.startProgram("gofmt", "-l", ".").exits(0).stdout.String(); unformatted != "" {
		t.Errorf("gofmt would change %s", unformatted)
	}
}

func TestANewGoPluginPassesItsOwnTest(t *testing.T) {
	if os.Getenv("OPTZOO_TEST_SLOW") == "" {
		t.Skip("it builds bench again; set OPTZOO_TEST_SLOW=1")
	}
	t.Parallel()
	d := newDesk(t, nil)
	d.start("plugin", "new", "mine", "--sdk", d.checkout()).exits(0)
	d.dir = d.path("mine")
	d.startProgram("go", "test").exits(0)

	d.write(map[string]string{"main.go": strings.Replace(d.read("main.go"), "Plus(g.", "Minus(g.", 1)})
	if output := d.startProgram("go", "test").exits(1).stdout.String(); !strings.Contains(output, "FAIL  mine: descent") {
		t.Errorf("with the wrong sign, its test says:\n%s", output)
	}
}

func TestANewPythonPluginPassesItsOwnTest(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil).withPython()
	d.start("plugin", "new", "mine", "--lang=python").exits(0)
	d.dir = d.path("mine")
	d.startProgram(os.Getenv("OPTZOO_TEST_PYTHON"), "-m", "unittest").exits(0, "Ran 1 test")
}

// withPython makes the interpreter of OPTZOO_TEST_PYTHON the python3 of PATH, or skips the test.
func (d desk) withPython() desk {
	python := os.Getenv("OPTZOO_TEST_PYTHON")
	if python == "" {
		d.Skip("set OPTZOO_TEST_PYTHON to a Python with grpcio, protobuf, NumPy and PyTorch")
	}
	python, err := exec.LookPath(python)
	d.must(err)
	return d.with("PATH=" + filepath.Dir(python) + string(os.PathListSeparator) + os.Getenv("PATH"))
}

func TestPluginNewExplainsMistakesAndWritesNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.must(os.Mkdir(d.path("taken"), 0o777))
	d.write(map[string]string{"taken/main.go": "precious"})
	for complaint, calls := range map[string][][]string{
		"can't name a plugin":    {{""}, {"."}, {".."}, {"a/b"}, {"../out"}, {"a b"}, {"a."}, {`a"b`}, {"é"}, {strings.Repeat("a", 65)}},
		"already exists":         {{"taken"}, {"taken", "--lang=python"}, {"waves.csv"}},
		"a bundled optimizer":    {{"adam"}},
		`did you mean "python"?`: {{"mine", "--lang=pyton"}},
		"no checkout of optzoo":  {{"mine", "--sdk=taken"}, {"mine", "--sdk=nowhere"}},
		"accepts 1 arg":          {{}, {"a", "b"}},
	} {
		for _, args := range calls {
			d.start(append([]string{"plugin", "new"}, args...)...).exits(exitUsage, complaint)
		}
	}
	if files := append(d.glob("*"), d.glob("*/*")...); len(files) != 4 || d.read("taken/main.go") != "precious" {
		t.Errorf("the folder now has %v", files)
	}
}
