package collect

import (
	"cmp"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

type reviewer struct {
	*round
	reviews *feed.Questions[api.Access, bool]
}

func collectGrants(env *feed.Env) part {
	reviews := feed.NewReviews(env)
	return func(r *round) {
		if r.rolesChanged {
			reviews.Expire()
		}
		ask := reviewer{round: r, reviews: reviews}
		namespaces := map[plan.Ref][]string{}
		for _, object := range r.TTLs {
			resource := plan.Ref{APIVersion: object.APIVersion, Resource: object.Resource}
			if found := namespaces[resource]; len(found) < mostNamespacesAsked && !slices.Contains(found, object.Namespace) {
				namespaces[resource] = append(found, object.Namespace)
			}
		}
		for _, cleaner := range r.Cleaners {
			for _, target := range r.Deletes(cleaner) {
				resource := plan.Ref{APIVersion: target.APIVersion, Resource: target.Resource}
				namespaces[resource] = append(namespaces[resource], cleaner.Namespace)
			}
		}
		for resource, found := range namespaces {
			ask.grant(admission.Cleanup, resource, state.CleanupVerbs, found)
		}
		for _, e := range r.Exceptions {
			if e.Valid {
				ask.grant(admission.Cleanup, e.Ref, state.CleanupVerbs, nil)
			}
		}
		if r.reviewsPolicies() {
			ask.forPolicies()
		}
	}
}

func (r *round) reviewsPolicies() bool { return r.wanted&(state.Reports|state.UpdateRequests) != 0 }

func (r reviewer) forPolicies() {
	// A type is asked about once, with the namespaces of all the rules that write it.
	written := map[plan.Ref][]string{}
	for _, p := range r.Policies {
		for _, resource := range slices.Concat(r.Scanned(p), state.CheckedForReports(p)) {
			r.grant(admission.Reports, resource, state.ReportsVerbs, nil)
		}
		for _, need := range state.BackgroundNeeds(r.Snapshot, p) {
			written[need.Resource] = append(written[need.Resource], need.Namespaces...)
		}
		state.ReviewLookups(r.Snapshot, p, r.right)
	}
	for resource, namespaces := range written {
		r.grant(admission.Background, resource, state.SynchronizeVerbs, nil)
		for _, namespace := range namespaces {
			for _, verb := range r.Grant(admission.Background, resource).Missing {
				key := state.GrantKeyOf(admission.Background, resource)
				key.Verb, key.Namespace = verb, namespace
				r.right(key)
			}
		}
	}
}

// right records whether a controller has the one right that a key names.
func (r reviewer) right(key state.GrantKey) state.Grant {
	missing, unknown := r.missingVerbs(r.Install.Controller(key.Component), key, key.Namespace, []string{key.Verb})
	r.Grants[key] = state.Grant{Missing: missing}
	if unknown != "" {
		r.Grants[key] = state.Grant{Unknown: unknown}
	}
	return r.Grants[key]
}

// grant records what a controller may do with a type. Where it lacks a verb, the namespaces are asked whether it has it there.
func (r reviewer) grant(component admission.Component, resource plan.Ref, verbs, namespaces []string) {
	key := state.GrantKeyOf(component, resource)
	controller := r.Install.Controller(component)
	if _, asked := r.Grants[key]; asked || controller == nil {
		return
	}
	missing, unknown := r.missingVerbs(controller, key, "", verbs)
	if unknown != "" {
		r.Grants[key] = state.Grant{Unknown: unknown}
		return
	}
	grant := state.Grant{Missing: missing}
	for _, namespace := range namespaces {
		if len(missing) == 0 || namespace == "" || slices.Contains(grant.OnlyIn, namespace) {
			continue
		}
		if missingThere, _ := r.missingVerbs(controller, key, namespace, missing); len(missingThere) == 0 {
			grant.OnlyIn = append(grant.OnlyIn, namespace)
		}
	}
	r.Grants[key] = grant
}

// missingVerbs lists the verbs that are not known to be allowed in a namespace, or cluster-wide for an empty one.
// It also says why the server did not answer for one of them, if so.
func (r reviewer) missingVerbs(
	controller *admission.Controller, key state.GrantKey, namespace string, verbs []string,
) (missing []string, unknown string) {
	for _, verb := range verbs {
		answer := r.reviews.Get(api.Access{
			User:          controller.User(),
			UserNamespace: controller.Namespace,
			Verb:          verb,
			Group:         key.Group,
			Resource:      key.Resource,
			Namespace:     namespace,
			Name:          key.Name,
		})
		if !answer.Value {
			missing = append(missing, verb)
		}
		unknown = cmp.Or(whyUnanswered(answer), unknown)
	}
	return missing, unknown
}

func whyUnanswered(answer feed.Answer[bool]) string {
	if !answer.Known {
		return state.CheckingRights
	}
	return state.WhyUnreviewed(answer.Err)
}

// mostNamespacesAsked bounds the reviews spent on explaining a refusal.
const mostNamespacesAsked = 8
