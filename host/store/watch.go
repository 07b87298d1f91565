package store

import "slices"

// Quantity is something that the host measures of a watched trial. docs/watch.md defines each.
type Quantity string

// The quantities. Sharpness is only of the whole model.
const (
	GradientRMS Quantity = "gradient_rms"
	WeightRMS   Quantity = "weight_rms"
	UpdateRatio Quantity = "update_ratio"
	Cosine      Quantity = "cosine"
	Sharpness   Quantity = "sharpness"
)

// Level says how much of a model a Part is.
type Level string

// The levels.
const (
	ModelLevel Level = "model"
	RoleLevel  Level = "role"
	BlockLevel Level = "block"
)

// Watch holds what the host measured at a trial's evaluations.
type Watch struct {
	// Parts are the whole model, then each role that it has, and then its blocks in order.
	Parts []Part `json:"parts"`
	// Failure is why the measurements ended before the trial did, if they did.
	Failure string `json:"failure,omitempty"`
}

// Part is some of a model's weights, taken as one vector.
type Part struct {
	Level Level `json:"level"`
	// Name is a block's. Role is empty for the whole model.
	Name string `json:"name,omitempty"`
	Role string `json:"role,omitempty"`
	Size int    `json:"size"`
	// Curves leave out the steps at which a quantity is undefined or not finite.
	Curves map[Quantity]Curve `json:"curves"`
}

// At returns the curve's value at a step, if it has one.
func (c Curve) At(step int) (value float64, ok bool) {
	if i, found := slices.BinarySearch(c.Steps, step); found {
		return c.Values[i], true
	}
	return 0, false
}

// WatchedParts returns none for a trial that was not watched.
func (r *Result) WatchedParts() []Part {
	if r.Watch == nil {
		return nil
	}
	return r.Watch.Parts
}
