package sdk

import (
	"fmt"
	"strconv"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Hyperparameters collects an optimizer's settings, as a [flag.FlagSet] does a
// program's. Listing, checking, tuning and the docs all come from it.
type Hyperparameters struct {
	declared []*Hyperparameter
}

// Hyperparameter is one setting. Its methods narrow its range and say how to tune it.
type Hyperparameter struct {
	description *proto.Hyperparameter
	set         func(text string) error
}

func declare(optimizer Optimizer) *Hyperparameters {
	h := new(Hyperparameters)
	optimizer.Declare(h)
	return h
}

// Float declares a real number.
func (h *Hyperparameters) Float(field *float64, name, help string) *Hyperparameter {
	return add(h, field, name, help, proto.Kind_KIND_FLOAT, func(text string) (float64, error) {
		return strconv.ParseFloat(text, 64)
	})
}

// Int declares a whole number.
func (h *Hyperparameters) Int(field *int, name, help string) *Hyperparameter {
	return add(h, field, name, help, proto.Kind_KIND_INT, strconv.Atoi)
}

// Bool declares a switch.
func (h *Hyperparameters) Bool(field *bool, name, help string) {
	add(h, field, name, help, proto.Kind_KIND_BOOL, strconv.ParseBool)
}

// Choice declares one word out of several. An empty field defaults to the first.
func (h *Hyperparameters) Choice(field *string, name, help string, choices ...string) {
	if *field == "" && len(choices) > 0 {
		*field = choices[0]
	}
	asItIs := func(text string) (string, error) { return text, nil }
	add(h, field, name, help, proto.Kind_KIND_CHOICE, asItIs).description.Choices = choices
}

func add[T any](h *Hyperparameters, field *T, name, help string, kind proto.Kind, parse func(string) (T, error)) *Hyperparameter {
	declared := &Hyperparameter{
		description: &proto.Hyperparameter{Name: name, Help: help, Kind: kind, Default: fmt.Sprint(*field)},
		set: func(text string) (err error) {
			*field, err = parse(text)
			return err
		},
	}
	h.declared = append(h.declared, declared)
	return declared
}

func (h *Hyperparameters) apply(settings map[string]string) error {
	for _, declared := range h.declared {
		name := declared.description.GetName()
		if text, ok := settings[name]; ok {
			if err := declared.set(text); err != nil {
				return fmt.Errorf("hyperparameter %s: %w", name, err)
			}
		}
	}
	return nil
}

// Above allows only values greater than low.
func (h *Hyperparameter) Above(low float64) *Hyperparameter {
	h.description.Low = &proto.Bound{Value: low, Open: true}
	return h
}

// AtLeast allows only low and greater values.
func (h *Hyperparameter) AtLeast(low float64) *Hyperparameter {
	h.description.Low = &proto.Bound{Value: low}
	return h
}

// Below allows only values less than high.
func (h *Hyperparameter) Below(high float64) *Hyperparameter {
	h.description.High = &proto.Bound{Value: high, Open: true}
	return h
}

// AtMost allows only high and lesser values.
func (h *Hyperparameter) AtMost(high float64) *Hyperparameter {
	h.description.High = &proto.Bound{Value: high}
	return h
}

// AsRate marks the step size, of which an optimizer has at most one. A search covers it best,
// and reports give the largest that is stable. If none is marked, it is the one named "lr".
func (h *Hyperparameter) AsRate() *Hyperparameter {
	h.description.Role = proto.HyperparameterRole_HYPERPARAMETER_ROLE_RATE
	return h
}

// AsPeriod marks the steps from one piece of occasional work to the next, so that timings cover
// whole periods. A whole number named "interval" or "…_every" is one even without the mark.
func (h *Hyperparameter) AsPeriod() *Hyperparameter {
	h.description.Role = proto.HyperparameterRole_HYPERPARAMETER_ROLE_PERIOD
	return h
}

// Search has the hyperparameter tuned evenly between low and high.
func (h *Hyperparameter) Search(low, high float64) *Hyperparameter {
	h.description.Search = &proto.Search{Low: low, High: high}
	return h
}

// SearchLog has the hyperparameter tuned between low and high, evenly in its logarithm.
func (h *Hyperparameter) SearchLog(low, high float64) *Hyperparameter {
	h.description.Search = &proto.Search{Low: low, High: high, Log: true}
	return h
}
