package study

import (
	"math"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/tune"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/trial"
)

func TestThePaceSpreadsAnOccasionalFactorizationOverItsSteps(t *testing.T) {
	for name, c := range map[string]struct {
		step, factorization float64
		timings             int
	}{
		"quick steps": {0.001, 0.01, 1},
		"a first step longer than a brief timing": {0.06, 0.3, 2},
		"a step longer than any timing":           {10, 0, 1},
	} {
		const every = 20
		timings := 0
		rehearse := func(budget time.Duration) (rehearsal, error) {
			timings++
			steps, seconds := 0, 0.0
			for ; seconds < budget.Seconds(); steps++ {
				if seconds += c.step; steps%every == 0 {
					seconds += c.factorization
				}
			}
			return rehearsal{timePerStep: seconds / float64(steps)}, nil
		}
		brief, _ := rehearse(briefTiming)
		got, err := steadyPace(brief, rehearse)
		if want := c.step + c.factorization/every; err != nil || math.Abs(got/want-1) > 0.1 || timings != c.timings {
			t.Errorf("%s: %v s a step from %d timings (%v); want %v s from %d", name, got, timings, err, want, c.timings)
		}
	}
}

// idleEngine only describes itself.
type idleEngine struct{ engine.Provider }

func (idleEngine) Describe() engine.Description { return engine.Description{} }

func TestAForecastTimesEachNumberOfThreadsOnce(t *testing.T) {
	// A step takes 0.1 s on one thread. One tuning trial and two final ones have 100 steps each.
	for tuningThreads, want := range map[int]struct {
		seconds     float64
		longTimings int
	}{1: {10 + 2*2.5, 2}, 4: {3 * 2.5, 1}} {
		c := &cell{table: &table{Task: store.Task{Steps: 100}}, untimedThreads: tuningThreads, searches: []*tune.Search{{}}}
		c.plan = tune.Plan{Tuner: suite.Halton, Trials: 1, Share: 1, Final: store.Length{Steps: 100}}
		c.template = Job{
			Engine: engine.Choice{Device: "cpu"}, Plan: trial.Plan{Threads: 4},
			trial: trial.Trial{Problem: &task.Problem{}, Optimizer: &plugin.Optimizer{}, Engine: idleEngine{}},
		}
		longTimings := 0
		got := c.forecast(2, func(*Job) float64 { return 1 }, func(job *Job, budget time.Duration) (rehearsal, error) {
			if budget > briefTiming {
				longTimings++
			}
			return rehearsal{timePerStep: 0.1 / float64(job.Plan.Threads)}, nil
		})
		if math.Abs(got.Seconds-want.seconds) > 1e-9 || got.TimePerStep != 0.025 || longTimings != want.longTimings {
			t.Errorf("tuned on %d threads: %+v from %d long timings; want %+v", tuningThreads, got, longTimings, want)
		}
	}
}

func TestJobsGainNoMoreThanTheCoresAndTheTrialsAllow(t *testing.T) {
	for _, c := range []struct {
		jobs, threads, trials, cores int
		want                         float64
	}{
		{jobs: 4, threads: 1, trials: 100, cores: 8, want: 4},
		{jobs: 3, threads: 1, trials: 100, cores: 2, want: 2},
		{jobs: 4, threads: 4, trials: 100, cores: 6, want: 1.5},
		{jobs: 2, threads: 4, trials: 100, cores: 2, want: 1},
		{jobs: 8, threads: 1, trials: 3, cores: 8, want: 3},
	} {
		job := &Job{Plan: trial.Plan{Threads: c.threads}}
		if got := (Local{Jobs: c.jobs}).gain(job, c.trials, c.cores); got != c.want {
			t.Errorf("%+v: a gain of %v", c, got)
		}
	}
}
