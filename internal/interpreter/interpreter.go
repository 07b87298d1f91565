// Package interpreter chooses the Python that runs the PyTorch engine and Python plugins.
package interpreter

import (
	"bufio"
	"cmp"
	"os"
	"os/exec"
	"regexp"
)

// Variable names a Python in the environment. The command that pip installs sets it to its own.
const Variable = "OPTZOO_PYTHON"

// Chosen returns the Python that the environment names, if any.
func Chosen() string { return os.Getenv(Variable) }

// Python returns the chosen Python, or else the first on PATH.
func Python() string { return cmp.Or(Chosen(), "python3") }

var anyPython = regexp.MustCompile(`^#!\s*/usr/bin/env\s+python3?\s*$`)

// Command runs a program. A script that asks for no particular Python gets the chosen one.
func Command(path string, args ...string) *exec.Cmd {
	if Chosen() != "" && anyPython.Match(firstLine(path)) {
		return exec.Command(Chosen(), append([]string{path}, args...)...)
	}
	return exec.Command(path, args...)
}

// firstLine is empty for a file that can't be read, and starting that will say why.
func firstLine(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	line, _, _ := bufio.NewReader(file).ReadLine()
	return line
}
