package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
)

// watchEvery is the time between looks at the trials on a cluster.
const watchEvery = 5 * time.Second

// studyProgress is a study.Observer.
type studyProgress struct {
	*meter
	// left says how long the run will still take, once that is known.
	left atomic.Value
}

// shortWait is the time left under which it is not worth showing.
const shortWait = 20 * time.Second

func (p *studyProgress) TimeLeft(left time.Duration, atLeast bool) {
	text := ""
	if left >= shortWait {
		text = timeText(left.Seconds(), atLeast) + " left"
	}
	p.left.Store(text)
}

func (p *studyProgress) timeLeft() string {
	text, _ := p.left.Load().(string)
	return text
}

func (p *studyProgress) Begin(phase store.Phase, trials, stored int) {
	p.stop()
	line := fmt.Sprintf("%s trials: %d to run, %d already stored", phase, trials-stored, stored)
	if left := p.timeLeft(); left != "" {
		line += "; " + left
	}
	p.say(line)
	p.start(string(phase), trials-stored)
}

func (p *studyProgress) Done(job *study.Job, outcome study.Outcome) {
	if result := outcome.Result; result != nil && result.Status == store.Crashed {
		p.say(fmt.Sprintf("%v: crashed: %s", job, describeCrash(result)))
	}
	p.describe(job.Work, "")
	p.advance(1, p.timeLeft())
}

// Step shows where a running trial is.
func (p *studyProgress) Step(job *study.Job, step int, meanLoss float64) {
	p.describe(job.Work, progressText(job.Task, job.Row, job.Plan.Phase, job.Plan.Seed, step, meanLoss))
	p.advance(0, p.timeLeft())
}

// watch shows the trials that run on other machines, from their files, until the function that it returns is called.
func (p *studyProgress) watch(folder store.Folder) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		var shown store.Unfinished
		for began := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(watchEvery):
			}
			for work := range shown {
				p.describe(work, "")
			}
			shown = folder.ReadUnfinished()
			for work, running := range shown {
				if result := running.Result; running.Updated.After(began) { // older ones were killed
					p.describe(work, progressText(result.Task, result.Row, result.Key.Phase, result.Key.Seed, running.Step, running.Loss))
					p.advance(0, p.timeLeft())
				}
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}

func progressText(task, row string, phase store.Phase, seed uint64, step int, loss float64) string {
	which := fmt.Sprintf("seed %d", seed)
	if phase == store.Tuning {
		which = "tuning"
	}
	return fmt.Sprintf("%s, %s, %s: step %d, loss %.4g", task, row, which, step, loss)
}

// describeCrash gives the cause, and the last lines of standard error. The result's file has more.
func describeCrash(result *store.Result) string {
	const shownLines = 8
	text := result.Cause
	if stderr := strings.TrimSpace(result.Stderr); stderr != "" {
		lines := strings.Split(stderr, "\n")
		text += "\n  | " + strings.Join(lines[max(0, len(lines)-shownLines):], "\n  | ")
	}
	return printable(text)
}
