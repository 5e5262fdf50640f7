package reach

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
)

// sentBy wants each of a term's three lists to have the user.
func (r Request) sentBy(term match.Term) Verdict {
	switch {
	case !term.ByUser():
		return reached
	case r.User == nil:
		return maybe(PolicyScope, "it depends on who sends the request")
	}
	isUser := func(subject rbacv1.Subject) bool { return isSubject(subject, r.User) }
	hasOneOf := func(wanted, held []string) bool {
		return len(wanted) == 0 || slices.ContainsFunc(held, func(role string) bool { return slices.Contains(wanted, role) })
	}
	named := len(term.Subjects) == 0 || slices.ContainsFunc(term.Subjects, isUser)
	switch {
	case !named:
	case len(term.Roles)+len(term.ClusterRoles) > 0 && r.User.RolesUnread != "":
		return maybe(PolicyScope, "it depends on the user's roles: "+r.User.RolesUnread)
	case hasOneOf(term.Roles, r.User.Roles) && hasOneOf(term.ClusterRoles, r.User.ClusterRoles):
		return reached
	}
	return no(PolicyScope, "it is only for requests by "+term.Senders()+", not by "+r.User.Name)
}

func isSubject(subject rbacv1.Subject, user *expr.User) bool {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		return match.Name("system:serviceaccount:"+subject.Namespace+":"+subject.Name, user.Name)
	case rbacv1.GroupKind:
		return slices.ContainsFunc(user.Groups, func(group string) bool { return match.Name(subject.Name, group) })
	}
	return subject.Kind == rbacv1.UserKind && match.Name(subject.Name, user.Name)
}

// userJudged applies the ConfigMap's four lists. A request by nobody in particular stands for one that they do not name.
func (a Admission) userJudged(r Request) Verdict {
	if r.User == nil {
		return reached
	}
	excluded, cancelled := listed(a.Config.Exempt(), r.User), listed(a.Config.Included, r.User)
	unsure := func(senders admission.Senders) bool { return senders.ByRole() && r.User.RolesUnread != "" }
	switch {
	case cancelled != "", excluded == "" && !unsure(a.Config.Exempt()):
		return reached
	case excluded == "", unsure(a.Config.Included):
		return maybe(ExcludedUser, "Kyverno's ConfigMap names roles, and those of the user are not known: "+r.User.RolesUnread)
	}
	return no(ExcludedUser, "Kyverno's ConfigMap lets "+r.User.Name+" through unjudged, by "+excluded)
}

// listed names the first entry that has the user, or is empty.
func listed(senders admission.Senders, user *expr.User) string {
	for _, list := range []struct {
		key            string
		patterns, held []string
	}{
		{key: "excludeUsernames", patterns: senders.Users, held: []string{user.Name}},
		{key: "excludeGroups", patterns: senders.Groups, held: user.Groups},
		{key: "excludeRoles", patterns: senders.Roles, held: user.Roles},
		{key: "excludeClusterRoles", patterns: senders.ClusterRoles, held: user.ClusterRoles},
	} {
		for _, pattern := range list.patterns {
			if slices.ContainsFunc(list.held, func(name string) bool { return match.Name(pattern, name) }) {
				return list.key + " " + pattern
			}
		}
	}
	return ""
}
