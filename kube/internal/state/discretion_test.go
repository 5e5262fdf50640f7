package state_test

import (
	"slices"
	"testing"

	"github.com/kytop/kytop/kube/internal/dryrun"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

func TestAPolicysMessageShowsNothingOfASecret(t *testing.T) {
	const policy = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s}, spec: {rules: [{name: r, context: [%s],
		match: {any: [{resources: {kinds: [Secret, Pod]}}]}, validate: {message: "It is {{ a }}.", deny: {}}}]}}`
	given := f.Given{f.Create(policy, "plain", ""), f.Create(policy, "fetching", "{name: a, apiCall: {urlPath: /api/v1/secrets}}")}
	f.Run(t, "two policies", given, func(t *testing.T, c *f.Cluster) {
		const said, masked = "It is HUNTER2.", "It is <masked>."
		d := state.DiscretionOf(c.Snapshot())
		secret, pod := plan.Ref{APIVersion: "v1", Kind: "Secret"}, plan.Ref{APIVersion: "v1", Kind: "Pod"}
		for _, each := range []struct {
			object       plan.Ref
			policy, want string
		}{
			{object: secret, policy: "plain", want: masked},
			{object: secret, policy: "unread", want: "The message is not shown, as it may quote a Secret."},
			{object: pod, policy: "fetching", want: masked},
			{object: pod, policy: "plain", want: said},
		} {
			event := &report.Denial{Object: each.object, Policy: plan.Ref{Name: each.policy}, Message: said}
			refusal := dryrun.Refusal{By: dryrun.ByKyverno, Denials: []dryrun.Denial{{Policy: each.policy, Message: said}}}
			old, inCEL := "policy "+each.policy+".r: ", "Policy "+each.policy+" failed: "
			got := append(d.Warnings(each.object, []string{old + said, inCEL + said}),
				d.Denials([]*report.Denial{event})[0].Message, d.Refusal(each.object, refusal).Denials[0].Message)
			if !slices.Equal(got, []string{old + each.want, inCEL + each.want, each.want, each.want}) {
				t.Errorf("%s on a %s gives %q", each.policy, each.object.Kind, got)
			}
		}
	})
}
