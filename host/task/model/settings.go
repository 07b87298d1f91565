package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// required, as a default, means that a key has none.
const required = -1

// settings reads a layer's key=value pairs. It keeps the first fault, so that a
// layer can ask for all its keys and then check once.
type settings struct {
	values map[string]string
	known  []string
	fault  error
}

func (s *settings) lookup(key string) (text string, given bool) {
	s.known = append(s.known, key)
	text, given = s.values[key]
	return text, given
}

func (s *settings) fail(format string, args ...any) {
	if s.fault == nil {
		s.fault = usage.Errorf(format, args...)
	}
}

func (s *settings) integer(key string, fallback, low, high int) int {
	text, given := s.lookup(key)
	if !given {
		if fallback == required {
			s.fail("%s is missing; give a whole number from %d to %d", key, low, high)
		}
		return fallback
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < low || value > high {
		s.fail("%s is %s; want a whole number from %d to %d", key, usage.Quote(text), low, high)
	}
	return value
}

func (s *settings) boolean(key string, fallback bool) bool {
	return s.choice(key, strconv.FormatBool(fallback), "true", "false") == "true"
}

func (s *settings) choice(key, fallback string, words ...string) string {
	text, given := s.lookup(key)
	if !given {
		return fallback
	}
	if !slices.Contains(words, text) {
		s.fail("%s is %s; want %s", key, usage.Quote(text), strings.Join(words, " or "))
	}
	return text
}

func (s *settings) startsAtZero() bool {
	return s.choice("init", "uniform", "uniform", "zero") == "zero"
}

func (s *settings) probability(key string, fallback float32) float32 {
	text, given := s.lookup(key)
	if !given {
		return fallback
	}
	value, err := strconv.ParseFloat(text, 32)
	if inRange := value >= 0 && value < 1; err != nil || !inRange {
		s.fail("%s is %s; want a number from 0 up to, but not including, 1", key, usage.Quote(text))
	}
	return float32(value)
}

// check reports an unknown key before any other fault, as a misspelled key also
// leaves the right one missing.
func (s *settings) check() error {
	return cmp.Or(usage.Among("key", s.known, slices.Sorted(maps.Keys(s.values))...), s.fault)
}

// parseName gives the constant that is a name's index among the names.
func parseName[T ~int](kind, name string, names []string) (T, error) {
	return T(max(0, slices.Index(names, name))), usage.Among(kind, names, name)
}
