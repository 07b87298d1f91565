package reporttest

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// around has six seeds that end near a loss.
func around(label string, loss float64) store.Row {
	if loss < 0 {
		return Row(label, loss, loss, loss, loss, loss, loss)
	}
	return Row(label, loss, 1.1*loss, 0.95*loss, 1.05*loss, 0.9*loss, 1.2*loss)
}

// Refined is a run that was tuned in rounds, and is too small for its claim.
func Refined() *store.Run {
	adam := refined(around("adam", 0.05), 0.05, 0.07, Diverged, 0.04)
	adam.Space = append(adam.Space, store.Dimension{Name: "schedule", Values: []string{"constant", "cosine"}, Choice: true})
	adam.Settings["schedule"] = "constant"
	for i := range adam.Tuning {
		adam.Tuning[i].Choices = map[string]string{"schedule": adam.Space[1].Values[i/2%2]}
	}
	task := Task("houses", refined(around("sgdm", 0.1), 0.10, 0.12, 0.09, 0.14), adam, around("kfac", 0.02))
	task.FullSteps = 50 * Steps

	run := Run(task)
	run.Tuner = suite.Refine
	run.Claims = []suite.Claim{{
		Text: "adam ends the lowest", Relation: suite.Better, On: suite.All,
		Compare: []suite.Comparison{{Row: "adam", Against: []string{"sgdm", "kfac"}}},
		Scope:   &suite.Scope{Tasks: []string{"houses", "flats"}, Tuning: 6},
	}}
	return run
}

// refined explores with eight short trials, and then runs two finalists from two seeds each. The first wins.
func refined(row store.Row, finalists ...float64) store.Row {
	const explored, short = 8, Steps / 4
	row = Tuned(row, append([]float64{1.9, 1.6, 1.2, 0.8, 0.5, 0.4, 0.6, Diverged}, finalists...)...)
	row.Budget, row.Winner = store.Length{Steps: 6 * Steps}, new(explored)
	row.Rounds = []store.Round{
		{Stage: store.Explore, Count: explored, Each: store.Length{Steps: short}},
		{Stage: "confirm", First: explored, Count: len(finalists), Each: store.Length{Steps: Steps}},
	}
	for _, trial := range row.Tuning[:explored] {
		trial.Result.Steps = min(trial.Result.Steps, short)
	}
	for i := 0; i < len(finalists); i += 2 {
		score := math.Inf(1)
		if min(finalists[i], finalists[i+1]) >= 0 {
			score = round((finalists[i] + finalists[i+1]) / 2)
		}
		for seed := range 2 {
			trial := &row.Tuning[explored+i+seed]
			trial.Point, trial.Seed = row.Tuning[5-i/2].Point, uint64(100+seed)
		}
		row.Ranking = append(row.Ranking, score)
	}
	row.Settings = map[string]string{"lr": fmt.Sprint(row.Tuning[explored].Point["lr"])}
	return row
}

// Swept has three series: of rates, of schedules, and of batch sizes.
func Swept() *store.Run {
	var tasks []store.Task
	add := func(of, setting, value string, sgdm, adam float64) *store.Task {
		task := Task(of+" "+value, around("sgdm", sgdm), around("adam", adam))
		task.Sweep = &store.Sweep{Of: of, Setting: setting, Value: value}
		tasks = append(tasks, task)
		return &tasks[len(tasks)-1]
	}
	add("rates", "lr", "0.001", 0.9, 0.1)
	add("rates", "lr", "0.01", 0.3, 0.05)
	add("rates", "lr", "0.1", 0.08, 0.4)
	add("rates", "lr", "1", Diverged, 1.5)
	add("decay", "schedule", "constant", 0.2, 0.1)
	add("decay", "schedule", "cosine", 0.1, 0.06)
	for i, batch := range []int{32, 128, 512} {
		task := add("sizes", "", strconv.Itoa(batch), 0.05*math.Pow(2, float64(i*i)), 0.04+0.01*float64(i))
		task.Batch, task.Steps = batch, 16*Steps*32/batch
		task.FullSteps = task.Steps
		for _, row := range task.Rows {
			With(row, func(result *store.Result) { stretch(result, task.Steps) })
		}
	}
	return Run(tasks...)
}

// stretch makes a trial that many steps long, in the same time.
func stretch(result *store.Result, steps int) {
	result.Steps = result.Steps * steps / Steps
	for i := range result.History.Steps {
		result.History.Steps[i] = result.History.Steps[i] * steps / Steps
		result.History.Gradients[i] = float64(result.History.Steps[i])
	}
}

// Timed is a run under a time budget of a second, in which no two trials take the same number of steps.
func Timed() *store.Run {
	paced := func(row store.Row, steps int) store.Row {
		return With(row, func(result *store.Result) { stretch(result, steps+steps*int(result.Key.Seed)/50) })
	}
	task := Task("houses", paced(around("sgdm", 0.1), 20_000), paced(around("kfac", 0.05), 900), paced(around("wild", Diverged), 20_000))
	task.TimeBudget, task.Steps, task.FullSteps = 1, suite.MaxSteps, 10_000
	return Run(task)
}

// UnderWay is a run in progress, whose optimizers record a curve. Two trials are running, and one has not begun.
func UnderWay() *store.Run {
	kfac := With(around("kfac", 0.05), func(result *store.Result) {
		result.Curves = map[string]store.Curve{"grad_norm": {Steps: result.History.Steps, Values: result.History.Scores[metric.TrainLoss]}}
	})
	run := Run(Task("houses", around("sgdm", 0.1), kfac))
	run.Complete, run.Missing, run.Unfinished = false, 3, store.Unfinished{}
	for i, points := range []int{8, 4, 0} {
		trial := &kfac.Final[3+i]
		result := trial.Result
		trial.ID, trial.Result = result.Key.ID(), nil
		if points == 0 {
			continue
		}
		history := &result.History
		history.Steps, history.Seconds, history.Gradients = history.Steps[:points], history.Seconds[:points], history.Gradients[:points]
		for score, values := range history.Scores {
			history.Scores[score] = values[:points]
		}
		result.Curves["grad_norm"] = store.Curve{Steps: history.Steps, Values: history.Scores[metric.TrainLoss]}
		result.Steps, result.Final = history.Steps[points-1], nil
		run.Unfinished[result.Key.Work()] = &store.Running{Result: result, Step: result.Steps + 20, Loss: 0.25, Updated: run.Started.Add(time.Minute)}
	}
	return run
}

// Widths sweeps lr on three tasks. The best of adam moves from 0.1 to 0.001, and fixed has no such hyperparameter.
func Widths() *store.Run {
	var tasks []store.Task
	rates := []string{"0.001", "0.01", "0.1"}
	for i, width := range []string{"narrow", "middle", "wide"} {
		for j, rate := range rates {
			adam := around("adam", 0.1*float64(1+(i+j-2)*(i+j-2)))
			switch {
			case i == 0 && j == 1:
				adam = Row("adam", 0.09, 0.2, 0.2, 0.2, 0.2, 0.2)
			case i == 2 && j == 2:
				adam = Row("adam", Crashed, Diverged, Diverged, Diverged, 1, 1)
			}
			task := Task(width+" lr="+rate, adam, around("fixed", 0.15))
			task.Rows[1].Untuned = true
			task.Sweep = &store.Sweep{Of: width, Setting: "lr", Value: rate}
			tasks = append(tasks, task)
		}
	}
	return Run(tasks...)
}

// Ladder has a baseline at two lengths, and speed-ups over it that are known, only bounded, and failed.
func Ladder() *store.Run {
	longer := With(Slowed(around("long", 0.5), 4), func(result *store.Result) { result.Steps = 4 * Steps })
	longer.Rerun = &suite.Rerun{Of: "base", Length: 4}
	beyond := around("beyond", 0.1)
	beyond.Untuned = true
	return Run(Task("t", around("base", 1), Slowed(around("halfway", 0.75), 4), beyond, around("behind", 1.5), around("lost", Diverged), longer))
}
