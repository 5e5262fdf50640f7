package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words, in any case.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("choose %s", strings.Join(c.allowed, ", "))
	}
	*c.value = text
	return nil
}

func choiceFlag(command *cobra.Command, value *string, name, short, usage string, allowed ...string) {
	command.Flags().VarP(choice{value: value, allowed: allowed}, name, short, usage+": "+strings.Join(allowed, ", "))
	completeFlag(command, name, func(*cobra.Command) []string { return allowed })
}

// choices is a flag that takes several of a few words, with commas between them.
type choices struct {
	values  *[]string
	allowed []string
}

func (c choices) String() string { return strings.Join(*c.values, ",") }
func (c choices) Type() string   { return "strings" }

func (c choices) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		var value string
		if err := (choice{value: &value, allowed: c.allowed}).Set(word); err != nil {
			return err
		}
		*c.values = append(*c.values, value)
	}
	return nil
}

func choicesFlag(command *cobra.Command, values *[]string, name, usage string, allowed ...string) {
	command.Flags().Var(choices{values: values, allowed: allowed}, name, usage+": "+strings.Join(allowed, ", "))
	completeFlag(command, name, func(*cobra.Command) []string { return allowed })
}

func completeFlag(command *cobra.Command, name string, names func(*cobra.Command) []string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name,
		func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return names(command), cobra.ShellCompDirectiveNoFileComp
		}))
}
