package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/task/recipe"
)

// MaxLength is the limit on a rerun's length, as a multiple of its task's.
const MaxLength = 100

// Rerun marks a row that repeats a baseline at another length, with its own tuning and its whole schedule.
type Rerun struct {
	// Of is the baseline's label, and Length the multiple of the task's steps or time budget.
	Of     string  `json:"of"`
	Length float64 `json:"length"`
}

// Stretch is the factor on the task's length. It is 1 for a nil Rerun.
func (r *Rerun) Stretch() float64 {
	if r == nil {
		return 1
	}
	return r.Length
}

// Trials is the row's tuning budget in a run that gives other rows so many. An untuned run stays so.
func (r Row) Trials(usual int) int {
	if r.Rerun == nil || r.LengthTrials == nil || usual == 0 {
		return usual
	}
	return *r.LengthTrials
}

// addReruns appends a row for each of a row's Lengths.
func (s *Suite) addReruns(row Row) error {
	if row.Lengths == nil && row.LengthTrials == nil {
		return nil
	}
	if err := s.checkLengths(row); err != nil {
		return err
	}
	for _, length := range row.Lengths {
		rerun := row
		rerun.Label, rerun.Lengths, rerun.Rerun = fmt.Sprintf("%s@%gx", row.Label, length), nil, &Rerun{row.Label, length}
		s.Rows = append(s.Rows, rerun)
		for _, task := range s.Tasks {
			inherit(task.Settings, rerun.Label, row.Label)
			inherit(task.Search, rerun.Label, row.Label)
		}
	}
	return nil
}

func inherit[V any](byLabel map[string]V, rerun, label string) {
	_, own := byLabel[rerun]
	if value, given := byLabel[label]; given && !own {
		byLabel[rerun] = value
	}
}

func (s *Suite) checkLengths(row Row) error {
	if row.LengthTrials != nil {
		if len(row.Lengths) == 0 {
			return errors.New("length_trials is the tuning budget of a baseline's other lengths, and this row has none; list them in lengths")
		}
		if err := CheckCount("length_trials", *row.LengthTrials, 1, MaxTrials); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(s.Tasks, func(task Task) bool { return cmp.Or(task.Baseline, s.Rows[0].Label) == row.Label }) {
		return errors.New("lengths are for a baseline, and this row is no task's; name it in baseline")
	}
	for _, length := range row.Lengths {
		if !(length > 0 && length <= MaxLength) || length == 1 {
			return fmt.Errorf("lengths lists %v; each is a multiple of the task's length, above 0, at most %d, and other than 1", length, MaxLength)
		}
	}
	return recipe.CheckList("lengths", row.Lengths)
}
