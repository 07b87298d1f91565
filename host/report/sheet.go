package report

import (
	"encoding/csv"
	"encoding/json"
	"io"

	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/internal/usage"
)

// Sheet holds findings that are not those of one run, such as a leaderboard, ready for a report's formats.
type Sheet struct {
	// The first of the Sections gives the title. Only a web page has the Charts.
	Sections []document.Section
	Charts   []chart.Chart
	// Records are the lines of the CSV, with the header. A number in them must not be negative.
	Records [][]string
	JSON    any
}

// SheetFormats lists the names of the formats that a Sheet has.
func SheetFormats() []string { return usage.Texts([]Format{Table, Markdown, CSV, JSON, HTML, LaTeX}) }

// Write writes the sheet in one of SheetFormats.
func (s Sheet) Write(w io.Writer, format Format) error {
	switch format {
	case Table:
		return document.WriteTerminal(w, s.Sections)
	case Markdown:
		return document.WriteMarkdown(w, s.Sections)
	case LaTeX:
		return document.WriteLaTeX(w, s.Sections)
	case CSV:
		return s.writeCSV(w)
	case JSON:
		return json.NewEncoder(w).Encode(s.JSON)
	case HTML:
		content := map[string]any{"Policy": pagePolicy, "Overview": s.Sections[0], "Sections": s.Sections[1:], "Charts": s.Charts}
		return pageLayout().ExecuteTemplate(w, "sheet", content)
	}
	return usage.Unknown("format", string(format), SheetFormats())
}

func (s Sheet) writeCSV(w io.Writer) error {
	lines := make([][]string, len(s.Records))
	for i, record := range s.Records {
		for _, cell := range record {
			lines[i] = append(lines[i], csvText(cell))
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}
