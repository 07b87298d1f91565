// Package tomlfile decodes the TOML files that users write, strictly, with
// errors that name the file, the line and what would work.
package tomlfile

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/optzoo/optzoo/host/usage"
)

// MaxBytes is the size of the largest file that Decode takes.
const MaxBytes = 1 << 20

// Decode fills the struct that into points to. Fields that the content leaves out keep their
// values. Every error is a usage error, and starts with name:
//
//	houses.toml:7: unknown key "taget"; did you mean "target"? (choices: drop, target, train)
func Decode(name string, content []byte, into any) error {
	if len(content) > MaxBytes {
		return usage.Errorf("%s: larger than the limit of 1 MiB for a TOML file", name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return usage.Errorf("%s: %w", name, err)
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
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		return usage.Errorf("%s:%d: %w", name, line, unknownKey(reflect.TypeOf(into), text, fault.Key()))
	}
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

// unknownKey finds the table that holds the stray key, to offer that table's keys. It searches
// the document, as the decoder's path leaves out the keys of inline tables.
func unknownKey(root reflect.Type, text []byte, path toml.Key) error {
	var document any
	if err := toml.Unmarshal(text, &document); err == nil {
		if key, choices, found := findStray(root, document, path); found {
			return usage.Unknown("key", key, choices)
		}
	}
	return usage.Errorf("unknown key %q", strings.Join(path, "."))
}

// findStray looks through value for a key that is one of the suspects and has no field in holder.
func findStray(holder reflect.Type, value any, suspects []string) (key string, choices []string, found bool) {
	var items []any
	switch value := value.(type) {
	case []any:
		items = value
	case map[string]any:
		for key, item := range value {
			inner, known := child(holder, key)
			if !known && slices.Contains(suspects, key) {
				return key, keys(element(holder)), true
			}
			if !known {
				continue
			}
			if key, choices, found := findStray(inner, item, suspects); found {
				return key, choices, true
			}
		}
	}
	for _, item := range items {
		if key, choices, found := findStray(holder, item, suspects); found {
			return key, choices, true
		}
	}
	return "", nil, false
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

// element looks through pointers and lists.
func element(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}

// child gives the type that the decoder fills for a key of the table that holder stands for.
func child(holder reflect.Type, key string) (reflect.Type, bool) {
	switch holder = element(holder); holder.Kind() {
	case reflect.Map:
		return holder.Elem(), true
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(holder) {
			if name, ok := keyOf(field); ok && strings.EqualFold(name, key) {
				return field.Type, true
			}
		}
		return nil, false
	default:
		return holder, true
	}
}

func keys(table reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(table) {
		if name, ok := keyOf(field); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func keyOf(field reflect.StructField) (string, bool) {
	name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	if name == "" {
		return strings.ToLower(field.Name), field.IsExported() && !field.Anonymous
	}
	return name, name != "-"
}
