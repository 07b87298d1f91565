package data

import (
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/internal/usage"
)

// noLabel is the class of a prediction that is to be ignored, as in PyTorch.
const noLabel = -100

// withLabels drops the examples that have no label at all, so that every batch has a loss.
func (t Tensors) withLabels(name string) (kept Tensors, notes []string, err error) {
	inputWidth, targetWidth := len(t.Inputs)/t.Rows, len(t.Targets)/t.Rows
	isLabel := func(class float32) bool { return class != noLabel }
	kept = t
	kept.Rows = 0
	first, trainRows := 0, t.Rows-t.ValidationRows-t.TestRows
	for _, split := range []struct {
		name string
		rows *int
	}{{"train", &trainRows}, {"validation", &kept.ValidationRows}, {"test", &kept.TestRows}} {
		given, before := *split.rows, kept.Rows
		for row := first; row < first+given; row++ {
			if labels := rowOf(t.Targets, row, targetWidth); slices.ContainsFunc(labels, isLabel) {
				copy(rowOf(kept.Inputs, kept.Rows, inputWidth), rowOf(t.Inputs, row, inputWidth))
				copy(rowOf(kept.Targets, kept.Rows, targetWidth), labels)
				kept.Rows++
			}
		}
		first, *split.rows = first+given, kept.Rows-before
		switch dropped := given - *split.rows; dropped {
		case 0:
		case given:
			return kept, nil, usage.Errorf("%s: every label of %s is %d, which leaves nothing to score", name, split.name, noLabel)
		default:
			notes = append(notes, fmt.Sprintf("%s: dropped %d of the %d examples of %s, whose labels are all %d", name, dropped, given, split.name, noLabel))
		}
	}
	kept.Inputs, kept.Targets = kept.Inputs[:kept.Rows*inputWidth], kept.Targets[:kept.Rows*targetWidth]
	return kept, notes, nil
}

// Unlabeled counts the ignored predictions in count examples from first on, where the targets are classes.
func (s *Set) Unlabeled(first, count int) (ignored int) {
	if s.targets == nil {
		return 0
	}
	for _, row := range s.members[first : first+count] {
		for _, class := range rowOf(s.targets, int(row), s.targetWidth) {
			if class == noLabel {
				ignored++
			}
		}
	}
	return ignored
}
