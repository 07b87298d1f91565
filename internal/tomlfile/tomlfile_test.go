package tomlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/optzoo/optzoo/internal/tomlfile"
	"github.com/optzoo/optzoo/internal/usage"
)

type columns struct {
	Target []string `toml:"target"`
	Drop   []any    `toml:"drop"`
}

type file struct {
	Name   string
	Batch  int
	Data   columns
	Claims []columns
	Named  map[string]*columns
}

func TestErrorsNameLineAndCure(t *testing.T) {
	for content, want := range map[string]string{
		"name = 'a'\n[data]\ntaget = []":         `a.toml:3: unknown key "taget"; did you mean "target"? (choices: drop, target)`,
		"\n[dta]\ntarget = []":                   `a.toml:2: unknown key "dta"; did you mean "data"?`,
		"[[claims]]\n[[claims]]\ndorp = []":      `a.toml:3: unknown key "dorp"; did you mean "drop"?`,
		"claims = [{drop = []},\n{taget = []}]":  `a.toml:2: unknown key "taget"; did you mean "target"?`,
		"[named.x]\ntaget = []":                  `a.toml:2: unknown key "taget"; did you mean "target"?`,
		"batch = '8'":                            `a.toml:1: batch takes a whole number; found a TOML string`,
		"[data]\ntarget = 'price'":               `a.toml:2: data.target takes a list in brackets, each item text in quotes`,
		"[data]\ndrop = 'id'":                    `a.toml:2: data.drop takes a list in brackets, each item text in quotes or a number`,
		"batch = 1\nbatch = 2":                   `a.toml:2: `,
		"\nname = “a”":                           `a.toml:2: found U+201C '“'`,
		"batch =\u00a08":                         `a.toml:1: found U+00A0`,
		"name = \n":                              `a.toml:1: `,
		strings.Repeat("#", tomlfile.MaxBytes+1): `a.toml: larger than the limit of 1 MiB`,
	} {
		err := tomlfile.Decode("a.toml", []byte(content), new(file))
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", content, err, want)
		}
	}
}

func TestABackslashInAPathIsExplained(t *testing.T) {
	for _, path := range []string{`C:\Users\me`, `data\houses.csv`} {
		err := tomlfile.Decode("a.toml", []byte(`name = "`+path+`"`), new(file))
		if err == nil || !strings.Contains(err.Error(), "single quotes") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	const text = "name = 'häuser'\r\nbatch = 8\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{text, "\ufeff" + text, wide} {
		var got file
		if err := tomlfile.Decode("a.toml", []byte(content), &got); err != nil || got.Name != "häuser" || got.Batch != 8 {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// Left to the decoder, these take up to minutes.
func TestLargeFilesAreRefusedAtTheirFirstFault(t *testing.T) {
	const tooMany = "the file passes the limit of 10000 keys"
	for content, want := range map[string]string{
		numbered("k%d=1\n", 60_000):                               `a.toml:1: unknown key "k0"`,
		numbered("[t%d]\n", 60_000):                               `a.toml:1: unknown key "t0"`,
		strings.Repeat("\n", 900_000) + numbered("k%d=1\n", 9000): `a.toml:900001: unknown key "k0"`,
		"[named]\n" + numbered("k%d={}\n", 60_000):                "a.toml:10001: " + tooMany,
		numbered("[named.t%d]\n", 60_000):                         "a.toml:5001: " + tooMany,
		strings.Repeat("[[claims]]\n", 60_000):                    "a.toml:10001: " + tooMany,
		"named = {" + numbered("k%d={},", 60_000) + "}":           "a.toml:1: " + tooMany,
		"claims = [" + strings.Repeat("{},", 300_000) + "]":       "a.toml:1: " + tooMany,
		"name" + strings.Repeat(".a", 500_000) + " = 1":           "a.toml:1: " + tooMany,
		"name = " + strings.Repeat("[", 1_000_000):                "a.toml:1: ",
		strings.Repeat("k", 1_000_000) + " = 1":                   `a.toml:1: unknown key "kkk`,
	} {
		err := tomlfile.Decode("a.toml", []byte(content), new(file))
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), want) || len(err.Error()) > 300 {
			t.Errorf("%.40q: got %.300v, want %s", content, err, want)
		}
	}
}

func TestAFileAtTheLimitsIsRead(t *testing.T) {
	content := "data.drop = [" + numbered("'c%d',", 80_000) + "]\n[named]\n" + numbered("k%d={}\n", tomlfile.MaxKeys-3)
	var got file
	if err := tomlfile.Decode("a.toml", []byte(content), &got); err != nil || len(got.Data.Drop) != 80_000 || len(got.Named) != tomlfile.MaxKeys-3 {
		t.Errorf("%d items and %d tables: %v", len(got.Data.Drop), len(got.Named), err)
	}
}
