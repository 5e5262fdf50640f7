package convert

import "github.com/kytop/kytop/kube/internal/release"

func (r *ruleConversion) mutating() []part {
	r.needsKind(release.LacksMutatingPolicy, r.old.Ref)
	r.unsupported("a mutate rule, which becomes a MutatingPolicy")
	return nil
}
