package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/config"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/views"
)

const byOwner = "owner"

// grouping is a flag that takes one of the groupings of violations, a label, or the owner's label that the config names.
type grouping struct{ value *string }

func (g grouping) String() string { return *g.value }
func (g grouping) Type() string   { return "string" }

func (g grouping) Set(text string) error {
	prefix, key, isLabel := strings.Cut(strings.TrimSpace(text), ":")
	if !isLabel || !strings.EqualFold(prefix, "label") {
		return choice{value: g.value, allowed: groupingChoices()}.Set(text)
	}
	key = strings.TrimSpace(key)
	*g.value = "label:" + key
	return config.CheckLabelKey(key)
}

func groupingChoices() []string {
	return slices.Concat(views.Groupings(), []string{byOwner, "label:KEY"})
}

func addViolationFlags(command *cobra.Command, l *listing) {
	l.severities = report.Severities()
	command.Flags().Var(grouping{value: &l.query.By}, "by", "roll results up to workloads and group them: "+strings.Join(groupingChoices(), ", "))
	completeFlag(command, "by", func(*cobra.Command) []string { return append(views.Groupings(), byOwner, "label:") })
	command.Flags().BoolVar(&l.perWorkload, "per-workload", false, "print a row for each workload and rule, as the dashboard does")
	command.Flags().StringVar(&l.since, "since", "", "an earlier export in JSON to compare with; --fail-on then counts only what is new")
}

// prepareViolations does what can fail before the cluster is read.
func (a *app) prepareViolations(command *cobra.Command, l *listing) (err error) {
	if l.query.By == byOwner {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		if settings.OwnerLabel == "" {
			return errors.New("--by owner needs ownerLabel in the config. Without that, name the label: --by label:KEY")
		}
		l.query.By = "label:" + settings.OwnerLabel
	}
	switch {
	case !command.Flags().Changed("since"):
	// An unset shell variable must not turn a gate on what is new into one on everything.
	case l.since == "":
		return errors.New("--since is empty: name an earlier export, or leave it out")
	default:
		if l.earlier, err = unstable.ReadExport(l.since, a.stdin); err != nil {
			return fmt.Errorf("--since %s: %w", l.since, err)
		}
	}
	return nil
}
