package rule

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
)

// Rate is a step size η with its schedule.
type Rate struct {
	// LR is the peak rate.
	LR float64
	// Schedule is "constant", "step" or "cosine".
	Schedule string
	// Warmup is the number of steps over which the rate first climbs to LR.
	Warmup int
	// Drop is what the step schedule multiplies by at 30%, 60% and 80% of the trial.
	Drop float64
}

// Declare declares lr, tuned between low and high, with its schedule and warm-up.
func (r *Rate) Declare(h *sdk.Hyperparameters, low, high float64) {
	h.Float(&r.LR, "lr", "η, the step size").Above(0).SearchLog(low, high)
	r.DeclareSchedule(h)
	r.DeclareWarmup(h)
}

// DeclareSchedule declares schedule and drop alone.
func (r *Rate) DeclareSchedule(h *sdk.Hyperparameters) {
	if r.Drop == 0 {
		r.Drop = 0.2
	}
	h.Choice(&r.Schedule, "schedule", "how η falls over the trial", "constant", "step", "cosine")
	h.Float(&r.Drop, "drop", "the step schedule's factor, at 30%, 60% and 80% of the trial").Above(0).AtMost(1)
}

// DeclareWarmup declares warmup alone.
func (r *Rate) DeclareWarmup(h *sdk.Hyperparameters) {
	h.Int(&r.Warmup, "warmup", "steps over which η first climbs to lr").AtLeast(0)
}

// At returns η for a step.
func (r *Rate) At(s *sdk.Step) float64 { return r.at(s.T, s.Total()) }

func (r *Rate) at(t, total int) float64 {
	if t < r.Warmup {
		return r.LR * float64(t+1) / float64(r.Warmup)
	}
	rate := r.LR
	switch r.Schedule {
	case "step":
		for _, percent := range [...]int{30, 60, 80} {
			if 100*t >= percent*total {
				rate *= r.Drop
			}
		}
	case "cosine":
		progress := float64(t-r.Warmup) / float64(total-r.Warmup)
		rate *= (1 + math.Cos(math.Pi*progress)) / 2
	}
	return rate
}
