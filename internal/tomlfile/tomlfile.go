// Package tomlfile decodes the TOML files that users write, strictly, with
// errors that name the file, the line and what would work.
package tomlfile

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/optzoo/optzoo/internal/usage"
)

// The limits of a file that Decode takes.
const (
	MaxBytes = 1 << 20
	MaxKeys  = 10_000 // counting each part of a dotted key or a table's name, and each list or table in a list
)

// Decode fills the struct that into points to. Fields that the content leaves out keep their
// values. Every error is a usage error, and starts with name:
//
//	houses.toml:7: unknown key "taget"; did you mean "target"? (choices: drop, target, train)
func Decode(name string, content []byte, into any) error {
	return DecodeUpTo(MaxKeys, name, content, into)
}

// DecodeUpTo is Decode with another limit on keys. Its time grows as the square of their number.
func DecodeUpTo(maxKeys int, name string, content []byte, into any) error {
	if len(content) > MaxBytes {
		return usage.Errorf("%s: larger than the limit of 1 MiB for a TOML file", name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return usage.Errorf("%s: %w", name, err)
	}
	if line, err := checkKeys(text, reflect.TypeOf(into), maxKeys); err != nil {
		return usage.Errorf("%s:%d: %w", name, line, err)
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if err == nil {
		return nil
	}
	fault, located := errors.AsType[*toml.DecodeError](err)
	if !located {
		return usage.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "toml: "))
	}
	line, column := fault.Position()
	if found := characterAt(text, line, column); found >= utf8.RuneSelf && found != utf8.RuneError {
		return usage.Errorf("%s:%d: found %#U; outside text in quotes, TOML takes only plain spaces, quotes and signs", name, line, found)
	}
	return usage.Errorf("%s:%d: %s", name, line, explain(reflect.TypeOf(into), fault))
}

// characterAt decodes a whole character, such as a word processor's quote, where the decoder names only its first byte.
func characterAt(text []byte, line, column int) rune {
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	found, _ := utf8.DecodeRune(text[min(max(column-1, 0), len(text)):])
	return found
}

// explain words a value of the wrong type in TOML's terms, where the decoder uses Go's.
func explain(root reflect.Type, fault *toml.DecodeError) string {
	message := strings.TrimPrefix(fault.Error(), "toml: ")
	if strings.Contains(message, "escape") {
		return message + `; a path with backslashes goes in single quotes, as in 'C:\data\houses.csv'`
	}
	mismatch, ok := strings.CutPrefix(message, "cannot decode TOML ")
	if !ok || len(fault.Key()) == 0 {
		return message
	}
	want := root
	for _, key := range fault.Key() {
		if want, ok = child(want, key); !ok {
			return message
		}
	}
	found, _, _ := strings.Cut(mismatch, " into ")
	return strings.Join(fault.Key(), ".") + " takes " + describe(want) + "; found a TOML " + found
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Slice:
		return "a list in brackets, each item " + describe(t.Elem())
	case reflect.String:
		return "text in quotes"
	case reflect.Interface:
		return "text in quotes or a number"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Map, reflect.Struct:
		return "a table"
	default:
		return "a whole number"
	}
}
