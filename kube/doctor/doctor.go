// Package doctor checks a snapshot for what makes Kyverno's worst days.
package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/rbac"
	"github.com/kytop/kytop/kube/words"
)

// checks lists every check. A new one is a file and an entry here.
var checks = []check{
	blocking, orphanedWebhook, stuckNamespace, stuckUninstall, bypassed, caExpiry, unreachable,
	stuckRollout, manualWebhooks, healthLease, webhookFight, coldStart,
	conditionErrors,
	recreatedObjects,
	inertPolicy, mutationErrors, frozenPods, registryAccess, lookupRights,
	generateRights, ungenerated, cloneSource, backgroundErrors, exceptionErrors, exceptionOutlived,
	slowAdmission, failingOpen, wildcardLoad,
	replicas, oneNode, disruptionBudget, resourceRequests, versionSkew,
	platformNamespaces, selectorDrift, ignoredSelector, outageRehearsal,
	ttlController, ttlRights, ttlRefused, ttlValue, ttlAnnotation, rbacNearMiss, cleanupPolicy, cleanupTrap, cleanupSweep,
	reportsRights, reportsStopped, backlog,
	crdVersions, storedVersions, crdKeep, legacyKinds, deprecatedAction,
}

const (
	critical = "critical"
	warning  = "warning"
	info     = "info"
)

// Severities lists the severities, worst first.
func Severities() []string { return []string{critical, warning, info} }

// Finding is one thing that is wrong, or worth knowing.
type Finding struct {
	Check       string `json:"check"`
	Severity    string `json:"severity"`
	Subject     string `json:"subject"`
	APIVersion  string `json:"apiVersion"`
	Message     string `json:"message"`
	Evidence    string `json:"evidence"`
	Consequence string `json:"consequence"`
	Fix         string `json:"fix"`
	// Object is the subject, when that is one object.
	Object plan.Ref `json:"-"`
}

type check struct {
	name, finds string
	// needs must be live for the check to run. It runs on whatever there is of sweeps, and says what it missed.
	needs, sweeps kube.Feed
	// consults are feeds that many users may not read. Without them the answer has a caveat, and is still complete.
	consults kube.Feed
	run      func(c *cluster)
}

// cluster is what a check looks at and reports to.
type cluster struct {
	*kube.Snapshot
	now      time.Time
	findings []Finding
	// unread is what a check found that it could not see, beyond its feeds.
	unread []kube.Problem
}

func (c *cluster) report(severity string, f Finding) {
	f.Severity = severity
	if f.Object.Name != "" {
		f.Subject, f.APIVersion = f.Object.String(), f.Object.APIVersion
	}
	c.findings = append(c.findings, f)
}

// command makes a command line for this cluster, with names quoted.
func (c *cluster) command(program string, args ...string) string {
	if c.Cluster.Context != "" {
		args = append(args, "--context="+c.Cluster.Context)
	}
	return program + " " + plan.Shell(args...)
}

// on makes a command about one object, such as kubectl describe.
func (c *cluster) on(program string, object plan.Ref, args ...string) string {
	args = append(args, object.GroupResource()+"/"+object.Name)
	if object.Namespace != "" {
		args = append(args, "-n", object.Namespace)
	}
	return c.command(program, args...)
}

// Feeds is what the checks read.
func Feeds() kube.Feed {
	feeds := kube.Namespaces | kube.Proof
	for _, each := range checks {
		feeds |= each.needs | each.sweeps | each.consults
	}
	return feeds
}

// Examine runs every check, and lists the findings worst first and the sources that could not be read.
func Examine(snapshot *kube.Snapshot, now time.Time) ([]Finding, []kube.Problem) {
	findings, problems := run(checks, snapshot, now)
	slices.SortStableFunc(findings, worstFirst)
	return findings, problems
}

func worstFirst(a, b Finding) int {
	return slices.Index(Severities(), a.Severity) - slices.Index(Severities(), b.Severity)
}

// beyondViewer is about the search for TTLs, and for what cleanup policies delete, on any kind. No role can allow that without exposing Secrets,
// so the doctor's answer is complete with the kinds that the viewer role lists, and says which it left out.
func beyondViewer(problem kube.Problem) bool {
	return problem.State == string(feed.Forbidden) && !rbac.ViewerLists(problem.Source)
}

// Caveats lists what limits the findings without making them incomplete.
func Caveats(snapshot *kube.Snapshot) []string {
	return slices.Concat(
		unlisted(snapshot, kube.TTLs, "TTLs were not examined"),
		unlisted(snapshot, kube.Candidates, "cleanup policies were not previewed"),
		uncountedTriggers(snapshot),
		unmeasured(snapshot, kube.Traffic, "the policies' latency and load were not examined in full"),
		unmeasured(snapshot, kube.Callers, "requests that failed open were not looked for"))
}

func unmeasured(snapshot *kube.Snapshot, feeds kube.Feed, what string) []string {
	problems := snapshot.Problems(feeds, "")
	if len(problems) == 0 || snapshot.Loading(feeds) || len(snapshot.Webhooks) == 0 {
		return nil
	}
	if problems[0].State == string(feed.Forbidden) {
		return []string{what + ": " + problems[0].Reason}
	}
	return []string{what + ": " + problems[0].String()}
}

func unlisted(snapshot *kube.Snapshot, feeds kube.Feed, what string) []string {
	var kinds []string
	for _, problem := range snapshot.Problems(feeds, "") {
		if beyondViewer(problem) {
			kinds = append(kinds, problem.Source)
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	if i := slices.Index(kinds, "secrets"); i > 0 {
		kinds[0], kinds[i] = kinds[i], kinds[0]
	}
	return []string{what + " on the kinds that you may not list: " + words.List(kinds, 3)}
}

func run(checks []check, snapshot *kube.Snapshot, now time.Time) (findings []Finding, problems []kube.Problem) {
	for _, each := range checks {
		c := &cluster{Snapshot: snapshot, now: now}
		unread, message := snapshot.Problems(each.needs, ""), "This check could not run."
		if len(unread) == 0 {
			each.run(c)
			unread = append(slices.DeleteFunc(snapshot.Problems(each.sweeps, ""), beyondViewer), c.unread...)
			message = "This check could not see everything."
		}
		var reasons []string
		for _, problem := range unread {
			if !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
			if problem.State != string(feed.Loading) {
				reasons = append(reasons, problem.String())
			}
		}
		if len(reasons) > 0 {
			c.report(info, Finding{
				Subject: "check " + each.name, Message: message, Evidence: words.List(reasons, 3),
				Consequence: "It is unknown whether there is " + each.finds + ".",
				Fix:         "If rights are missing, kytop rbac viewer --all-kinds prints them.",
			})
		}
		for _, f := range c.findings {
			f.Check = each.name
			findings = append(findings, f)
		}
	}
	return findings, problems
}

// Reference is a Markdown table of the checks.
func Reference() string {
	var table strings.Builder
	table.WriteString("| Check | Finds |\n| --- | --- |\n")
	for _, each := range slices.Concat(checks, removalChecks) {
		fmt.Fprintf(&table, "| `%s` | %s |\n", each.name, each.finds)
	}
	return table.String()
}
