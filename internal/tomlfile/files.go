package tomlfile

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// Extension ends the name of a TOML file.
const Extension = ".toml"

// IsPath tells the path of a user's file from the name of a built-in one.
func IsPath(nameOrPath string) bool {
	return strings.EqualFold(filepath.Ext(nameOrPath), Extension) || strings.ContainsAny(nameOrPath, `/\`)
}

// Stem is a name, or a file's name without its folder and extension.
func Stem(nameOrPath string) string {
	if !IsPath(nameOrPath) {
		return nameOrPath
	}
	return strings.TrimSuffix(filepath.Base(nameOrPath), filepath.Ext(nameOrPath))
}

// Names lists the stems of the TOML files at the top of a folder, sorted.
func Names(folder fs.FS) []string {
	names, _ := fs.Glob(folder, "*"+Extension) // fails only on a malformed pattern
	for i, name := range names {
		names[i] = Stem(name)
	}
	slices.Sort(names)
	return names
}

// Read returns a user's file, or enough of a longer one for Decode to refuse it. Its error is a usage error.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	return content, nil
}
