package tomlfile_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/optzoo/optzoo/host/tomlfile"
	"github.com/optzoo/optzoo/host/usage"
)

type columns struct {
	Target []string `toml:"target"`
	Drop   []string `toml:"drop"`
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
