package data

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/task/data/download"
	"github.com/optzoo/optzoo/host/task/data/table"
)

// publishedTable describes a CSV file that has no published checksum.
type publishedTable struct {
	header       []string
	rows         int
	lastDecimals int // of the last cell: a file cut inside it still has all its rows and cells
	target, drop []string
}

var (
	protein = &publishedTable{
		header:       slices.Concat([]string{"RMSD"}, numbered("F", 1, 9)),
		rows:         45730,
		lastDecimals: 4,
		target:       []string{"RMSD"},
	}
	parkinsons = &publishedTable{
		header: strings.Fields(`subject# age sex test_time motor_UPDRS total_UPDRS
			Jitter(%) Jitter(Abs) Jitter:RAP Jitter:PPQ5 Jitter:DDP
			Shimmer Shimmer(dB) Shimmer:APQ3 Shimmer:APQ5 Shimmer:APQ11 Shimmer:DDA NHR HNR RPDE DFA PPE`),
		rows:         5875,
		lastDecimals: 5,
		target:       []string{"total_UPDRS"},
		drop:         []string{"motor_UPDRS"},
	}
	ctSlices = &publishedTable{
		header:       slices.Concat([]string{"patientId"}, numbered("value", 0, 383), []string{"reference"}),
		rows:         53500,
		lastDecimals: 6,
		target:       []string{"reference"},
		drop:         []string{"patientId"},
	}
)

func numbered(prefix string, first, last int) []string {
	var names []string
	for i := first; i <= last; i++ {
		names = append(names, prefix+strconv.Itoa(i))
	}
	return names
}

// check tests the header, the number of rows and the number of cells. Reading tests each cell.
func (p *publishedTable) check(content []byte) error {
	endsItsLine := bytes.HasSuffix(content, []byte("\n"))
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff")))
	header, _, _ := bytes.Cut(content, []byte("\n"))
	if table.Clean(strings.ReplaceAll(string(header), `"`, "")) != strings.Join(p.header, ",") {
		return fmt.Errorf("it starts with %.40q, not with the header %s,…", header, strings.Join(p.header[:2], ","))
	}
	if rows := bytes.Count(content, []byte("\n")); rows != p.rows {
		return fmt.Errorf("it has %d rows, not %d", rows, p.rows)
	}
	if bytes.Count(content, []byte(",")) != (p.rows+1)*(len(p.header)-1) {
		return fmt.Errorf("not every row has %d cells", len(p.header))
	}
	_, decimals, _ := bytes.Cut(content[bytes.LastIndexByte(content, ',')+1:], []byte("."))
	if !endsItsLine && len(decimals) < p.lastDecimals {
		return errors.New("it ends inside its last row")
	}
	return nil
}

// read parses a checked file. A recipe that names no columns gets the set's usual ones.
func (p *publishedTable) read(file download.Content, recipe Recipe) (*Examples, error) {
	if len(recipe.Target) == 0 && !recipe.Reconstruct {
		recipe.Target = p.target
		recipe.Drop = slices.Concat(p.drop, recipe.Drop)
	}
	rows, err := table.Read(file.Path, file.Bytes, recipe.columns(), table.Dialect{Separator: ",", Decimal: "."})
	if err != nil {
		return nil, err
	}
	return fromTable(file.Path, rows, recipe)
}
