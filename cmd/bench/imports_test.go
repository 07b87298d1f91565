package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The bundled plugins have no private way into the host, and the host knows none of them.
func TestImportsKeepHostAndPluginsApart(t *testing.T) {
	const module, root = "github.com/optzoo/optzoo/", "../.."
	allowed := map[string][]string{
		"sdk":      {"sdk"},
		"plugins":  {"plugins", "sdk"},
		"host":     {"host", "internal", "sdk", "suites"},
		"internal": {"internal"},
	}
	for tree, trees := range allowed {
		files := 0
		err := fs.WalkDir(os.DirFS(root), tree, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			files++
			for _, imported := range file.Imports {
				inside, ours := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), module)
				if top, _, _ := strings.Cut(inside, "/"); ours && !slices.Contains(trees, top) {
					t.Errorf("%s imports %s; %s/ may import only from %v", path, inside, tree, trees)
				}
			}
			return nil
		})
		if err != nil || files == 0 {
			t.Errorf("read %d files of %s/: %v", files, tree, err)
		}
	}
}
