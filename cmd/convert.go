package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/views"
)

// converting is the command policy convert.
type converting struct {
	*app
	paths       []string
	all, shadow bool
	write       bool
	version     string
	listing     listing
}

func (a *app) convertCommand() *cobra.Command {
	c := &converting{app: a, listing: listing{format: "yaml"}}
	command := &cobra.Command{
		Use: "convert NAME | --all | -f FILE", Short: "Rewrite ClusterPolicies, Policies and cleanup policies as the CEL kinds",
		Args: cobra.MaximumNArgs(1),
		Long: "Print a ValidatingPolicy, MutatingPolicy, GeneratingPolicy or ImageValidatingPolicy for each validate, mutate, generate or\n" +
			"verifyImages rule, with its exceptions, and a DeletingPolicy for each cleanup policy.\n" +
			"A rule is exact if every request gets the same answer and stores the same objects, differs if it is usable but does not,\n" +
			"and manual if it was not converted.\n" +
			"With -f it needs no cluster, and --write converts the files in place. A policy with a manual rule then stays as it is.\n" +
			"It exits 2 unless every rule is exact and nothing needs a person, and 3 if a file that may hold a policy cannot be read.",
		Example: examples("kytop policy convert require-owner > require-owner.yaml", "kytop policy convert --all -o table",
			"kytop policy convert -f policies/ -o json", "kytop policy convert -f . --write --kyverno-version 1.18",
			"kytop policy convert require-owner --shadow"),
	}
	exact := true
	shadow := &writing{feeds: kube.ConvertFeeds}
	shadow.plan = func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
		olds, err := c.shadowed(snapshot, args)
		if err != nil {
			return nil, err
		}
		p, conversion, err := session.PlanShadow(ctx, olds)
		exact = conversion.Exact()
		if c.all {
			shadow.problems = snapshot.Problems(kube.Policies, c.scope())
		}
		return p, err
	}
	install := a.writeCommand(command, shadow).RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		switch err := c.checkFlags(command, args); {
		case err != nil:
			return err
		case c.shadow:
			return cmp.Or(install(command, args), findingsUnless(exact))
		case c.write:
			return c.inPlace(shadow.dryRun)
		case len(c.paths) > 0:
			return c.fromFiles()
		}
		return c.fromCluster(command.Context(), args)
	}
	command.Flags().StringArrayVarP(&c.paths, "filename", "f", nil, filesUsage)
	command.Flags().StringVar(&c.version, "kyverno-version", "",
		"with -f, the release to write for, such as 1.16 or v1.16.4; by default the newest")
	command.Flags().BoolVar(&c.write, "write", false,
		"with -f, replace the policies in their files, and rewrite the patches that switch their mode")
	command.Flags().Lookup("dry-run").Usage = "with --shadow, try the plan on the server; with --write, print the diff; change nothing"
	command.Flags().BoolVar(&c.all, "all", false, allOriginals)
	command.Flags().BoolVar(&c.shadow, "shadow", false, "install the new policies in Audit beside the old, unable to block a request")
	choiceFlag(command, &c.listing.format, "output", "o", "the manifests as yaml, or each rule's status as",
		"yaml", "json", "table", "wide", "csv", "markdown")
	return command
}

func findingsUnless(clean bool) error {
	if clean {
		return nil
	}
	return findings
}

func (c *converting) checkFlags(command *cobra.Command, args []string) error {
	sources := len(args) + min(len(c.paths), 1)
	if c.all {
		sources++
	}
	switch flags := command.Flags(); {
	case sources != 1:
		return errors.New("give one of NAME, --all and -f FILE")
	case c.shadow && len(c.paths) > 0:
		return errors.New("--shadow needs a policy in the cluster to stand beside, so it does not go with -f")
	case c.write && len(c.paths) == 0:
		return errors.New("--write changes files, so it needs -f: kytop policy cutover changes a cluster")
	case c.write && flags.Changed("output") && c.listing.format == "yaml":
		return errors.New("--write puts the manifests into their files, so it does not go with -o yaml")
	case flags.Changed("kyverno-version") && len(c.paths) == 0:
		return errors.New("--kyverno-version is for -f: a cluster's policies are converted for the release that it runs")
	case flags.Changed("kyverno-version") && c.version == "":
		return errors.New("--kyverno-version needs a release, such as 1.16 or v1.16.4")
	case c.shadow && flags.Changed("output"):
		return errors.New("--shadow prints its plan, so it does not go with -o")
	case !c.shadow && !c.write && (flags.Changed("yes") || flags.Changed("dry-run")):
		return errors.New("--yes and --dry-run are for --shadow and --write: without them, convert changes nothing")
	}
	return nil
}

func (c *converting) fromFiles() error {
	converted, err := unstable.ConvertFiles(c.paths, c.stdin, c.version)
	if err != nil {
		return err
	}
	return c.printConversion(converted, views.Input{Snapshot: &kube.Snapshot{}, Printed: true})
}

func (c *converting) fromCluster(ctx context.Context, args []string) error {
	return c.once(ctx, kube.Options{Feeds: kube.ConvertFeeds}, func(session *kube.Session, snapshot *kube.Snapshot) error {
		refs, err := c.chosen(snapshot, args)
		if err != nil {
			return err
		}
		conversion, err := session.Convert(ctx, refs)
		if err != nil {
			return err
		}
		needs := kube.Exceptions
		if c.all {
			needs |= kube.Policies | kube.Cleaners
		}
		converted := unstable.Converted{Conversion: conversion, Problems: snapshot.Problems(needs, "")}
		return c.printConversion(converted, views.Input{Snapshot: snapshot, Now: session.Now(), Printed: true})
	})
}

// chosen lists the policies and cleanup policies that the command line names.
func (c *converting) chosen(snapshot *kube.Snapshot, args []string) ([]plan.Ref, error) {
	if c.all {
		return unstable.Originals(snapshot, c.scope()), nil
	}
	original, err := unstable.FindOriginal(snapshot, args[0], c.scope())
	if err == nil && original.UID == "" {
		err = fmt.Errorf("%s is gone: its successors are of a new kind already", original)
	}
	return []plan.Ref{original}, err
}

// shadowed leaves out cleanup policies: a DeletingPolicy has no Audit mode.
func (c *converting) shadowed(snapshot *kube.Snapshot, args []string) ([]*policy.Policy, error) {
	refs, err := c.chosen(snapshot, args)
	if err != nil {
		return nil, err
	}
	var olds []*policy.Policy
	for _, p := range snapshot.Policies {
		if slices.Contains(refs, p.Ref) {
			olds = append(olds, p)
		}
	}
	if len(olds) == 0 && len(refs) > 0 && !c.all {
		return nil, fmt.Errorf("%s cannot have a shadow, which would delete: kytop policy compare and cutover go by its preview", refs[0])
	}
	return olds, nil
}

func (c *converting) printConversion(conversion unstable.Converted, in views.Input) error {
	sheet := views.ConversionOfFiles(in, conversion)
	if c.listing.format != "yaml" {
		return cmp.Or(c.print(sheet, in, &c.listing), findingsUnless(conversion.Exact()))
	}
	if _, err := fmt.Fprint(c.stdout, conversion.YAML()); err != nil {
		return err
	}
	return cmp.Or(c.printRemarks(conversion, sheet), findingsUnless(conversion.Exact()))
}

// printRemarks says beside the data what a table would say in it.
func (c *converting) printRemarks(conversion unstable.Converted, sheet *views.Sheet) error {
	for i, item := range conversion.Items {
		if said := words.Join(" ", append([]string{item.Reason}, item.Notes...)...); said != "" {
			c.printNote(words.Join(": ", string(item.Status), conversion.FileOf(i), words.Join(", rule ", item.Source.String(), item.Rule), said))
		}
	}
	for _, note := range sheet.Caveats {
		c.printNote("note: " + note)
	}
	c.printNote(conversion.Summary())
	return c.reportProblems(sheet.Problems)
}
