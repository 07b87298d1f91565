package document

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

// WriteTerminal writes the sections as text with ruled tables.
func WriteTerminal(w io.Writer, sections []Section) error {
	out := bufio.NewWriter(w)
	for i, section := range sections {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, Printable(section.Title))
		for _, line := range section.Lines {
			fmt.Fprintln(out, Printable(line))
		}
		for _, table := range section.Tables {
			if err := writeRuled(out, table); err != nil {
				return err
			}
		}
		for n, note := range section.Notes {
			fmt.Fprintln(out, superscript(n+1), Printable(note))
		}
		for _, list := range section.Lists {
			fmt.Fprintln(out, Printable(list.Title))
			for _, item := range list.Items {
				fmt.Fprintln(out, wrapped(Printable(item)))
			}
		}
	}
	return out.Flush()
}

func writeRuled(w io.Writer, table Table) error {
	if table.Caption != "" {
		fmt.Fprintln(w, Printable(table.Caption))
	}
	titles := make([]string, len(table.Columns))
	alignment := make([]tw.Align, len(table.Columns))
	for i, column := range table.Columns {
		titles[i], alignment[i] = Printable(column.Title), tw.AlignLeft
		if column.Numeric {
			alignment[i] = tw.AlignRight
		}
	}
	ruled := tablewriter.NewTable(w,
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithAlignment(alignment),
	)
	ruled.Header(titles)
	return errors.Join(ruled.Bulk(fitted(table)), ruled.Render())
}

// marks writes footnote numbers as benchstat does: " ¹ ³".
func marks(notes []int) string {
	var out strings.Builder
	for _, note := range notes {
		out.WriteString(" " + superscript(note))
	}
	return out.String()
}

func superscript(n int) string {
	raised := []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")
	return strings.Map(func(digit rune) rune { return raised[digit-'0'] }, strconv.Itoa(n))
}
