package harmless_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

var (
	generates = f.All(f.OfKind("GeneratingPolicy", "companion", "pods", "", ""), f.Hook("/gpol/companion", "pods"))
	mutates   = f.All(f.OfKind("MutatingPolicy", "stamp", "pods", "", ""), f.Hook("/mpol/stamp", "pods"))
	existing  = f.Set("mutatingpolicies stamp", "/spec/evaluation", "{mutateExisting: {enabled: true}}")
	blind     = f.All(f.Forbid("deployments"), f.Forbid("generatingpolicies"), f.Forbid("validatingwebhookconfigurations"))
)

// arrives makes the server answer each write to a Pod so that the answer shows that it was sent.
var arrives = f.All(
	f.Refuse(http.MethodPost, "/pods", http.StatusTeapot, "it arrived"),
	f.Refuse(http.MethodDelete, "/pods", http.StatusTeapot, "it arrived"))

func TestTrySendsOnlyWhatIsHarmless(t *testing.T) {
	const sent, withheld = "it arrived", "unknown: no dry run was sent"
	oldReplica := f.Set("pods kyverno/kyverno-admission-controller-6d5f7b-9wq7n", "/spec/containers/0/image", "kyverno:v1.17.0")
	elsewhere := func(c *f.Cluster) {
		last := strings.Count(c.Field(f.ValidatingHooks, "/webhooks"), `"clientConfig"`) - 1
		c.Change(f.Set(f.ValidatingHooks, fmt.Sprintf("/webhooks/%d/namespaceSelector", last), "{matchLabels: {tier: other}}"))
	}
	for name, each := range map[string]struct {
		tag      string
		given    f.Given
		readOnly string
		says     []string
	}{
		"a generator":                   {tag: "v1.15.0", given: f.Given{generates}, says: []string{withheld, "GeneratingPolicy companion"}},
		"the last release that acts":    {tag: "v1.17.0", given: f.Given{generates}, says: []string{withheld}},
		"the first that does not":       {tag: "v1.17.1", given: f.Given{generates}, says: []string{sent, "!may have"}},
		"a replica from before":         {tag: "v1.17.1", given: f.Given{generates, oldReplica}, readOnly: "flag", says: []string{withheld}},
		"no such policy":                {tag: "v1.16.4", says: []string{sent}},
		"a generator in another place":  {tag: "v1.16.4", given: f.Given{generates, elsewhere}, says: []string{sent}},
		"a generator without a webhook": {tag: "v1.16.4", given: f.Given{f.OfKind("GeneratingPolicy", "new", "pods", "", "")}, says: []string{withheld}},
		"a generator that cannot be read": {
			tag: "v1.16.4", given: f.Given{generates, f.Forbid("generatingpolicies")}, says: []string{withheld, "companion"},
		},
		"a plain mutation":    {tag: "v1.16.4", given: f.Given{mutates}, says: []string{sent}},
		"mutateExisting":      {tag: "v1.16.4", given: f.Given{mutates, existing}, says: []string{withheld, "MutatingPolicy stamp"}},
		"an unknown release":  {tag: "latest", given: f.Given{generates}, says: []string{sent, "may have changed the cluster", "doubtful"}},
		"the same, read-only": {tag: "latest", given: f.Given{generates}, readOnly: "flag", says: []string{withheld}},
		"nothing to be read":  {tag: "v1.19.0", given: f.Given{blind}, says: []string{sent, "may have changed the cluster"}},
		"nothing, read-only":  {tag: "v1.19.0", given: f.Given{blind}, readOnly: "flag", says: []string{withheld, "cannot be read"}},
		"discovery lacks the kind": {
			tag: "latest", readOnly: "flag", says: []string{sent, "!may have"},
			given: f.Given{blind, f.Remove("crd generatingpolicies.policies.kyverno.io", "crd mutatingpolicies.policies.kyverno.io")},
		},
	} {
		f.Run(t, name, append(f.Given{f.Release(each.tag), arrives}, each.given...), func(t *testing.T, c *f.Cluster) {
			entries, err := backup.Parse(strings.NewReader(`{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: payments}}`))
			if err != nil {
				t.Fatal(err)
			}
			// With no feeds, the session has to read what it needs.
			trial, err := c.Connect(kube.Options{Once: true, ReadOnly: each.readOnly}).Try(t.Context(), entries)
			if err != nil {
				t.Fatal(err)
			}
			attempt := trial.Attempts[0]
			f.Says(t, fmt.Sprintf("%s: %s %v %s", attempt.Outcome(), attempt.Message, attempt.Warnings, map[bool]string{true: "doubtful"}[trial.Doubtful]), each.says...)
		})
	}
}

func TestAPlanSaysWhatTheServerHasNotChecked(t *testing.T) {
	for tag, says := range map[string][]string{
		"v1.16.4": {"done", "has not checked the change to Pod payments/old", "companion"},
		"latest":  {"done", "has not checked", "release is not known"},
		"v1.19.0": {"it arrived", "!has not checked"},
	} {
		f.Run(t, tag, f.Given{f.Release(tag), generates, f.Expiring("pods payments/old", "1m"), arrives}, func(t *testing.T, c *f.Cluster) {
			session := c.Read()
			p, err := session.PlanDelete(t.Context(), session.Snapshot().TTLs, false)
			if err != nil {
				t.Fatal(err)
			}
			review, err := session.Rehearse(t.Context(), p, nil)
			f.Says(t, fmt.Sprintln(review.Rehearsal[0].Status, review.Rehearsal[0].Detail, f.Describe(review.Plan, err)), says...)
		})
	}
}

func TestTheProbePicksAnotherObject(t *testing.T) {
	for tag, says := range map[string]string{"v1.19.0": "dry run of Pod", "v1.16.4": "dry run of Service"} {
		f.Run(t, tag, f.Given{f.Release(tag), generates}, func(t *testing.T, c *f.Cluster) {
			f.Says(t, c.Read().Probe(t.Context()), "Last proof", says)
		})
	}
}
