package convert

import (
	"maps"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/policy"
)

// setting is what a rule's variables depend on, beside the request.
type setting struct {
	job policy.Job
	// confined marks a policy that belongs to a namespace, which is home unless its manifest leaves that to kubectl.
	confined bool
	home     string
	// scanned means that background scans run the rule too.
	scanned bool
	// ownRegistry means that Kyverno's ConfigMap does not take an image without a registry for one of docker.io.
	ownRegistry bool
	// given are variables that only some kinds of rule have, such as target.
	given map[string]value
	// answered are the tests that have been written for whether a call found something.
	answered *[]*c.Expr
	// source is the rule as it is written.
	source string
}

func settingOf(old *oldPolicy, index int) setting {
	return setting{
		job: old.Rules[index].Job, confined: old.Kind == "Policy", home: old.Namespace, scanned: old.Background,
		answered: new([]*c.Expr), source: string(old.writtenRules[index]),
	}
}

// giving has one more of Kyverno's variables.
func (s setting) giving(name string, v value) setting {
	given := map[string]value{}
	maps.Copy(given, s.given)
	given[name], s.given = v, given
	return s
}
