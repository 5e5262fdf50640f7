package convert

import "github.com/kytop/kytop/kube/internal/release"

func (r *ruleConversion) verifying() []part {
	r.needsKind(release.LacksImageValidatingPolicy, r.old.Ref)
	r.unsupported("a verifyImages rule, which becomes an ImageValidatingPolicy")
	return nil
}
