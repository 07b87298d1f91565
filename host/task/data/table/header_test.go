package table_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

func TestARowOfDataIsNotTakenForAHeader(t *testing.T) {
	for _, c := range []struct{ content, target string }{
		{"0.5,1.25,1.75,2\n1,3,4,1\n2.5,1,3.5,0\n", "2"},
		{"0,1\n1,3\n2,5\n", "1"},
		{"1,2,3,4\n5,6,7,8\n9,10,11,12\n", "4"},
		{"0,5\n0.1,5.2\n0.2,5.4\n", "5"},
		{"0.5,1.5,1\n0.25,3,2\n1,1,0\n", "2"}, // the second row has it
		{"a,b,y\n0.5,1.5,1\n0.25,3,2\n1,1,0\n", "2"},
		{"5.1,3.5,setosa\n7,3.2,versicolor\n", "setosa"},
		{"M,0.45,15\nF,0.53,9\n", "15"},
		{"NA,0.45,1\n3,0.53,0\n", "1"},
		{"true,0.45,1\n0,0.53,0\n", "1"},
		{"red,small,yes\nred,big,no\nblue,small,yes\n", "yes"},
		{"0,5;1,25;2\n1,5;3;1\n", "2"},
		{"5.1,3.5,setosa\n7,3.2,versicolor\n", "species"},
	} {
		_, err := table.Read("h.csv", []byte(c.content), table.Columns{Targets: []string{c.target}, Labels: true}, table.Dialect{})
		if !usage.Is(err) || !strings.Contains(err.Error(), "header = false") {
			t.Errorf("%q: got %v", c.content, err)
		}
	}
}

func TestHeadersThatAreNumbers(t *testing.T) {
	for _, c := range []struct {
		content, target string
		header          table.Header
	}{
		{"0,1,2\n0.5,1.5,1\n0.25,3,2\n", "2", table.DetectHeader},
		{"0,1,2,3\n1,0,2,3\n0,0,1,1\n", "3", table.DetectHeader},
		{"2019,2020,2021\n1500,2600,1900\n2100,1800,3000\n", "2021", table.DetectHeader},
		{"400,410,420,430\n0.1,0.2,0.4,0.5\n0.3,0.2,0.1,0.1\n", "430", table.DetectHeader},
		{"400.1,402.6,sugar\n0.1,0.2,7\n0.3,0.2,9\n", "sugar", table.DetectHeader},
		{"400.1,402.6,kind\n" + strings.Repeat("0.1,0.2,pear\n0.3,0.4,plum\n", 3), "kind", table.DetectHeader},
		{"7,3,5\n1,9,2\n8,2,6\n", "5", table.HasHeader},
	} {
		got, err := table.Read("h.csv", []byte(c.content), table.Columns{Targets: []string{c.target}, Labels: true}, table.Dialect{Header: c.header})
		if err != nil || got.Rows != strings.Count(c.content, "\n")-1 {
			t.Errorf("%q: got %+v, %v", c.content, got, err)
		}
	}
	// Even header = true doesn't let a target's name pick a row out of the middle.
	_, err := table.Read("h.csv", []byte("7,3,5\n1,9,2\n8,2,6\n"), table.Columns{Targets: []string{"2"}}, table.Dialect{Header: table.HasHeader})
	if err == nil || !strings.Contains(err.Error(), "h.csv:2: this row has the names") {
		t.Errorf("got %v", err)
	}
}

var (
	noHeader = table.Dialect{Header: table.NoHeader}
	byNumber = table.Columns{Targets: []string{"-1"}, Drop: []string{"0"}}
)

func TestFilesWithoutAHeader(t *testing.T) {
	const rows = "a,1200.5,-3,2\nb,80.25,7,4\n"
	for _, pairs := range [][]string{
		{}, {"a,", "\ufeffa,"}, {"\n", "\r\n"}, {",", ";", ".", ","}, {",", "\t"}, {",", "|"}, {"a,", "\n,,,\na,"},
		{"a,", `"x;y",`, "b,", `"u;v",`}, {"a,", "x|y,"},
	} {
		content := strings.NewReplacer(pairs...).Replace(rows)
		got, err := table.Read("h.csv", []byte(content), byNumber, noHeader)
		if err != nil || !slices.Equal(got.Inputs, []float64{1200.5, -3, 80.25, 7}) || !slices.Equal(got.Targets, []float64{2, 4}) {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
	if got, err := table.Read("h.csv", []byte("1,2,\n3,4,\n"), table.Columns{Targets: []string{"1"}}, noHeader); err != nil || !slices.Equal(got.Inputs, []float64{1, 3}) {
		t.Errorf("with a last comma, got %+v, %v", got, err)
	}
	for content, want := range map[string]string{
		"id,a,b,y\n" + rows: "if it is the header, leave out header = false",
		rows + "c,1,2\n":    "h.csv:3: found 3 cells, but a usual row has 4",
		rows + "c,1,x,2\n":  `h.csv:3: column 3 ("2"): "x" is not a number`,
		"Title\n" + rows:    "h.csv:1: found 1 cells",
		"a,1,2,\nb,3,4,\n":  "-1 could be column 2 or 3",
		" \n":               "h.csv has no rows",
	} {
		if _, err := table.Read("h.csv", []byte(content), byNumber, noHeader); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzReadWithoutHeader(f *testing.F) {
	f.Add("a,1,2\n\"b\";3,4,\n")
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := table.Read("h.csv", []byte(content), byNumber, noHeader); err != nil && !usage.Is(err) {
			t.Fatal(err)
		}
	})
}
