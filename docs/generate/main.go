// Generate writes docs/optimizers.md from what the bundled plugins say of themselves, and docs/leaderboard.md from the stored entries.
package main

//go:generate go run .

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/plugins"
	"github.com/optzoo/optzoo/sdk"
)

const docsFolder = ".."

//go:embed *.md.tmpl
var templates embed.FS

func main() {
	serveIfAsked()
	subprocess.PreventStalls()
	files, err := render(context.Background())
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(docsFolder, name), content, 0o666))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// serveIfAsked turns this program into a bundled plugin, when render has started it again as one.
func serveIfAsked() {
	for _, p := range plugins.All() {
		if slices.Equal(os.Args[1:], []string{"serve", p.Name}) {
			sdk.Serve(p)
			os.Exit(0)
		}
	}
}

// render gives each file by its name in docs.
func render(ctx context.Context) (map[string][]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var optimizers []*plugin.Optimizer
	for _, p := range plugins.All() {
		described, err := plugin.Describe(ctx, plugin.Source{Path: self, Args: []string{"serve", p.Name}, Bundled: true})
		if err != nil {
			return nil, err
		}
		optimizers = append(optimizers, described...)
	}
	stored, err := board.Load(board.Builtin, optimizers)
	if err != nil {
		return nil, err
	}
	files, err := renderLeaderboard(stored)
	if err != nil {
		return nil, err
	}
	files["optimizers.md"], err = execute("optimizers.md.tmpl", optimizers, template.FuncMap{"trim": strings.TrimSpace, "cell": strings.NewReplacer("|", `\|`).Replace})
	return files, err
}

func execute(name string, content any, functions template.FuncMap) ([]byte, error) {
	var page bytes.Buffer
	err := template.Must(template.New(name).Funcs(functions).ParseFS(templates, name)).Execute(&page, content)
	return page.Bytes(), err
}
