package document

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const (
	latexPreface     = `% For \input into a document that loads booktabs, graphicx and fontenc (T1). Each table also stands alone.`
	latexShrinkToFit = `\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%`
	// LaTeX gives up when 52 floats wait for their page.
	mostWaitingFloats = 40
)

// WriteLaTeX writes the sections as a fragment for a paper. Each table is a float that
// holds all it needs: a caption, a label, and the footnotes that it refers to.
func WriteLaTeX(w io.Writer, sections []Section) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, latexPreface)
	labels, floats := Slugs{}, 0
	for _, section := range sections {
		if len(section.Tables) == 0 {
			fmt.Fprintf(out, "\n\\subsection*{%s}\n", latexText(section.Title))
			for _, line := range slices.Concat(section.Lines, section.listLines()) {
				fmt.Fprintf(out, "\\noindent %s\\par\n", latexText(line))
			}
		}
		for _, table := range section.Tables {
			writeFloat(out, section, table, labels.Claim(table.Subject...))
			if floats++; floats%mostWaitingFloats == 0 {
				fmt.Fprintln(out, `\clearpage`)
			}
		}
	}
	return out.Flush()
}

// writeFloat puts the section's lines in the caption, and its lists under the table.
func writeFloat(w io.Writer, section Section, table Table, label string) {
	var caption []string
	for _, part := range slices.Concat([]string{section.Title, table.Caption}, section.Lines, []string{table.Key}) {
		if part != "" {
			caption = append(caption, strings.TrimSuffix(part, ".")+".")
		}
	}
	fmt.Fprintf(w, "\n\\begin{table}[!htbp]\n\\centering\n\\caption{%s}\n\\label{tab:%s}\n\\smallskip\n", latexText(strings.Join(caption, " ")), label)
	writeTabular(w, table)

	var below []string
	for _, note := range table.notes() {
		below = append(below, fmt.Sprintf(`\textsuperscript{%d}%s`, note, latexText(section.Notes[note-1])))
	}
	for _, line := range section.listLines() {
		below = append(below, latexText(line))
	}
	if below != nil {
		fmt.Fprintf(w, "\\par\\smallskip\n{\\footnotesize\\raggedright\n%s\\par}\n", strings.Join(below, "\\par\n"))
	}
	fmt.Fprintln(w, `\end{table}`)
}

// listLines runs each list together, since a table's notes have little room.
func (s Section) listLines() []string {
	var lines []string
	for _, list := range s.Lists {
		lines = append(lines, list.Line())
	}
	return lines
}

// notes lists the footnotes that the table refers to.
func (t Table) notes() []int {
	var notes []int
	for _, cell := range slices.Concat(t.Rows...) {
		notes = append(notes, cell.Notes...)
	}
	slices.Sort(notes)
	return slices.Compact(notes)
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
	fmt.Fprintln(w, latexShrinkToFit)
	fmt.Fprintf(w, "\\begin{tabular}{%s}\n\\toprule\n%s\n\\midrule\n", alignment, latexRow(titles))
	for _, row := range table.Rows {
		fmt.Fprintln(w, latexRow(row))
	}
	fmt.Fprintln(w, "\\bottomrule\n\\end{tabular}}")
}

func latexRow(row []Cell) string {
	texts := make([]string, len(row))
	for i, cell := range row {
		texts[i] = latexText(cell.Text)
		if cell.Best {
			texts[i] = `\textbf{` + texts[i] + `}`
		}
		texts[i] += spaced(latexText(cell.Interval))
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
