package recipe

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// MaxValues is the limit on a list to search or sweep.
const MaxValues = 1_000

// Range is one dimension of a search: an interval, or a list.
type Range struct {
	Low    float64 `toml:"low"`
	High   float64 `toml:"high"`
	Log    bool    `toml:"log"`
	Values Values  `toml:"values"`
}

func (r Range) String() string {
	switch {
	case r.Values != nil:
		return "among " + strings.Join(r.Values.Texts(), ", ")
	case r.Log:
		return fmt.Sprintf("from %v to %v (log)", r.Low, r.High)
	}
	return fmt.Sprintf("from %v to %v", r.Low, r.High)
}

// Values lists what a hyperparameter is to be: numbers, choices, or true and false.
type Values []any

// Texts writes the values as a spec does.
func (v Values) Texts() []string {
	texts := make([]string, len(v))
	for i, value := range v {
		texts[i] = fmt.Sprint(value)
	}
	return texts
}

// Check refuses what CheckList does, and a value of another type. Key names the list in the error.
func (v Values) Check(key string) error {
	for _, value := range v {
		switch value.(type) {
		case int64, float64, string, bool:
		default:
			return fmt.Errorf("%s lists %v; a value is a number, text in quotes, true or false", key, value)
		}
	}
	return CheckList(key, v.Texts())
}

// CheckList refuses a list that is empty or too long, or has a value twice.
func CheckList[T comparable](key string, values []T) error {
	if len(values) == 0 || len(values) > MaxValues {
		return fmt.Errorf("%s lists %d values; it must have from 1 to %d", key, len(values), MaxValues)
	}
	for i, value := range values {
		if slices.Contains(values[:i], value) {
			return fmt.Errorf("%s lists %v twice", key, value)
		}
	}
	return nil
}

// CheckSearch checks the ranges of a search table.
func CheckSearch(search map[string]Range) error {
	for _, name := range slices.Sorted(maps.Keys(search)) {
		if err := search[name].check("search." + name); err != nil {
			return err
		}
	}
	return nil
}

func (r Range) check(key string) error {
	switch width := r.High - r.Low; {
	case r.Values != nil && (r.Low != 0 || r.High != 0 || r.Log):
		return fmt.Errorf("%s has both values and a range; keep values, or low, high and log", key)
	case r.Values != nil:
		return r.Values.Check(key)
	case !(width > 0) || math.IsInf(width, 0):
		return fmt.Errorf("%s runs from %v to %v; low must be below high, and both finite", key, r.Low, r.High)
	case r.Log && r.Low <= 0:
		return fmt.Errorf("%s has log = true, so low must be above 0", key)
	}
	return nil
}
