package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/usage"
)

// maxThreads bounds --threads and --jobs.
const maxThreads = 4096

func addLimitFlags(cmd *cobra.Command, limits *trial.Limits) {
	flags := cmd.Flags()
	flags.DurationVar(&limits.TimeLimit, "time-limit", 0, "end a trial as a timeout after this long on its clock, such as 90s or 2h")
	flags.DurationVar(&limits.Patience, "patience", 0, "count a plugin as hung after this long a silence")
}

func checkLimits(limits trial.Limits) error {
	return cmp.Or(
		checkDuration("--time-limit", limits.TimeLimit),
		checkDuration("--patience", limits.Patience),
		checkDuration("--checkpoint-every", limits.CheckpointEvery),
	)
}

func checkDuration(flag string, length time.Duration) error {
	if length < 0 {
		return usage.Errorf("%s is %v; it can't be negative", flag, length)
	}
	return nil
}

// checkGiven refuses a count outside [low, high], if the user gave its flag.
func checkGiven(cmd *cobra.Command, flag string, low, high int) error {
	value, err := cmd.Flags().GetInt(flag)
	if err != nil || !cmd.Flags().Changed(flag) {
		return err
	}
	return suite.CheckCount("--"+flag, value, low, high)
}
