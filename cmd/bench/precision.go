package main

import (
	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/task/model"
)

func addPrecisionFlag(cmd *cobra.Command, precision *string) {
	cmd.Flags().StringVar(precision, "precision", "", "float32, mixed (the model's products in bfloat16), bfloat16 or float16 (default: the task's)")
	completeFlag(cmd, "precision", cobra.FixedCompletions(model.Precisions(), cobra.ShellCompDirectiveNoFileComp))
}
