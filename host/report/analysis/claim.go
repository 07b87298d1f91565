package analysis

import (
	"cmp"
	"slices"

	"github.com/optzoo/optzoo/host/suite"
)

// Verdict is what the results say of a claim, or of a part of one.
type Verdict string

// The verdicts.
const (
	Holds     Verdict = "holds"
	Fails     Verdict = "fails"
	Undecided Verdict = "undecided"
)

// Judgement is a claim with its verdict and the evidence.
type Judgement struct {
	suite.Claim
	Verdict Verdict
	// Cases counts the claim's cases by verdict. A case is one comparison on one task.
	Cases  map[Verdict]int
	Checks []Check
	// Skipped names the tasks that the claim speaks of and the run lacks.
	Skipped []string
}

// Judge gives the verdict on each of the suite's claims.
func (s *Study) Judge() []Judgement {
	judgements := make([]Judgement, len(s.Run.Claims))
	for i, claim := range s.Run.Claims {
		judgement := &judgements[i]
		*judgement = Judgement{Claim: claim, Cases: map[Verdict]int{}}
		for _, comparison := range claim.Compare {
			judgement.weigh(s, comparison)
		}
		judgement.Verdict = quantify(claim.On, judgement.Cases)
	}
	return judgements
}

// weigh adds the cases of one comparison.
func (j *Judgement) weigh(study *Study, comparison suite.Comparison) {
	var tasks []*Task
	for _, name := range comparison.Tasks {
		if task := study.Task(name); task != nil {
			tasks = append(tasks, task)
		} else if !slices.Contains(j.Skipped, name) {
			j.Skipped = append(j.Skipped, name)
		}
	}
	if len(comparison.Tasks) == 0 {
		lacksRow := func(task *Task) bool { return task.Row(comparison.Row) == nil }
		tasks = slices.DeleteFunc(slices.Clone(study.Tasks), lacksRow)
		if len(tasks) == 0 {
			// Leaving an optimizer out of a run must not make a claim about it hold.
			tasks = study.Tasks
		}
	}

	against := comparison.Against
	if comparison.Value != nil {
		against = []string{""}
	}
	for _, task := range tasks {
		verdicts := map[Verdict]int{}
		for _, other := range against {
			check := Check{
				Task: task.Name, Metric: cmp.Or(j.Metric, task.Metric),
				Row: comparison.Row, Against: other, Value: comparison.Value,
			}
			check.decide(j.Claim, task, study.Run.Seeds)
			j.Checks = append(j.Checks, check)
			verdicts[check.Verdict]++
		}
		j.Cases[quantify(suite.All, verdicts)]++
	}
}

// quantify gives the verdict that stands however the undecided parts turn out.
func quantify(on suite.Quantifier, parts map[Verdict]int) Verdict {
	total := parts[Holds] + parts[Fails] + parts[Undecided]
	needed := total
	if on == suite.Most {
		needed = total/2 + 1
	}
	switch {
	case total == 0:
		return Undecided
	case parts[Holds] >= needed:
		return Holds
	case parts[Holds]+parts[Undecided] < needed:
		return Fails
	}
	return Undecided
}
