// Command results writes the pages on the papers' experiments from the reports
// that scripts/experiments stores in docs/results.
//
//	results          writes docs/results.md and docs/results/tables.md
//	results -plans   prints each experiment's name and command
//	results -cases   prints the cases of `bench speed` that the costs rest on
package main

//go:generate go run -C ../.. ./scripts/results

import (
	"bytes"
	"embed"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/suite/metric"
)

//go:embed *.md.tmpl
var templates embed.FS

// pages maps each template to its page.
var pages = map[string]string{
	"results.md.tmpl": filepath.Join("docs", "results.md"),
	"tables.md.tmpl":  filepath.Join("docs", "results", "tables.md"),
}

func main() {
	cases := flag.Bool("cases", false, "print the cases of `bench speed` that the costs rest on")
	listPlans := flag.Bool("plans", false, "print each experiment's name and command")
	flag.Parse()
	if *listPlans {
		for _, p := range plans {
			fmt.Println(p.Name, p.Command())
		}
	} else if err := run(*cases); err != nil {
		log.Fatal(err)
	}
}

func run(onlyCases bool) error {
	stored, err := load(filepath.Join("docs", "results"))
	if err != nil {
		return err
	}
	if onlyCases {
		cases, err := stored.cases()
		fmt.Println(strings.Join(cases, "\n"))
		return err
	}
	files, err := stored.files()
	if err != nil {
		return err
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// files gives the content of each page, by its path.
func (e *experiments) files() (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for name, path := range pages {
		if files[path], err = e.render(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (e *experiments) render(name string) ([]byte, error) {
	parsed, err := template.New(name).Funcs(template.FuncMap{
		"standing": standing, "subject": subject, "size": size, "checks": checks,
		"row": rowOf, "score": score, "speedUp": speedUp, "failures": failures,
		"label": label, "hyperparameters": hyperparameters, "unlike": unlike,
		"name": metric.Metric.Title, "value": figure.Value, "number": figure.Number, "words": strings.Fields,
	}).ParseFS(templates, name)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = parsed.Execute(&page, e)
	return page.Bytes(), err
}
