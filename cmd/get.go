package cmd

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/views"
)

// getter is what one pane's get command has beside the flags that they all share.
type getter struct {
	// topLevel panes have a command that is made elsewhere.
	topLevel bool
	// readsAll is for a pane whose rows count results from every namespace.
	readsAll bool
	addFlags func(*cobra.Command, *listing)
	// prepare, if set, runs before the cluster is read.
	prepare  func(*app, *cobra.Command, *listing) error
	examples []string
}

// getters is by the pane's name. Most panes need no entry.
var getters = map[string]getter{
	"doctor":  {topLevel: true},
	"history": {topLevel: true},
	"fleet":   {topLevel: true},
	"health": {
		addFlags: func(command *cobra.Command, l *listing) {
			l.allowProbe(command)
			choicesFlag(command, &l.failOnVerdicts, "fail-on", "exit 2 on any of these verdicts",
				kube.Blocking, kube.Unknown, kube.Absent, kube.Bypassed, kube.Enforcing, kube.Auditing)
		},
		examples: []string{"kytop get health --probe --fail-on blocking,bypassed"},
	},
	"webhooks": {addFlags: func(command *cobra.Command, l *listing) { l.allowProbe(command) }},
	"policies": {
		readsAll: true,
		addFlags: func(command *cobra.Command, l *listing) {
			command.Flags().StringVar(&l.query.EffectiveIn, "effective-in", "", "give each policy's mode in this namespace")
		},
		examples: []string{"kytop get policies --effective-in team-a"},
	},
	"denials": {
		addFlags: func(command *cobra.Command, l *listing) {
			l.tablesRollUp = true
			command.Flags().BoolVar(&l.perWorkload, "per-workload", false, "roll up by workload and policy in every format, as the table does")
		},
	},
	"traffic": {
		addFlags: func(command *cobra.Command, l *listing) {
			l.allowWindow(command, 30*time.Second, "how long to measure")
			choiceFlag(command, &l.query.By, "by", "", "what to list", append([]string{"policy"}, views.Find("traffic").Groupings...)...)
		},
		examples: []string{"kytop get traffic --window 2m --by namespace"},
	},
	"violations": {
		addFlags: addViolationFlags,
		prepare:  (*app).prepareViolations,
		examples: []string{
			"kytop get violations --per-workload -n team-a",
			"kytop get violations --by label:team",
			"kytop get violations --by workload --filter label:team=payments -o markdown",
			"kytop get violations --since last-week.json --fail-on low",
			"kytop get violations --filter '!kind:Job' --fail-on high",
		},
	},
}

func (a *app) getCommand() *cobra.Command {
	var commands []*cobra.Command
	for _, pane := range views.Panes() {
		own := getters[pane.Name]
		if len(pane.Cards) > 0 || own.topLevel {
			continue
		}
		l := &listing{readsAll: own.readsAll}
		command := a.listCommand(pane, l)
		plain := []string{"kytop get " + pane.Name, "kytop get " + pane.Name + " -o json"}
		command.Example = examples(append(plain, own.examples...)...)
		if own.addFlags != nil {
			own.addFlags(command, l)
		}
		if own.prepare != nil {
			command.PreRunE = func(command *cobra.Command, _ []string) error { return own.prepare(a, command, l) }
		}
		l.addFlags(command)
		commands = append(commands, command)
	}
	return group("get", "Print what a pane shows", append(commands, a.fleetCommand())...)
}
