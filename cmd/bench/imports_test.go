package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// hostLayers is the order of docs/architecture.md, from the top. Each has the packages in its folder and below.
var hostLayers = []string{
	"host/board", "host/study", "host/report", "host/trial", "host/store", "host/suite",
	"host/plugin", "host/machine", "host/engine", "host/task",
}

var engineFolders = []string{"host/engine/native", "host/engine/torch"}

// mayImport gives the top folders that each of these may import from. So the bundled plugins have no
// private way into the host, and the host knows none of them.
var mayImport = map[string][]string{
	"sdk":      {"sdk"},
	"plugins":  {"plugins", "sdk"},
	"host":     {"host", "internal", "sdk", "suites"},
	"internal": {"internal"},
}

// folderOf returns the index of the folder that holds a package, or -1.
func folderOf(folders []string, pkg string) int {
	return slices.IndexFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

// importFault says why one package may not import another. It is empty if it may.
func importFault(from, to string) string {
	top, _, _ := strings.Cut(from, "/")
	switch layer, engine := folderOf(hostLayers, to), folderOf(engineFolders, to); {
	case folderOf(mayImport[top], to) < 0:
		return top + " may import only from " + strings.Join(mayImport[top], ", ")
	case top == "host" && folderOf(hostLayers, from) < 0:
		return "it is in none of the host's layers"
	case layer >= 0 && layer < folderOf(hostLayers, from):
		return "that is in a higher layer"
	case engine >= 0 && engine != folderOf(engineFolders, from):
		return "only a command chooses an engine; take an engine.Provider"
	}
	return ""
}

func TestImportsFollowTheLayers(t *testing.T) {
	const module = `"github.com/optzoo/optzoo/`
	root := os.DirFS("../..")
	for top := range mayImport {
		files := 0
		err := fs.WalkDir(root, top, func(name string, _ fs.DirEntry, err error) error {
			// Tests may import anything, and so may their helpers, such as enginetest.
			pkg := path.Dir(name)
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.HasSuffix(pkg, "test") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			files++
			for _, imported := range file.Imports {
				to, ours := strings.CutPrefix(strings.TrimSuffix(imported.Path.Value, `"`), module)
				if fault := importFault(pkg, to); ours && fault != "" {
					t.Errorf("%s imports %s: %s", name, to, fault)
				}
			}
			return nil
		})
		if err != nil || files == 0 {
			t.Errorf("read %d files of %s/: %v", files, top, err)
		}
	}
}

func TestImportsAgainstTheLayersAreRefused(t *testing.T) {
	for from, to := range map[string]string{
		"plugins/sgd":       "host/machine",
		"host/study":        "plugins",
		"host/task/data":    "host/engine",
		"host/trial":        "host/engine/torch",
		"host/engine":       "host/engine/native",
		"host/engine/torch": "host/engine/native/kernel",
		"host/unlisted":     "host/task",
	} {
		if importFault(from, to) == "" {
			t.Errorf("%s may import %s", from, to)
		}
	}
}
