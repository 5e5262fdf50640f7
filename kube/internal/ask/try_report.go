package ask

import (
	"context"
	"slices"
	"sync"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// report reads the answers, and adds what they do not prove.
func (a Asker) report(ctx context.Context, tried []*candidate) Trial {
	var result Trial
	self, withRoles := sync.OnceValue(func() *expr.User { return a.self(ctx) }), a.roleReader(ctx)
	j, makers := a.newJudge(ctx), mutators{Asker: a, conversions: map[*policy.Policy]convert.Conversion{}}
	discretion := state.DiscretionOf(a.Snapshot)
	for _, c := range tried {
		a.nameNativePolicy(c)
		c.Refusal, c.Warnings = discretion.Refusal(c.Object, c.Refusal), discretion.Warnings(c.Object, c.Warnings)
		var rules []state.Applicability
		request := a.requestFor(c.Object, c.Sent).With(c.Operation)
		if answered := c.Outcome() == dryrun.Admitted || c.Outcome() == dryrun.Denied; answered && len(a.Snapshot.Policies) > 0 {
			request.User = withRoles(self(), c.Object.Home())
			rules = state.Explain(a.Snapshot, request)
			theirs := request
			if c.sender != "" {
				theirs.User = withRoles(impersonated(c.sender, nil), c.Object.Namespace)
				c.Warnings = append(c.Warnings, otherSenderWarning(rules, state.Explain(a.Snapshot, theirs))...)
			}
			a.judgeAttempt(j, c, theirs)
		}
		attempt := c.Read(c.Attempt)
		makers.attribute(ctx, c, attempt.Mutations, request, rules)
		result.Doubtful = result.Doubtful || c.doubtful
		result.Attempts = append(result.Attempts, attempt)
	}
	if slices.ContainsFunc(tried, func(c *candidate) bool { return c.Outcome() == dryrun.Denied }) {
		result.Caveats = append(result.Caveats, "the API server reports only the first webhook that refuses, so others may refuse too, and what is refused is not judged by the policies in Audit")
	}
	if slices.ContainsFunc(tried, func(c *candidate) bool { return api.IsPolicyKind(c.Object) }) {
		result.Caveats = append(result.Caveats,
			"this shows only whether a policy or an exception is accepted. To see what it would do, run kytop policy impact -f FILE")
	}
	if health := a.Snapshot.Health(a.Env.Client.Clock.Now()); health.Verdict == state.Bypassed || health.Verdict == state.Absent {
		result.Caveats = append(result.Caveats, "being admitted now proves little: "+health.Reason)
	}
	return result
}

// nameNativePolicy puts the name of a Kyverno policy in place of that of the native policy which was generated from it.
func (a Asker) nameNativePolicy(c *candidate) {
	for _, p := range a.Snapshot.Policies {
		if c.By == dryrun.ByNativePolicy && p.Native && p.NativeName() == c.Denials[0].Policy {
			c.Denials[0].Policy = p.Name
		}
	}
}

// otherSenderWarning is for a Pod that kytop's user sends in its controller's place.
func otherSenderWarning(mine, theirs []state.Applicability) []string {
	differing := append(reachingOnly(mine, theirs), reachingOnly(theirs, mine)...)
	if len(differing) == 0 {
		return nil
	}
	return []string{"its controller may get another answer than you, since these depend on who sends it: " + words.List(differing, 5)}
}
