package reach

import "github.com/kytop/kytop/kube/internal/match"

var stalls = maybe(PolicyScope, "it has a wildcard that Kyverno may never finish matching")

// texts are what a term's wildcards meet in the request.
func (r Request) texts() match.Texts {
	texts := match.Texts{Name: r.Name, Namespace: r.Home(), Labels: r.Labels, NamespaceLabels: r.NamespaceLabels, Annotations: r.annotations}
	if r.User != nil {
		texts.Senders = append([]string{r.User.Name}, r.User.Groups...)
	}
	return texts
}
