package plugin

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/sdk/proto"
)

// A name must fit into a spec, and must not look like a flag.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

const nameRule = "up to 64 letters, digits, '-', '_' and '.', starting with a letter or digit"

// Optimizer is what a plugin says of one of its optimizers.
type Optimizer struct {
	Name, Summary, Equations string
	Plugin                   string
	Source                   Source
	Hyperparameters          []Hyperparameter
	// Numerics changes when results may: it is the declared version of a bundled
	// optimizer, and the hash of a third-party plugin's files.
	Numerics string
	// ExternalState says that its memory is not all counted, and that a trial can't resume unless it HandsOverState.
	ExternalState, HandsOverState bool

	reusable bool
	needs    []proto.Need
	code     *code
}

// Resumes reports whether a broken trial can go on from a checkpoint.
func (o *Optimizer) Resumes() bool { return !o.ExternalState || o.HandsOverState }

// HasNeeds reports whether it says that it needs more than losses and gradients.
func (o *Optimizer) HasNeeds() bool { return len(o.needs) > 0 }

func newOptimizer(description *proto.Optimizer) (*Optimizer, error) {
	o := &Optimizer{
		Name:           description.GetName(),
		Summary:        description.GetSummary(),
		Equations:      description.GetEquations(),
		Numerics:       fmt.Sprint(description.GetNumerics()),
		ExternalState:  description.GetExternalState(),
		HandsOverState: description.GetHandsOverState(),
		reusable:       description.GetReusable(),
		needs:          description.GetNeeds(),
	}
	if !validName.MatchString(o.Name) {
		return nil, errors.New("a name is " + nameRule)
	}
	for _, declared := range description.GetHyperparameters() {
		h, err := newHyperparameter(declared)
		if err != nil {
			return nil, fmt.Errorf("hyperparameter %q: %w", declared.GetName(), err)
		}
		if slices.Contains(o.Keys(), h.Name) {
			return nil, fmt.Errorf("hyperparameter %q is declared twice", h.Name)
		}
		o.Hyperparameters = append(o.Hyperparameters, h)
	}
	return o, settleRoles(o.Hyperparameters)
}

// Keys lists the names of its hyperparameters.
func (o *Optimizer) Keys() (keys []string) {
	for _, h := range o.Hyperparameters {
		keys = append(keys, h.Name)
	}
	return keys
}

// Resolve checks settings, and returns a value for every hyperparameter, written
// so that equal values are equal text. Its error is a usage error.
func (o *Optimizer) Resolve(settings map[string]string) (map[string]string, error) {
	if err := usage.Among("key", o.Keys(), slices.Sorted(maps.Keys(settings))...); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Name, err)
	}
	resolved := map[string]string{}
	for _, h := range o.Hyperparameters {
		resolved[h.Name] = h.Default
		if text, given := settings[h.Name]; given {
			value, err := h.canonical(text)
			if err != nil {
				return nil, usage.Errorf("%s: %w", o.Name, err)
			}
			resolved[h.Name] = value
		}
	}
	return resolved, nil
}
