// Package usage marks the errors that come from a wrong call or a wrong file,
// which the user can mend, apart from those of work that failed.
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

// Errorf formats an error as fmt.Errorf does, and marks it as the user's to mend.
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
	listed := strings.Join(choices[:min(len(choices), mostListed)], ", ")
	if len(choices) > mostListed {
		listed += fmt.Sprintf(" and %d more", len(choices)-mostListed)
	}
	return Errorf("unknown %s %s%s (choices: %s)", kind, Quote(name), hint, listed)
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
