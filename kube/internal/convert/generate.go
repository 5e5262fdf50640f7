package convert

import "github.com/kytop/kytop/kube/internal/release"

func (r *ruleConversion) generating() []part {
	r.needsKind(release.LacksGeneratingPolicy, r.old.Ref)
	r.unsupported("a generate rule, which becomes a GeneratingPolicy")
	return nil
}
