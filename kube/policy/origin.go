package policy

import "strings"

// The annotations by which a converted object names what it was made from: "KIND/NAME" in its own namespace, and a rule.
const (
	OriginAnnotation     = "kytop/converted-from"
	OriginRuleAnnotation = "kytop/converted-rule"
)

// Origin names a rule of a ClusterPolicy or Policy.
type Origin struct{ Kind, Name, Rule string }

func originOf(annotations map[string]string) Origin {
	kind, name, _ := strings.Cut(annotations[OriginAnnotation], "/")
	return Origin{Kind: kind, Name: name, Rule: annotations[OriginRuleAnnotation]}
}

// Succeeds reports whether the policy was converted from a rule of another.
func (p *Policy) Succeeds(old *Policy) bool {
	return old.Legacy() && !p.Legacy() && p.Origin.Kind == old.Kind && p.Origin.Name == old.Name && p.Namespace == old.Namespace
}
