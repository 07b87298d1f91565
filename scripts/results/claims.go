package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/schema"
)

// standing is the verdict within the claim's scope. The pages publish none of a claim that names no scope.
func standing(c schema.Claim) analysis.Verdict {
	if c.Scope == nil {
		return analysis.NotTested
	}
	return c.Scope.Standing
}

// subject says what was compared.
func subject(c schema.Check) string {
	against := "`" + c.Against + "`"
	if c.Value != nil {
		against = figure.Number(*c.Value)
	}
	return fmt.Sprintf("%s of `%s` against %s on `%s`", c.Metric.Title(), c.Row, against, c.Task)
}

// size writes the effect with its interval.
func size(c schema.Check) string {
	effect, known := c.Effect.Bounds()
	if !known {
		return "infinite: one side mostly failed, missed the target or scored zero"
	}
	if c.Ratio {
		effect.Low = max(effect.Low, 0)
	}
	return figure.Effect(c.Metric, effect, c.Ratio).String()
}

// checks lists those of a claim whose rows were run.
func checks(c schema.Claim) []schema.Check {
	return slices.DeleteFunc(slices.Clone(c.Checks), func(check schema.Check) bool { return strings.HasSuffix(check.Reason, analysis.NotRunReason) })
}
