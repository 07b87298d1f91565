package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/usage"
)

// maxThreads bounds --threads and --jobs.
const maxThreads = 4096

// addCheck has a check of the command's flags run before the command does.
func addCheck(cmd *cobra.Command, check func() error) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if earlier == nil {
			return check()
		}
		return cmp.Or(earlier(cmd, args), check())
	}
}

// countFlag adds a flag that takes a number from low to high. Its default is what value holds, in that range or not.
func countFlag(cmd *cobra.Command, value *int, name string, low, high int, help string) {
	cmd.Flags().IntVar(value, name, *value, help)
	addCheck(cmd, func() error {
		if !cmd.Flags().Changed(name) {
			return nil
		}
		return suite.CheckCount("--"+name, *value, low, high)
	})
}

// durationFlag adds a flag that takes a length of time. Its default is what value holds.
func durationFlag(cmd *cobra.Command, value *time.Duration, name, help string) {
	cmd.Flags().DurationVar(value, name, *value, help)
	addCheck(cmd, func() error {
		if *value < 0 {
			return usage.Errorf("--%s is %v; it can't be negative", name, *value)
		}
		return nil
	})
}

// choiceFlag adds a flag that takes one of some choices, and by default the first.
func choiceFlag(cmd *cobra.Command, value *string, name string, choices []string, help string) {
	cmd.Flags().StringVar(value, name, choices[0], help+": "+strings.Join(choices, ", "))
	completeChoices(cmd, name, choices)
	addCheck(cmd, func() error { return usage.Among(strings.ReplaceAll(name, "-", " "), choices, *value) })
}

func addLimitFlags(cmd *cobra.Command, limits *trial.Limits) {
	durationFlag(cmd, &limits.TimeLimit, "time-limit", "end a trial as a timeout after this long on its clock, such as 90s or 2h")
	durationFlag(cmd, &limits.Patience, "patience", "count a plugin as hung after this long a silence")
}

func addPrecisionFlag(cmd *cobra.Command, precision *string) {
	cmd.Flags().StringVar(precision, "precision", "", "float32, mixed (the model's products in bfloat16), bfloat16 or float16 (default: the task's)")
	completeChoices(cmd, "precision", model.Precisions())
}
