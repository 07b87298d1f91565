package analysis

import (
	"cmp"
	"slices"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// Verdict is what the results say of a claim, or of a part of one.
type Verdict string

// The verdicts. Only a Judgement's Standing can be NotTested.
const (
	Holds     Verdict = "holds"
	Fails     Verdict = "fails"
	Undecided Verdict = "undecided"
	NotTested Verdict = "not tested"
)

// Judgement is a claim with its verdict and the evidence.
type Judgement struct {
	suite.Claim
	// Verdict is that on the tasks and lengths that were run, whatever the claim's scope.
	Verdict Verdict
	// Standing is the verdict on the claim's scope, and so the one to show. Without a scope it is Verdict.
	Standing Verdict
	// Cases counts the claim's cases by verdict. A case is one comparison on one task.
	Cases map[Verdict]int
	// ScopeCases counts those of the scope. One that the run can't settle is NotTested.
	ScopeCases map[Verdict]int
	Checks     []Check
	// Skipped names the tasks that the comparisons name and the run lacks, and Lacking those of the scope.
	Skipped, Lacking []string
}

// Run reports whether the run has the rows of any of the claim's comparisons.
func (j Judgement) Run() bool {
	return slices.ContainsFunc(j.Checks, func(check Check) bool { return check.Absent == "" })
}

// Judge gives the verdict on each of the suite's claims.
func (s *Study) Judge() []Judgement {
	judgements := make([]Judgement, len(s.Run.Claims))
	for i, claim := range s.Run.Claims {
		judgement := &judgements[i]
		*judgement = Judgement{Claim: claim, Cases: map[Verdict]int{}, ScopeCases: map[Verdict]int{}}
		outlook := newOutlook()
		for _, comparison := range claim.Compare {
			judgement.weigh(s, comparison, outlook)
		}
		judgement.Verdict = quantify(claim.On, judgement.Cases)
		judgement.Standing = judgement.Verdict
		if claim.Scope != nil {
			judgement.Standing = outlook.verdict(claim.On)
		}
	}
	return judgements
}

// weigh adds the cases of one comparison.
func (j *Judgement) weigh(study *Study, comparison suite.Comparison, outlook outlook) {
	against := comparison.Against
	if comparison.Value != nil {
		against = []string{""}
	}
	var inScope []string
	if j.Scope != nil {
		inScope = j.Scope.TasksOf(comparison)
	}
	weighed := map[string]bool{}
	for _, task := range j.tasksOf(study, comparison) {
		weighed[task.SuiteName()] = true
		verdicts, first := map[Verdict]int{}, len(j.Checks)
		for _, other := range against {
			check := Check{
				Task: task.Name, Metric: cmp.Or(j.Metric, task.Metric), At: j.At,
				Row: comparison.Row, Against: other, Value: comparison.Value,
			}
			check.decide(j.Claim, task)
			check.cover(j.Claim, task)
			j.Checks = append(j.Checks, check)
			verdicts[check.Verdict]++
		}
		j.Cases[quantify(suite.All, verdicts)]++
		if slices.Contains(inScope, task.SuiteName()) {
			j.ScopeCases[outlook.add(j.Checks[first:])]++
		}
	}
	for _, name := range inScope {
		if !weighed[name] {
			outlook.countUnknown()
			j.ScopeCases[NotTested]++
			j.Lacking = appendNew(j.Lacking, name)
		}
	}
}

// tasksOf finds the tasks on which a comparison has a case.
func (j *Judgement) tasksOf(study *Study, comparison suite.Comparison) []*Task {
	var tasks []*Task
	for _, name := range comparison.Tasks {
		found := study.TasksOf(name)
		if len(found) == 0 {
			j.Skipped = appendNew(j.Skipped, name)
		}
		tasks = append(tasks, found...)
	}
	if len(comparison.Tasks) > 0 {
		return tasks
	}
	tasks = slices.DeleteFunc(slices.Clone(study.Tasks), func(task *Task) bool { return task.rowUnder(j.Claim, comparison.Row) == nil })
	if len(tasks) > 0 {
		return tasks
	}
	// Leaving an optimizer out of a run must not make a claim about it hold.
	return slices.DeleteFunc(slices.Clone(study.Tasks), func(task *Task) bool {
		return !slices.ContainsFunc(task.Ranked, func(row *Row) bool { return states(row.Source, j.Claim) })
	})
}

// rowUnder finds a row, unless it was merged in from a run without the claim, where its label may mean something else.
func (t *Task) rowUnder(claim suite.Claim, label string) *Row {
	if row := t.Row(label); row != nil && states(row.Source, claim) {
		return row
	}
	return nil
}

func states(run *store.Run, claim suite.Claim) bool {
	return slices.ContainsFunc(run.Claims, func(stated suite.Claim) bool { return stated.Text == claim.Text })
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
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
