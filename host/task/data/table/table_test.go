package table_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

const clean = "id,größe,price,age\na,1200.5,250000,-3\nb,80.25,1234.5,7\n"

var houses = table.Columns{Targets: []string{"price"}, Drop: []string{"id"}}

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return wide
	}
	for name, content := range map[string]string{
		"clean":                   clean,
		"BOM":                     "\ufeff" + clean,
		"CRLF":                    replaced("\n", "\r\n"),
		"CR":                      replaced("\n", "\r"),
		"no last line end":        strings.TrimSpace(clean),
		"Excel's Unicode text":    utf16(unicode.LittleEndian, replaced(",", "\t", "\n", "\r\n")),
		"UTF-16BE":                utf16(unicode.BigEndian, clean),
		"Windows-1252":            replaced("öß", "\xf6\xdf"),
		"semicolons":              replaced(",", ";"),
		"bars":                    replaced(",", "|"),
		"decimal commas":          replaced(",", ";", ".", ","),
		"tabs, decimal commas":    replaced(",", "\t", ".", ","),
		"quoted decimal commas":   replaced("1200.5", `"1200,5"`, "80.25", `"80,25"`, "1234.5", `"1234,5"`),
		"thousands commas":        replaced("1200.5", `"1,200.5"`, "250000", `"250,000"`),
		"thousands points":        replaced("1200.5", "1.200,5", "250000", "250.000", ",", ";", ".", ","),
		"thousands spaces":        replaced("250000", "250\u00a0000", ",", ";", ".", ","),
		"all quoted":              `"` + strings.TrimSuffix(replaced(",", `","`, "\n", "\"\n\""), `"`),
		"spaces":                  replaced(",", " , "),
		"header in capitals":      replaced("price", " PRICE ", "id", "Id"),
		"header on two lines":     replaced("größe", "\"größe\nm²\""),
		"text with separators":    replaced("a,1200", "\"x;y,\n\"\"z\"\"\",1200"),
		"an address on two lines": replaced("a,1200", "\"Smith, John, Jr, Esq\n12, High St, York, 1\",1200"),
		"empty rows":              replaced("\nb", "\n\n,,,\n  \nb") + ",,,\n\n",
		"empty last column":       replaced("\n", ",\n"),
		"comma after the header":  replaced("age\n", "age,\n"),
		"comma after the rows":    replaced("-3", "-3,", "7", "7,"),
		"title":                   "Houses sold in 2024\n\n" + clean,
		"title names the target":  "Houses, price\nprice,,,\n,,,\n" + clean,
		"export details":          "Rows,2\nSize,5\" wide\n" + clean,
		"Excel's separator line":  "sep=;\n" + replaced(",", ";"),
		"other numerals":          replaced("-3", "−3", "250000", "2.5E+05", "7", "７"),
	} {
		got, err := table.Read("h.csv", []byte(content), houses, table.Dialect{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !slices.Equal(got.Inputs, []float64{1200.5, -3, 80.25, 7}) || !slices.Equal(got.Targets, []float64{250000, 1234.5}) {
			t.Errorf("%s: got %v and %v", name, got.Inputs, got.Targets)
		}
	}
}

func TestRefusalsNameThePlaceAndTheCure(t *testing.T) {
	for content, want := range map[string]string{
		replaced("80.25", ""):                            `h.csv:3: column 2 ("größe"): the cell is empty`,
		replaced("80.25", "", ",", "\t"):                 `h.csv:3: column 2 ("größe"): the cell is empty`,
		"T\r\n\r\n" + replaced("7", "n/a", "\n", "\r\n"): `h.csv:5: column 4 ("age"): "n/a" is not a number`,
		replaced("7", "NaN"):                             `"NaN" is not a number`,
		replaced("7", "#N/A"):                            `set missing = "mean" or missing = "drop" under [data], or leave the column out with drop`,
		replaced("7", "M"):                               `one-hot encode the column with categorical = ["age"], or leave it out with drop = ["age"]`,
		replaced("7", "192.168.100.101"):                 `h.csv:3: column 4 ("age"): "192.168.100.101" is not a number; fix it, one-hot`,
		replaced("7", "1.234.567"):                       `with the decimal mark "." (the default); use one mark throughout or set decimal; otherwise fix it, one-hot`,
		"id,x,price\n\"a\",192.168.100.101,5\n":          `"192.168.100.101" is not a number`,
		"id;x;price\na;192.168.100.101;5\n":              `h.csv:2: column 2 ("x"): "192.168.100.101" could be an address or a number`,
		clean + clean:                                    `h.csv:4: this row repeats the header`,
		replaced("a,", `"a,`, "b,", `b",`):               `h.csv:2: the quote that opens column 1 is not closed until line 3`,
		"x,price,id\n1,2,a\n3,4,\"b\n5,6,c\n7,8,5\"\n":   `h.csv:3: the quote that opens column 3 is not closed until line 5`,
		"x;id;price\n1,5;\"a;2\n3;b\";4\n":               `h.csv:2: the quote that opens column 2`,
		"x,id,price\n1,a,\"2\n3\",4\n":                   `h.csv:2: found 4 cells, but the header on line 1 has 3; a quote carries this row past its line`,
		replaced("b,", `5" nail,`):                       `h.csv:3: bare " in non-quoted-field; delete a stray quote`,
		replaced("7", "0x10"):                            `"0x10" is not a number`,
		replaced("7", "1e39"):                            `1e39 is too large`,
		replaced("250000", "dear"):                       `use cross_entropy or list them in classes`,
		replaced(",7", ""):                               `h.csv:3: found 3 cells, but the header on line 1 has 4; column 4 ("age") is missing`,
		replaced(".", ","):                               `h.csv:2: found 5 cells`,
		replaced("b,", `"b,`):                            `h.csv:3: extraneous or missing "`,
		replaced("price", "prices"):                      `h.csv:1: unknown column "price"; did you mean "prices"?`,
		replaced("age", "price"):                         `columns 3 and 4 are both called "price"`,
		replaced("größe", ""):                            `h.csv:2: column 2 holds "1200.5" but has no name; name it, or leave it out with drop = [""]`,
		replaced("80.25", "80,25", ",", ";"):             `h.csv:3: column 2 ("größe"): "80,25" is not a number with the decimal mark "." (line 2 has 1200.5)`,
		"id;x;price\na;1,234;5\n":                        `h.csv:2: column 2 ("x"): "1,234" could be 1234 or 1.234; set decimal`,
		"id;x;price\na;1.234;5\n":                        `"1.234" could be 1.234 or 1234; set decimal`,
		"id,x,price\na,\"1,234\",5\n":                    `set decimal`,
		"id,price,of,each,house\nid,x,price,y,z\n":       `if it is the header, set header_line = 2`,
		"id,price\na,1\n":                                `no column as an input`,
		"id,x,price\n":                                   `h.csv has no rows`,
		"1,2,3\n4,5,6\n":                                 `h.csv:1: found data where a header belongs`,
		"\n \n":                                          `h.csv is empty`,
		"PK\x03\x04\x14\x00\x06\x00":                     `h.csv is not UTF-8 text`,
		clean + strings.Repeat("c,1,1,1\n", 4) + "Total,1284.75,251238.5,8\n": `h.csv:8: this row holds the totals`,
	} {
		_, err := table.Read("h.csv", []byte(content), houses, table.Dialect{})
		if !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestDialectSettlesDoubt(t *testing.T) {
	for _, c := range []struct {
		content string
		dialect table.Dialect
		want    float64
	}{
		{"id;x;price\na;1,234;5\n", table.Dialect{Decimal: ","}, 1.234},
		{"id;x;price\na;1,234;5\n", table.Dialect{Decimal: "."}, 1234},
		{"id;x;price\na;1,234;5\nb;0,125;5\n", table.Dialect{}, 1.234},
		{"id,x,price\n\"a\",1.234,5\n", table.Dialect{}, 1.234},
		{"id  x price\na 2   5\n", table.Dialect{Separator: " "}, 2},
		{"id,price,of,each,house\nid,x,price\na,2,5\n", table.Dialect{HeaderLine: 2}, 2},
	} {
		got, err := table.Read("h.csv", []byte(c.content), houses, c.dialect)
		if err != nil || got.Inputs[0] != c.want {
			t.Errorf("%q: got %+v, %v", c.content, got, err)
		}
	}
}

func TestNumberedColumnsWithAnIndex(t *testing.T) {
	columns := table.Columns{Targets: []string{"2"}, Drop: []string{""}}
	got, err := table.Read("h.csv", []byte(",0,1,2\nrow,2,4,6\n"), columns, table.Dialect{})
	if err != nil || !slices.Equal(got.Inputs, []float64{2, 4}) || !slices.Equal(got.Targets, []float64{6}) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestTargetsKeepTheFilesOrder(t *testing.T) {
	got, err := table.Read("h.csv", []byte("b,x,a\n1,2,3\n"), table.Columns{Targets: []string{"a", "b"}}, table.Dialect{})
	if err != nil || !slices.Equal(got.Targets, []float64{1, 3}) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestALargeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.csv")
	if err := os.WriteFile(path, []byte(clean), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, table.MaxBytes+1); err != nil {
		t.Skip("no room for a sparse file:", err)
	}
	if _, err := table.ReadFile(path, houses, table.Dialect{}); !usage.Is(err) || !strings.Contains(err.Error(), "limit of 1 GiB") {
		t.Fatal(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add("T\n" + replaced(",", ";", ".", ",", "\n", ";\r\n"))
	f.Fuzz(func(t *testing.T, content string) {
		got, err := table.Read("h.csv", []byte(content), houses, table.Dialect{})
		if err != nil {
			if !usage.Is(err) {
				t.Fatal(err)
			}
			return
		}
		if got.Rows == 0 || len(got.Targets) != got.Rows || len(got.Inputs) != got.Rows*len(got.InputNames) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestMissingValuesAndWordsHideNoFault(t *testing.T) {
	columns := table.Columns{Targets: []string{"y"}, Drop: []string{"note"}, Categorical: []string{"g"}, Missing: table.Drop}
	for content, want := range map[string]string{
		"note,g,b,y\n" + strings.Repeat("a,M,1,1\n", 7) + "a,F,,2\na,Total,7,9\n": "holds the totals",
		"note,g,b,y\n\"x,M,-,-\nb,F,2,1\nc\",M,3,1\n":                             "is not closed until line 4",
	} {
		if _, err := table.Read("h.csv", []byte(content), columns, table.Dialect{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
	columns.Labels = true
	words := "g,y,note\nM,yes,\"big, red\nF,no,b\nM,yes,5\"\nF,no,d\n"
	if _, err := table.Read("h.csv", []byte(words), columns, table.Dialect{}); err == nil || !strings.Contains(err.Error(), "is not closed") {
		t.Errorf("a table of words gave %v", err)
	}
}
