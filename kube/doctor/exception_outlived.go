package doctor

import (
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/words"
)

var exceptionOutlived = check{
	name:  "exception-outlived",
	finds: "a namespaced CEL policy that may still apply an exception that is gone",
	needs: kube.Exceptions | kube.Policies,
	run: func(c *cluster) {
		for _, p := range c.Policies {
			gone := slices.DeleteFunc(slices.Clone(p.Writes.Exceptions), func(key string) bool {
				return slices.ContainsFunc(c.Exceptions, func(e *exception.Exception) bool { return !e.Legacy() && e.Key() == key })
			})
			if p.Namespace == "" || len(gone) == 0 {
				continue
			}
			c.report(warning, Finding{
				Object:   p.Ref,
				Message:  "Policy " + p.Key() + " may still apply an exception that is gone.",
				Evidence: "kytop last made Kyverno reload it while it had " + words.List(gone, 5) + ".",
				Consequence: "Kyverno does not reload a namespaced policy when an exception is deleted, " +
					"so what that covered is still admitted.",
				Fix: c.reload(p, p.ResourceVersion),
			})
		}
	},
}
