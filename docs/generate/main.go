// Generate writes docs/optimizers.md from what the bundled plugins say of themselves.
package main

//go:generate go run .

import (
	"bytes"
	"context"
	_ "embed"
	"log"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/plugins"
	"github.com/optzoo/optzoo/sdk"
)

const pagePath = "../optimizers.md"

//go:embed optimizers.md.tmpl
var layout string

func main() {
	serveIfAsked()
	subprocess.PreventStalls()
	page, err := render(context.Background())
	if err == nil {
		err = os.WriteFile(pagePath, page, 0o666)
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

func render(ctx context.Context) ([]byte, error) {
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
	functions := template.FuncMap{"trim": strings.TrimSpace, "cell": strings.NewReplacer("|", `\|`).Replace}
	var page bytes.Buffer
	err = template.Must(template.New("page").Funcs(functions).Parse(layout)).Execute(&page, optimizers)
	return page.Bytes(), err
}
