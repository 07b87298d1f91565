package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
)

// completeNameOrFile offers the names that fit, and when none does, TOML files.
func completeNameOrFile(names func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		if fitting := startingWith(typed, names()); len(fitting) > 0 {
			return fitting, cobra.ShellCompDirectiveNoFileComp
		}
		return []string{"toml"}, cobra.ShellCompDirectiveFilterFileExt
	}
}

// completeSpec offers optimizers, and after a colon their hyperparameters.
func (a *app) completeSpec(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	optimizers, _ := a.optimizers(cmd.Context()) // a broken plugin is for the command itself to report
	name, _, hasSettings := strings.Cut(typed, ":")
	settled := typed[:1+strings.LastIndexAny(typed, ":,")]

	var offers []string
	for _, optimizer := range optimizers {
		if !hasSettings {
			offers = append(offers, optimizer.Name)
		} else if optimizer.Name == name {
			for _, h := range optimizer.Hyperparameters {
				offers = append(offers, settled+h.Name+"=")
			}
		}
	}
	directive := cobra.ShellCompDirectiveNoFileComp
	if hasSettings {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return startingWith(typed, offers), directive
}

// completeAnyName offers optimizers, tasks and suites.
func (a *app) completeAnyName(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	optimizers, directive := a.completeSpec(cmd, args, typed)
	return slices.Concat(optimizers, startingWith(typed, slices.Concat(task.Names(), suite.Names()))), directive
}

func startingWith(prefix string, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// completeFlag sets how a flag's value is completed. Naming no flag is a bug of ours.
func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

func completeChoices(cmd *cobra.Command, flag string, choices []string) {
	completeFlag(cmd, flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
