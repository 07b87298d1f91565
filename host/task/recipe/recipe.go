// Package recipe holds what the rows of a table share beside the task: the schedule, warm-up,
// clipping, weight decay and per-role learning rates, and the ranges over which those are tuned.
package recipe

import (
	"fmt"
	"maps"
	"slices"

	"github.com/optzoo/optzoo/internal/spec"
)

// Recipe fixes some hyperparameters and gives others a range. None is in both maps.
type Recipe struct {
	Fixed  Settings         `toml:"settings"`
	Search map[string]Range `toml:"search"`
}

// Settings are written as "key=value,key=value".
type Settings map[string]string

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Settings) UnmarshalText(text []byte) error {
	parsed, err := spec.Parse("settings:" + string(text))
	*s = parsed.Settings
	return err
}

// Check finds the faults of a [recipe] table that show without an optimizer.
func (r Recipe) Check() error {
	for _, key := range slices.Sorted(maps.Keys(r.Search)) {
		if _, fixed := r.Fixed[key]; fixed {
			return fmt.Errorf("recipe: %q is both set in settings and searched", key)
		}
	}
	if err := CheckSearch(r.Search); err != nil {
		return fmt.Errorf("recipe: %w", err)
	}
	return nil
}

// Merge lays each recipe over those before it, key by key: a value replaces a range, and a range a value.
func Merge(recipes ...Recipe) Recipe {
	merged := Recipe{Fixed: map[string]string{}, Search: map[string]Range{}}
	for _, r := range recipes {
		for key, bounds := range r.Search {
			merged.Search[key] = bounds
			delete(merged.Fixed, key)
		}
		for key, value := range r.Fixed {
			merged.Fixed[key] = value
			delete(merged.Search, key)
		}
	}
	return merged
}

// Keys lists the hyperparameters that the recipe fixes or searches, sorted.
func (r Recipe) Keys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(r.Fixed)), maps.Keys(r.Search))
	slices.Sort(keys)
	return keys
}

// For gives the part of the recipe that an optimizer with these hyperparameters can take, and the keys that it lacks.
func (r Recipe) For(hyperparameters []string) (taken Recipe, lacks []string) {
	taken = Merge(r)
	for _, key := range r.Keys() {
		if !slices.Contains(hyperparameters, key) {
			delete(taken.Fixed, key)
			delete(taken.Search, key)
			lacks = append(lacks, key)
		}
	}
	return taken, lacks
}

// Lines describes each key, so that equal recipes give equal text.
func (r Recipe) Lines() (lines []string) {
	for _, key := range r.Keys() {
		if value, fixed := r.Fixed[key]; fixed {
			lines = append(lines, key+"="+value)
		} else {
			lines = append(lines, fmt.Sprintf("%s tuned %v", key, r.Search[key]))
		}
	}
	return lines
}
