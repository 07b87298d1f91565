package task

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/tomlfile"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/suites"
)

// The limits of a task file, which keep a whole chain of them quick to read.
const (
	maxKeys       = 1000
	longestChain  = 16 // of files that one extends
	maxChainBytes = 2 * tomlfile.MaxBytes
)

// Names lists the built-in tasks, sorted.
func Names() []string { return tomlfile.Names(suites.Tasks) }

// Find reads and checks a built-in task or a task file. It loads no data. Its errors are usage errors.
func Find(nameOrPath string) (*Task, error) {
	from, err := locate(nameOrPath, "")
	if err != nil {
		return nil, err
	}
	content, chain, err := from.decode(nil, maxChainBytes)
	if err != nil {
		return nil, err
	}
	task, err := content.task()
	if err != nil {
		return nil, usage.Errorf("%s: %w", from.file, err)
	}
	task.Origin, task.file, task.chain = from.origin, from.file, chain
	return task, nil
}

// location is where a task's text is.
type location struct {
	origin  string // a built-in name or an absolute path
	file    string // as the user would call it
	builtIn bool
}

// locate takes a name for a built-in task, unless it looks like a path or is a file in folder.
func locate(nameOrPath, folder string) (location, error) {
	if slices.Contains(Names(), nameOrPath) {
		return location{origin: nameOrPath, file: nameOrPath + tomlfile.Extension, builtIn: true}, nil
	}
	path := inFolder(folder, nameOrPath)
	if info, err := os.Stat(path); !tomlfile.IsPath(nameOrPath) && (err != nil || info.IsDir()) {
		return location{}, usage.Unknown("task", nameOrPath, Names())
	}
	absolute, err := filepath.Abs(path)
	return location{origin: absolute, file: path}, err
}

func inFolder(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func (l location) read() ([]byte, error) {
	if l.builtIn {
		return fs.ReadFile(suites.Tasks, l.file)
	}
	return tomlfile.Read(l.file)
}

// decode reads the file over the one that it extends. The extenders are the files that led here,
// and room is the bytes that they left. It also lists the user's files that it has read.
func (l location) decode(extenders []string, room int) (own *file, chain []string, err error) {
	if slices.Contains(extenders, l.origin) {
		return nil, nil, usage.Errorf("%s extends itself", l.file)
	}
	if len(extenders) > longestChain {
		return nil, nil, usage.Errorf("%s passes the limit of %d files that a task may extend", l.file, longestChain)
	}
	text, err := l.read()
	if err != nil {
		return nil, nil, err
	}
	if len(text) > room {
		return nil, nil, usage.Errorf("%s passes the limit of 2 MiB for a task and the files that it extends", l.file)
	}
	own = new(file)
	if err := tomlfile.DecodeUpTo(maxKeys, l.file, text, own); err != nil {
		return nil, nil, err
	}
	if err := own.Recipe.Check(); err != nil {
		return nil, nil, usage.Errorf("%s: %w", l.file, err)
	}
	own.Name = cmp.Or(own.Name, strings.TrimSuffix(filepath.Base(l.file), filepath.Ext(l.file)))
	own.resolvePaths(filepath.Dir(l.file))
	if !l.builtIn {
		chain = []string{l.file}
	}
	if own.Extends == "" {
		return own, chain, nil
	}
	parent, err := locate(own.Extends, filepath.Dir(l.file))
	if err != nil {
		return nil, nil, usage.Errorf("%s: extends: %w", l.file, err)
	}
	base, ancestors, err := parent.decode(append(extenders, l.origin), room-len(text))
	if err != nil {
		return nil, nil, usage.Errorf("%s: extends: %w", l.file, err)
	}
	own.inherit(base)
	return own, append(chain, ancestors...), nil
}
