package suite

import (
	"errors"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/recipe"
)

// CheckBatches refuses a list of batch sizes that is empty, too long, or has one twice or out of range.
func CheckBatches(key string, batches []int) error {
	for _, batch := range batches {
		if err := CheckCount("a size in "+key, batch, 1, task.MaxBatch); err != nil {
			return err
		}
	}
	return recipe.CheckList(key, batches)
}

// checkSeries checks what makes several tables of one task.
func (t Task) checkSeries() error {
	if len(t.Sweep) > 1 || (len(t.Sweep) == 1 && t.Batches != nil) {
		return errors.New("it varies more than one thing in sweep and batches; enter the task once for each, under another name")
	}
	for name, values := range t.Sweep {
		if err := values.Check("sweep." + name); err != nil {
			return err
		}
	}
	if t.Batches != nil {
		return CheckBatches("batches", t.Batches)
	}
	return nil
}
