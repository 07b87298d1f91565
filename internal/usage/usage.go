// Package usage marks the errors that come from a wrong call or a wrong file,
// which the user can fix, apart from those of work that failed.
package usage

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Errorf formats an error as fmt.Errorf does, and marks it as the user's to fix.
func Errorf(format string, args ...any) error {
	return mistake{fmt.Errorf(format, args...)}
}

// Is reports whether err, or an error that it wraps, came from this package.
func Is(err error) bool {
	return errors.As(err, new(mistake))
}

const (
	mostListed  = 100 // choices in a message
	longestName = 100 // that is shown whole, or taken for a slip; a comparison takes the square of it
)

// Quote quotes the user's text for a message, and cuts it short if it is long.
func Quote(text string) string {
	if utf8.RuneCountInString(text) > longestName {
		return fmt.Sprintf("%.*q…", longestName, text)
	}
	return strconv.Quote(text)
}

// Unknown reports a name that is not among the choices, and offers the nearest:
//
//	unknown key "taget"; did you mean "target"? (choices: drop, target, train)
func Unknown(kind, name string, choices []string) error {
	if len(choices) == 0 {
		return Errorf("unknown %s %s; there are none to choose from", kind, Quote(name))
	}
	hint := ""
	if guess, ok := Nearest(name, choices); ok {
		hint = fmt.Sprintf("; did you mean %q?", guess)
	}
	return Errorf("unknown %s %s%s (choices: %s)", kind, Quote(name), hint, List(choices, mostListed))
}

// Among returns the Unknown error of the first name that is not one of the choices, or nil.
func Among[T ~string](kind string, choices []T, names ...T) error {
	known := make(map[T]bool, len(choices)) // a file may list thousands of each
	for _, choice := range choices {
		known[choice] = true
	}
	for _, name := range names {
		if !known[name] {
			return Unknown(kind, string(name), Texts(choices))
		}
	}
	return nil
}

// Find returns the item of that name, or else an Unknown error.
func Find[T any](kind, name string, items []T, nameOf func(T) string) (T, error) {
	var names []string
	for _, item := range items {
		if nameOf(item) == name {
			return item, nil
		}
		names = append(names, nameOf(item))
	}
	var none T
	return none, Unknown(kind, name, names)
}

// Texts converts names to plain strings.
func Texts[T ~string](names []T) []string {
	plain := make([]string, len(names))
	for i, name := range names {
		plain[i] = string(name)
	}
	return plain
}

// List joins the first names with commas, and counts the rest: "a, b and 3 more".
func List(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Nearest finds the choice that a slip of the fingers could have turned into name.
func Nearest(name string, choices []string) (guess string, ok bool) {
	if len(name) > longestName {
		return "", false
	}
	limit := min(len(name), 2+len(name)/3)
	for _, choice := range choices {
		if len(choice) > 2*longestName {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(choice), nil)
		if distance < limit {
			guess, ok, limit = choice, true, distance
		}
	}
	return guess, ok
}
