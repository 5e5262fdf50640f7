package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// DryRunFeeds are what tells whether Kyverno would act on a dry run.
const DryRunFeeds = Controllers | Webhooks | Policies | Namespaces

// Hazard is why a dry run might change the cluster. Its zero value means that it cannot.
type Hazard struct {
	// Sure means that both the release and the policy are known. Otherwise harm can only not be ruled out.
	Sure   bool
	Reason string
}

// actingKinds are the policies that some releases run for a dry run too.
var actingKinds = []string{"generatingpolicies", "mutatingpolicies"}

// DryRunsAreHarmless reports whether the release, or discovery, shows that Kyverno acts on no dry run at all.
func DryRunsAreHarmless(s *Snapshot) bool {
	catalog := s.basis.Catalog
	served := func(resource string) bool {
		_, found := catalog.Find(api.CELGroup, resource)
		return found
	}
	noSuchKinds := catalog != nil && !catalog.KyvernoUnavailable() && !slices.ContainsFunc(actingKinds, served)
	return noSuchKinds || !answeringReleases(s).May(release.ActsOnDryRuns)
}

// answeringReleases takes in every admission replica, since in an upgrade either release may get the request.
func answeringReleases(s *Snapshot) release.Release {
	running, controller := ReleaseOf(s, admission.Admission), s.Install.Controller(admission.Admission)
	if controller == nil {
		return running
	}
	pods := s.Install.PodsOf(controller)
	if controller.RollingOut && len(pods) == 0 {
		return release.Release{}
	}
	for _, pod := range pods {
		// A Pod's tag may have been replaced by a digest on its way in.
		if own := release.Parse(pod.Version); own.Tagged() || controller.RollingOut {
			running = running.Or(own)
		}
	}
	return running
}

// HazardOf judges a dry run by its type, namespace and operation alone, as a mutation can change the object on its way.
func HazardOf(s *Snapshot, object plan.Ref, operation string) Hazard {
	// The API server calls no webhook for the webhook configurations themselves.
	if DryRunsAreHarmless(s) || strings.HasSuffix(object.Kind, "WebhookConfiguration") {
		return Hazard{}
	}
	request := s.request(object).With(operation)
	if object.IsNamespace() {
		request.NamespaceUnread = true
	} else {
		request.Name = ""
	}
	running := answeringReleases(s)
	cause := running.Says(release.ActsOnDryRuns)
	if acting := slices.Concat(s.generatorsOf(request), s.existingMutatorsOf(request)); len(acting) > 0 {
		slices.Sort(acting)
		reason := fmt.Sprintf("it could reach %s, and %s", words.List(slices.Compact(acting), 3), cause)
		return Hazard{Sure: running.Does(release.ActsOnDryRuns), Reason: reason}
	}
	if !s.Live(Policies) && (!s.Live(Webhooks) || len(s.hooksTaking(mutatingFamily, request)) > 0) {
		return Hazard{Reason: "the policies that it could reach cannot be read, and " + cause}
	}
	return Hazard{}
}

const generatingFamily, mutatingFamily = "gpol", "mpol"

// hooksTaking passes over the selectors of a webhook that policies share, since Kyverno keeps rewriting those.
func (s *Snapshot) hooksTaking(family string, request reach.Request) []admission.Webhook {
	return lists.Filter(s.Webhooks, func(hook admission.Webhook) bool {
		switch {
		case hook.Family() != family:
			return false
		case len(reach.PoliciesOn(hook)) > 1:
			return hook.Intercepts(request.Operation, request.Ref)
		}
		return reach.Sends(hook, request).Answer != reach.No
	})
}

// generatorsOf names the GeneratingPolicies that a request sets off. Kyverno queues work for each one on the webhook's path,
// on any operation, before it looks at the policy's own terms.
func (s *Snapshot) generatorsOf(request reach.Request) (names []string) {
	for _, hook := range s.hooksTaking(generatingFamily, request) {
		for _, name := range reach.PoliciesOn(hook) {
			names = append(names, "GeneratingPolicy "+name)
		}
		if len(reach.PoliciesOn(hook)) == 0 {
			names = append(names, "webhook "+hook.Name)
		}
	}
	for _, p := range s.Policies {
		if p.Legacy() || p.Rules[0].Job != policy.Generates || !p.Admission {
			continue
		}
		// The webhooks say nothing of a policy that Kyverno may register at any moment.
		registered := s.Live(Webhooks) && len(s.unintercepted(p.Rules[0], Gates(s).Carriers(p, p.Rules[0]))) == 0 && p.Ready != ""
		takes := func(rule match.ResourceRule) bool { return rule.Takes(request.Ref) }
		if !registered && slices.ContainsFunc(p.Rules[0].Scope.Constraints.ResourceRules, takes) {
			names = append(names, "GeneratingPolicy "+p.Name)
		}
	}
	return names
}

// existingMutatorsOf names the MutatingPolicies with mutateExisting that a request sets off. A call of any such webhook tries them all.
func (s *Snapshot) existingMutatorsOf(request reach.Request) (names []string) {
	for _, p := range s.Policies {
		if p.Legacy() || !plan.Same(p.Field("/spec/evaluation/mutateExisting/enabled"), plan.Value(true)) {
			continue
		}
		unsent := s.Live(Webhooks) && p.Ready != "" && len(s.hooksTaking(mutatingFamily, request)) == 0
		if !unsent && reach.Selects(p, p.Rules[0], request).Answer != reach.No {
			names = append(names, "MutatingPolicy "+p.Name)
		}
	}
	return names
}
