package task

import (
	"regexp"
	"strings"
)

// changes says how a task differs from the one that it was made from.
type changes struct{ model, data, loss, batch, steps, precision bool }

// A summary is taken to describe the model, the data and the loss, and the rest only where it speaks of it.
var (
	ofBatch     = regexp.MustCompile(`(?i)batch(es|[- ]size)?($|[^-\pL])`)
	ofSteps     = regexp.MustCompile(`(?i)\b(steps?|epochs?|iterations?)\b`)
	ofPrecision = regexp.MustCompile(`(?i)precision|(float|fp|bf)(16|32)|\b(16|32)[- ]bit`)
)

// summary keeps the summary of the base task if it still holds, and otherwise says what has changed.
func (c changes) summary(baseName, baseSummary string) string {
	var phrases []string
	for _, change := range []struct {
		matters bool
		phrase  string
	}{
		{c.model, "another model"},
		{c.data, "other data"},
		{c.loss, "another loss"},
		{c.batch && ofBatch.MatchString(baseSummary), "another batch size"},
		{c.steps && ofSteps.MatchString(baseSummary), "another number of steps"},
		{c.precision && ofPrecision.MatchString(baseSummary), "another precision"},
	} {
		if change.matters {
			phrases = append(phrases, change.phrase)
		}
	}
	if baseSummary == "" || phrases == nil {
		return baseSummary
	}
	return baseName + " with " + strings.Join(phrases, " and ")
}
