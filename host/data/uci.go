package data

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/data/download"
	"github.com/optzoo/optzoo/host/data/table"
)

// publishedTable describes a CSV file that has no published checksum.
type publishedTable struct {
	header       []string
	rows         int
	lastRow      string // if known: a file cut inside it still has the right number of rows
	target, drop []string
}

var (
	protein = &publishedTable{
		header:  slices.Concat([]string{"RMSD"}, numbered("F", 1, 9)),
		rows:    45730,
		lastRow: "18.827,12732.4,4444.36,0.34905,157.63,1788896.9474,229.459,4626.85,141,29.8118",
		target:  []string{"RMSD"},
	}
	parkinsons = &publishedTable{
		header: strings.Fields(`subject# age sex test_time motor_UPDRS total_UPDRS
			Jitter(%) Jitter(Abs) Jitter:RAP Jitter:PPQ5 Jitter:DDP
			Shimmer Shimmer(dB) Shimmer:APQ3 Shimmer:APQ5 Shimmer:APQ11 Shimmer:DDA NHR HNR RPDE DFA PPE`),
		rows:    5875,
		lastRow: "42,61,0,170.73,20.513,31.513,0.00282,2.11e-005,0.00135,0.00166,0.00406,0.01907,0.171,0.00946,0.01154,0.0147,0.02839,0.008172,23.259,0.58608,0.57077,0.15336",
		target:  []string{"total_UPDRS"},
		drop:    []string{"motor_UPDRS"},
	}
	ctSlices = &publishedTable{
		header: slices.Concat([]string{"patientId"}, numbered("value", 0, 383), []string{"reference"}),
		rows:   53500,
		target: []string{"reference"},
		drop:   []string{"patientId"},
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
	last := string(content[bytes.LastIndexByte(content, '\n')+1:])
	if last != p.lastRow && strings.HasPrefix(p.lastRow, last) {
		return errors.New("it ends inside its last row")
	}
	return nil
}

// read parses a checked file. A recipe that names no columns gets the set's usual ones.
func (p *publishedTable) read(file download.Content, recipe Recipe) (*Examples, error) {
	if recipe.Target == nil && !recipe.Reconstruct {
		recipe.Target = p.target
		recipe.Drop = slices.Concat(p.drop, recipe.Drop)
	}
	rows, err := table.Read(file.Path, file.Bytes, recipe.columns(), table.Dialect{Separator: ",", Decimal: "."})
	if err != nil {
		return nil, err
	}
	return fromTable(file.Path, rows, recipe)
}
