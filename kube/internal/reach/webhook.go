package reach

import (
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
)

// bootstrapCondition is what --excludeBootstrapResources adds. It is about Nodes and their certificate requests only.
const bootstrapCondition = "kyverno-exclude-bootstrap-resources"

var notSent = no(NoWebhook, "no webhook sends Kyverno its requests")

// Sends decides whether the API server calls a webhook for a request.
func Sends(hook admission.Webhook, r Request) Verdict {
	verdict := anyRuleTakes(hook.Rules, r)
	if verdict.Answer == No {
		return notSent
	}
	if r.Home() != "" && (r.NamespaceUnread || !hook.Selects(&admission.Namespace{Labels: r.NamespaceLabels})) {
		verdict = verdict.and(skippedUnless(r.namespaceSelected(hook.NamespaceSelector, match.Labels, NamespaceSelector), r))
	}
	return narrowed(verdict, hook, r)
}

// narrowed applies a webhook's object selector and match conditions.
func narrowed(verdict Verdict, hook admission.Webhook, r Request) Verdict {
	if selected := r.objectSelected(hook.ObjectSelector, match.Labels, ObjectSelector); selected.Answer != Yes {
		selected.Reason = "the object selector of webhook " + hook.Name + " decides, and " + selected.Reason
		verdict = verdict.and(selected)
	}
	if verdict.Answer == No {
		return verdict
	}
	conditions := lists.Without(hook.MatchConditions, func(condition match.Expression) bool {
		return condition.Name == bootstrapCondition && r.Kind != "Node" && r.Kind != "CertificateSigningRequest"
	})
	return verdict.and(matchConditions(conditions, r, expr.APIServer, !hook.FailsClosed))
}

func skippedUnless(selected Verdict, r Request) Verdict {
	if selected.Answer == No {
		selected.Reason = Skipped(r.Home()).Reason + ": " + selected.Reason
	}
	return selected
}

// Skipped is the verdict in a namespace that the webhooks leave out.
func Skipped(namespace string) Verdict {
	return no(NamespaceSelector, namespace+" is skipped, so admission never judges it")
}

// Filtered is the verdict on an object that an entry of resourceFilters takes.
func Filtered(filter string) Verdict {
	return no(ResourceFilter, "resourceFilters "+filter+" waves it through, so admission never judges it")
}

func (j judging) sent() Verdict {
	verdict := notSent
	for _, hook := range j.route.Carriers() {
		verdict = verdict.or(j.sentThrough(hook))
	}
	switch {
	case verdict.Step != NoWebhook || !j.route.Assumed:
		return verdict
	case j.route.Skipped:
		return Skipped(j.request.Home())
	case j.route.Planned != nil:
		return narrowed(reached, *j.route.Planned, j.request)
	}
	return reached
}

// sentThrough does not go by a rival's selectors as they stand on the webhook now, since Kyverno swaps them at any moment.
func (j judging) sentThrough(hook admission.Webhook) Verdict {
	r, now := j.request, Sends(hook, j.request)
	if j.route.Rivals == nil || now.Step == NoWebhook || now.Answer == No && j.skippedByConfig() {
		return now
	}
	for _, rival := range j.route.Rivals() {
		if selected := selectedBy(rival.Rules[0].Scope.Constraints, r); selected.Answer != Yes {
			return maybe(SharedWebhook, "its webhook at times has the selectors of "+rival.String()+", and "+selected.Reason)
		}
	}
	return now
}

func (j judging) skippedByConfig() bool {
	return j.request.namespaceSelected(j.Config.Settings().NamespaceSelector, match.Labels, NamespaceSelector).Answer == No
}

// ownKinds are those that Kyverno never judges, whatever its filters say.
var ownKinds = []string{
	"AdmissionReport", "ClusterAdmissionReport", "BackgroundScanReport", "ClusterBackgroundScanReport", "UpdateRequest",
}

func (a Admission) unfiltered(r Request) Verdict {
	if slices.Contains(ownKinds, r.Kind) {
		return no(ResourceFilter, "Kyverno never judges its own "+r.Kind)
	}
	// A request about a Namespace is in that namespace.
	inItself := r.Ref
	inItself.Namespace = r.Home()
	if filter := a.Config.FilterOf(inItself, ""); filter != "" {
		return Filtered(filter)
	}
	return reached
}
