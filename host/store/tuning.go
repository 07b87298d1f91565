package store

import (
	"maps"
	"math"
	"sort"
	"strconv"
)

// Dimension is the range over which one hyperparameter is searched.
type Dimension struct {
	Name string `json:"name"`
	// Low and High take in all that was tried. Both are 0 if the values are not numbers.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Log  bool    `json:"log,omitempty"`
	// Rate marks the optimizer's learning rate.
	Rate bool `json:"rate,omitempty"`
	// Grown marks a range that the tuner has widened.
	Grown bool `json:"grown,omitempty"`
	// Values is set if only these are tried. Numbers ascend.
	Values []string `json:"values,omitempty"`
	// Choice is true if they are not numbers. A trial then has its value in Choices, and not in Point.
	Choice bool `json:"choice,omitempty"`
}

// Along is the value at a share of the range. A share outside [0, 1] lies beyond it.
func (d Dimension) Along(share float64) float64 {
	if d.Log {
		return d.Low * math.Exp(share*math.Log(d.High/d.Low))
	}
	return d.Low + share*(d.High-d.Low)
}

// Share is the inverse of Along.
func (d Dimension) Share(value float64) float64 {
	switch {
	case d.Low == d.High:
		return 0.5
	case d.Log:
		return math.Log(value/d.Low) / math.Log(d.High/d.Low)
	}
	return (value - d.Low) / (d.High - d.Low)
}

// Nearest is the one of a list of numbers that lies nearest to a share of the range.
func (d Dimension) Nearest(share float64) float64 {
	number := func(i int) float64 {
		value, _ := strconv.ParseFloat(d.Values[i], 64) // it was written from a number
		return value
	}
	return number(sort.Search(len(d.Values)-1, func(i int) bool { return d.Share(number(i))+d.Share(number(i+1)) >= 2*share }))
}

// Settings writes a tuning trial's values as a spec does.
func (t Trial) Settings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, t.Choices)
	for name, value := range t.Point {
		settings[name] = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return settings
}

// Edge marks a winning value at the low or the high end of its Dimension.
type Edge struct {
	Name string `json:"name"`
	High bool   `json:"high"`
}

// Length is an amount of training: in seconds under a time budget, and otherwise in steps.
type Length struct {
	Steps   int     `json:"steps,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// Stage says what a round of tuning is for.
type Stage string

// Explore tries points without a model, Refine those that the model chooses, and Screen the leader from other seeds.
const (
	Explore Stage = "explore"
	Refine  Stage = "refine"
	Screen  Stage = "screen"
)

// Round is the tuning trials Tuning[First : First+Count], which depend only on those before them.
type Round struct {
	Stage Stage `json:"stage"`
	First int   `json:"first"`
	Count int   `json:"count"`
	// Each is the length of each trial.
	Each Length `json:"each"`
}

// Spent is the training that the row's tuning trials have done. One that diverges stops short of its length.
func (r *Row) Spent() Length {
	var spent Length
	for _, trial := range r.Tuning {
		if trial.Result != nil {
			spent.Steps += trial.Result.Steps
			spent.Seconds += trial.Result.Seconds
		}
	}
	return spent
}
