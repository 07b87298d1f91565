package figure

import (
	"fmt"

	"github.com/optzoo/optzoo/host/store"
)

// Contended is the footnote to a timing taken with --jobs above 1.
const Contended = "contended timing: other trials ran on the machine at the same time"

// Status says how a trial ended.
func Status(status store.Status) string {
	if status == store.Timeout {
		return "timed out"
	}
	return string(status)
}

// Failure says which trial failed, and why: "seed 3 diverged: the loss is NaN".
func Failure(result *store.Result) string {
	text := fmt.Sprintf("seed %d %s", result.Key.Seed, Status(result.Status))
	if result.Cause == "" {
		return text
	}
	return text + ": " + Clip(result.Cause)
}

// Clip cuts a plugin's text to the length of a footnote.
func Clip(text string) string {
	const longest = 240
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
