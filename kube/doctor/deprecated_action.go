package doctor

import (
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

var deprecatedAction = check{
	name: "deprecated-action", finds: "a policy whose mode rests on the deprecated spec.validationFailureAction", needs: kube.Policies,
	run: func(c *cluster) {
		var names, commands []string
		for _, p := range c.Policies {
			if p.Deprecated() {
				names, commands = append(names, p.Key()), append(commands, c.on("kytop", p.Ref, "policy", "migrate"))
			}
		}
		if len(names) > 0 {
			c.report(info, Finding{
				Subject:     "policies",
				Message:     fmt.Sprintf("The deprecated spec.validationFailureAction decides for %s.", words.Count(len(names), "policy")),
				Evidence:    words.List(names, 60),
				Consequence: "If the field is dropped, they fall back to Audit without a word.",
				Fix:         "On Kyverno 1.13 or later:\n" + strings.Join(commands, "\n"),
			})
		}
	},
}
