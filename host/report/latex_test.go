package report_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
)

const preamble = `\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}\begin{document}`

var float = regexp.MustCompile(`(?s)\\begin\{table\}.*?\\end\{table\}`)

func TestEachLaTeXTableStandsAlone(t *testing.T) {
	tables, labels := float.FindAllString(render(t, rt.Example(), report.LaTeX), -1), map[string]bool{}
	for _, table := range tables {
		labels[regexp.MustCompile(`\\caption\{.+\}\n\\label\{(.+)\}`).FindStringSubmatch(table)[1]] = true
	}
	if len(labels) != len(tables) || !labels["tab:example-digits"] {
		t.Fatalf("%d tables have the labels %v", len(tables), labels)
	}
	for _, want := range []string{`median of 6 seeds, with its 95\% confidence interval`, `\textbf{96.85\%`, `& 95.15\%`, "the model has only one stage"} {
		if !strings.Contains(tables[0], want) {
			t.Errorf("no %s in\n%s", want, tables[0])
		}
	}
}

func TestLaTeXCompiles(t *testing.T) {
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip("pdflatex is not on PATH")
	}
	t.Parallel()
	body := float.FindString(render(t, rt.Timed(), report.LaTeX)) + // one table, cut out of its report
		render(t, rt.Example(), report.LaTeX) + render(t, rt.Named(rt.Hostile), report.LaTeX) +
		`\clearpage` + render(t, rt.Zoo(20, 1, 0, 1), report.LaTeX) // more floats than LaTeX can hold back
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "paper.tex"), []byte(preamble+body+`\end{document}`), 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "-draftmode", "paper.tex")
	command.Dir = dir
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	if labels := string(read(t, filepath.Join(dir, "paper.aux"))); !strings.Contains(labels, `\newlabel{tab:example-houses}{{1}`) {
		t.Errorf("the first table can't be referred to:\n%s", labels)
	}
}
