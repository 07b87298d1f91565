package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/optzoo/optzoo/host/store"
)

// printWatched prints what was measured at a watched trial's last evaluation.
func printWatched(w io.Writer, result *store.Result) error {
	parts, steps := result.WatchedParts(), result.History.Steps
	if len(parts) == 0 {
		return nil
	}
	last := steps[len(steps)-1]
	cell := func(part store.Part, quantity store.Quantity) string {
		if value, ok := part.Curves[quantity].At(last); ok {
			return fmt.Sprintf("%.4g", value)
		}
		return "–"
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nsharpness at step %d: %s\n", last, cell(parts[0], store.Sharpness))
	fmt.Fprintln(table, "block\trole\tgradient RMS\tweight RMS\tupdate/weight\tcosine")
	for _, part := range parts {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", oneLine(cmp.Or(part.Name, "all")), cmp.Or(part.Role, "all"),
			cell(part, store.GradientRMS), cell(part, store.WeightRMS), cell(part, store.UpdateRatio), cell(part, store.Cosine))
	}
	return table.Flush()
}
