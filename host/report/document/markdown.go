package document

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// WriteMarkdown writes the sections in GitHub's dialect. The first one's title heads the page.
func WriteMarkdown(w io.Writer, sections []Section) error {
	out := bufio.NewWriter(w)
	for i, section := range sections {
		heading := "\n##"
		if i == 0 {
			heading = "#"
		}
		fmt.Fprintln(out, heading, markdownText(section.Title))
		for _, line := range section.Lines {
			fmt.Fprintf(out, "\n%s\n", markdownParagraph(line))
		}
		for _, table := range section.Tables {
			writePiped(out, table)
		}
		for n, note := range section.Notes {
			fmt.Fprintf(out, "\n%s %s\n", superscript(n+1), markdownText(note))
		}
		for _, list := range section.Lists {
			fmt.Fprintf(out, "\n%s\n", markdownParagraph(list.Title))
			for i, item := range list.Items {
				if i == 0 {
					fmt.Fprintln(out)
				}
				fmt.Fprintln(out, "-", markdownParagraph(item))
			}
		}
	}
	return out.Flush()
}

func writePiped(w io.Writer, table Table) {
	if table.Caption != "" {
		fmt.Fprintf(w, "\n%s\n", markdownParagraph(table.Caption))
	}
	titles, rule := "|", "|"
	for _, column := range table.Columns {
		titles += " " + markdownText(column.Title) + " |"
		if column.Numeric {
			rule += " ---: |"
		} else {
			rule += " --- |"
		}
	}
	fmt.Fprintf(w, "\n%s\n%s\n", titles, rule)
	for _, row := range table.Rows {
		for _, cell := range row {
			fmt.Fprintf(w, "| %s%s%s ", markdownText(cell.Text), spaced(cell.Interval), marks(cell.Notes))
		}
		fmt.Fprintln(w, "|")
	}
}

// markdownEscapes covers inline markup, and the bare addresses that GitHub would turn into links.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", `*`, `\*`, `_`, `\_`, `~`, `\~`, `$`, `\$`, `#`, `\#`, `|`, `\|`,
	`[`, `\[`, `]`, `\]`, `<`, `&lt;`, `>`, `&gt;`, `&`, `&amp;`,
	`@`, `\@`, `://`, `\://`, `www.`, `www\.`,
)

func markdownText(text string) string { return markdownEscapes.Replace(Printable(text)) }

// listMarker matches what would start a list or a rule at the head of a line.
var listMarker = regexp.MustCompile(`^(\d*)([-+.)])`)

func markdownParagraph(text string) string {
	return listMarker.ReplaceAllString(markdownText(strings.TrimSpace(text)), `$1\$2`)
}
