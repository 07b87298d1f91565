// Package spec reads and writes "name:key=value,key=value", the grammar of
// optimizers on the command line and of layers in a task file.
package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// Spec is a name with settings. The values are text until their owner checks them.
type Spec struct {
	Name     string
	Settings map[string]string
}

// Parse reads "name" or "name:key=value,key=value". Spaces around the parts are ignored.
func Parse(text string) (Spec, error) {
	name, rest, _ := strings.Cut(text, ":")
	parsed := Spec{Name: strings.TrimSpace(name), Settings: map[string]string{}}
	if parsed.Name == "" {
		return Spec{}, usage.Errorf("%s has no name; write name or name:key=value,key=value", usage.Quote(text))
	}
	for item := range strings.SplitSeq(rest, ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		key, value, _ := strings.Cut(item, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "" || value == "" {
			return Spec{}, usage.Errorf("%s: found %s where key=value belongs", usage.Quote(text), usage.Quote(item))
		}
		if _, twice := parsed.Settings[key]; twice {
			return Spec{}, usage.Errorf("%s sets %s twice", usage.Quote(text), usage.Quote(key))
		}
		parsed.Settings[key] = value
	}
	return parsed, nil
}

// With returns a copy of s in which settings replace those of the same key.
func (s Spec) With(settings map[string]string) Spec {
	merged := map[string]string{}
	maps.Copy(merged, s.Settings)
	maps.Copy(merged, settings)
	return Spec{Name: s.Name, Settings: merged}
}

// String writes the spec with its keys sorted, so that equal specs give equal text.
func (s Spec) String() string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(s.Settings)) {
		items = append(items, key+"="+s.Settings[key])
	}
	if len(items) == 0 {
		return s.Name
	}
	return s.Name + ":" + strings.Join(items, ",")
}
