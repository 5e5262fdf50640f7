package collect

import (
	"net/http"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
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
		ask := reviewer{r, reviews}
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
		for _, p := range r.Policies {
			if r.wanted&state.Reports == 0 {
				break
			}
			for _, resource := range r.Scanned(p) {
				ask.grant(admission.Reports, resource, []string{"get", "list", "watch"}, nil)
			}
			for _, rule := range p.Rules {
				for _, resource := range state.TypesOf(r.Snapshot, rule.Generates.Targets) {
					ask.grant(admission.Background, resource, state.SynchronizeVerbs, state.GeneratesIn(p, rule))
				}
			}
		}
	}
}

func (r reviewer) grant(component admission.Component, resource plan.Ref, verbs, namespaces []string) {
	key := state.GrantKeyOf(component, resource)
	controller := r.Install.Controller(component)
	if _, asked := r.Grants[key]; asked || controller == nil {
		return
	}
	var grant state.Grant
	allowed := func(verb, namespace string) bool {
		answer := r.reviews.Get(api.Access{
			User: controller.User(), UserNamespace: controller.Namespace,
			Verb: verb, Group: key.Group, Resource: key.Resource, Namespace: namespace,
		})
		switch {
		case namespace != "":
		case !answer.Known:
			grant.Unknown = state.CheckingRights
		case api.Code(answer.Err) == http.StatusForbidden:
			grant.Unknown = feed.Refusal("create", plan.Ref{APIVersion: "authorization.k8s.io/v1", Resource: "subjectaccessreviews"})
		case answer.Err != nil:
			grant.Unknown = "the access review failed: " + answer.Err.Error()
		}
		return answer.Value
	}
	grant.Missing = lists.Without(verbs, func(verb string) bool { return allowed(verb, "") })
	if grant.Unknown != "" {
		grant.Missing = nil
	}
	for _, namespace := range namespaces {
		if namespace != "" && !slices.Contains(grant.OnlyIn, namespace) && len(grant.Missing) > 0 && !slices.ContainsFunc(grant.Missing, func(verb string) bool { return !allowed(verb, namespace) }) {
			grant.OnlyIn = append(grant.OnlyIn, namespace)
		}
	}
	r.Grants[key] = grant
}

// mostNamespacesAsked bounds the reviews spent on explaining a refusal.
const mostNamespacesAsked = 8
