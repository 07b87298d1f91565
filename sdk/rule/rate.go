package rule

import (
	"cmp"
	"math"

	"github.com/optzoo/optzoo/sdk"
)

// Rate is a step size η with its schedule.
type Rate struct {
	// LR is the peak rate.
	LR float64
	// Schedule is "constant", "step", "cosine", "linear" or "wsd".
	Schedule string
	// Warmup is the number of steps over which the rate first climbs to LR.
	Warmup int
	// Drop is what the step schedule multiplies by at 30%, 60% and 80% of the trial.
	Drop float64
	// WarmupShare is Warmup as a share of the trial. The longer of the two counts.
	WarmupShare float64
	// DecayShare is the share of the trial, at its end, over which the wsd schedule falls.
	DecayShare float64
	// MinLR is the rate that a schedule falls to.
	MinLR float64

	adaptAt string
}

// Declare declares lr, tuned between low and high, with its schedule and warm-up.
func (r *Rate) Declare(h *sdk.Hyperparameters, low, high float64) {
	h.Float(&r.LR, "lr", "η, the step size").AsRate().Above(0).SearchLog(low, high)
	r.DeclareSchedule(h)
	r.DeclareWarmup(h)
}

// DeclareSchedule declares schedule, drop, decay_share, min_lr and warmup_share alone.
func (r *Rate) DeclareSchedule(h *sdk.Hyperparameters) {
	r.Drop, r.DecayShare = cmp.Or(r.Drop, 0.2), cmp.Or(r.DecayShare, 0.2)
	h.Choice(&r.Schedule, "schedule", "how η falls over the trial", "constant", "step", "cosine", "linear", "wsd")
	h.Float(&r.Drop, "drop", "the step schedule's factor, at 30%, 60% and 80% of the trial").Above(0).AtMost(1)
	h.Float(&r.DecayShare, "decay_share", "the last share of the trial, over which the wsd schedule falls").Above(0).AtMost(1)
	h.Float(&r.MinLR, "min_lr", "the η that a schedule falls to").AtLeast(0)
	h.Float(&r.WarmupShare, "warmup_share", "the first share of the trial, over which η climbs to lr").AtLeast(0).AtMost(1)
}

// DeclareWarmup declares warmup alone.
func (r *Rate) DeclareWarmup(h *sdk.Hyperparameters) {
	h.Int(&r.Warmup, "warmup", "steps over which η first climbs to lr").AtLeast(0)
}

// DeclareAdaptAt declares adapt_at, for an optimizer that uses [Rate.Adapting] in the part that it names.
func (r *Rate) DeclareAdaptAt(h *sdk.Hyperparameters, part string) {
	h.Choice(&r.adaptAt, "adapt_at", "the η in "+part+"; at the scheduled one, that works against the schedule", "peak", "scheduled")
}

// At returns η for a step, times [sdk.Step.RateFactor].
func (r *Rate) At(s *sdk.Step) float64 {
	total := 0 // a user's own loop has to state it only if it is asked for
	if r.WarmupShare > 0 || cmp.Or(r.Schedule, "constant") != "constant" {
		total = s.Total()
	}
	return s.RateFactor() * r.at(s.T, total)
}

// Share returns a step's η as a share of the peak, for another rate that follows the same schedule.
func (r *Rate) Share(s *sdk.Step) float64 { return r.At(s) / r.LR }

// Adapting returns the η for whatever adapts to the length of the step, as a trust region or a
// lookahead does. That is the peak rate, since a lower one would make it undo the schedule.
func (r *Rate) Adapting(s *sdk.Step) float64 {
	if r.adaptAt == "scheduled" {
		return r.At(s)
	}
	return r.LR
}

func (r *Rate) at(t, total int) float64 {
	warmup := max(r.Warmup, int(math.Round(r.WarmupShare*float64(total))))
	if t < warmup {
		return r.LR * float64(t+1) / float64(warmup)
	}
	floor := min(r.MinLR, r.LR)
	progress := float64(t-warmup) / float64(total-warmup)
	var left float64 // of the way from the peak to the floor
	switch r.Schedule {
	case "step":
		return max(r.dropped(t, total), floor)
	case "cosine":
		left = (1 + math.Cos(math.Pi*progress)) / 2
	case "linear":
		left = 1 - progress
	case "wsd":
		left = min(1, float64(total-t)/min(r.DecayShare*float64(total), float64(total-warmup)))
	default:
		return r.LR
	}
	return floor + (r.LR-floor)*left
}

func (r *Rate) dropped(t, total int) float64 {
	rate := r.LR
	for _, percent := range [...]int{30, 60, 80} {
		if 100*t >= percent*total {
			rate *= r.Drop
		}
	}
	return rate
}
