package document

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	latexPreface     = `% For \input into a document that loads booktabs, graphicx and fontenc (T1).`
	latexShrinkToFit = `\begin{center}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%`
)

// WriteLaTeX writes the sections as a fragment for a paper, with booktabs
// tables that shrink to the line's width.
func WriteLaTeX(w io.Writer, sections []Section) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, latexPreface)
	for _, section := range sections {
		fmt.Fprintf(out, "\n\\subsection*{%s}\n", latexText(section.Title))
		for _, line := range section.Lines {
			fmt.Fprintf(out, "\\noindent %s\\par\n", latexText(line))
		}
		for _, table := range section.Tables {
			writeTabular(out, table)
		}
		for n, note := range section.Notes {
			fmt.Fprintf(out, "{\\noindent\\footnotesize\\textsuperscript{%d}%s\\par}\n", n+1, latexText(note))
		}
	}
	return out.Flush()
}

func writeTabular(w io.Writer, table Table) {
	alignment := ""
	titles := make([]Cell, len(table.Columns))
	for i, column := range table.Columns {
		titles[i].Text = column.Title
		if column.Numeric {
			alignment += "r"
		} else {
			alignment += "l"
		}
	}
	if table.Caption != "" {
		fmt.Fprintf(w, "\\noindent %s\\par\\nopagebreak\n", latexText(table.Caption))
	}
	fmt.Fprintln(w, latexShrinkToFit)
	fmt.Fprintf(w, "\\begin{tabular}{%s}\n\\toprule\n%s\n\\midrule\n", alignment, latexRow(titles))
	for _, row := range table.Rows {
		fmt.Fprintln(w, latexRow(row))
	}
	fmt.Fprintln(w, "\\bottomrule\n\\end{tabular}}\\end{center}")
}

func latexRow(row []Cell) string {
	texts := make([]string, len(row))
	for i, cell := range row {
		texts[i] = latexText(cell.Text)
		if len(cell.Notes) > 0 {
			numbers := make([]string, len(cell.Notes))
			for n, note := range cell.Notes {
				numbers[n] = strconv.Itoa(note)
			}
			texts[i] += `\textsuperscript{` + strings.Join(numbers, ",") + `}`
		}
	}
	return strings.Join(texts, " & ") + ` \\`
}

var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`,
	`|`, `\textbar{}`, `"`, `\textquotedbl{}`, "`", `\textasciigrave{}`, `--`, `-{}-`,
	// At the head of a row, these would be read as part of the \\ before them.
	`[`, `{[}`, `]`, `{]}`, `*`, `{*}`,
	// pdfLaTeX does not know these symbols, nor the Greek letters that name hyperparameters.
	`±`, `$\pm$`, `×`, `$\times$`, `÷`, `$\div$`, `∞`, `$\infty$`, `µ`, `$\mu$`, `−`, `$-$`,
	`≤`, `$\le$`, `≥`, `$\ge$`, `→`, `$\to$`, `≈`, `$\approx$`,
	`α`, `$\alpha$`, `β`, `$\beta$`, `γ`, `$\gamma$`, `δ`, `$\delta$`, `ε`, `$\varepsilon$`,
	`ζ`, `$\zeta$`, `η`, `$\eta$`, `θ`, `$\theta$`, `ι`, `$\iota$`, `κ`, `$\kappa$`,
	`λ`, `$\lambda$`, `μ`, `$\mu$`, `ν`, `$\nu$`, `ξ`, `$\xi$`, `π`, `$\pi$`,
	`ρ`, `$\rho$`, `σ`, `$\sigma$`, `τ`, `$\tau$`, `υ`, `$\upsilon$`, `φ`, `$\varphi$`,
	`χ`, `$\chi$`, `ψ`, `$\psi$`, `ω`, `$\omega$`, `Γ`, `$\Gamma$`, `Δ`, `$\Delta$`,
	`Θ`, `$\Theta$`, `Λ`, `$\Lambda$`, `Ξ`, `$\Xi$`, `Π`, `$\Pi$`, `Σ`, `$\Sigma$`,
	`Φ`, `$\Phi$`, `Ψ`, `$\Psi$`, `Ω`, `$\Omega$`,
)

func latexText(text string) string { return latexEscapes.Replace(Printable(text)) }
