package doctor

import (
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

func removeCRDs(c *cluster) {
	var names, shared []string
	for _, definition := range c.Survey.CRDs {
		switch producer := c.otherProducer(definition); {
		case c.staying() != "":
			shared = append(shared, definition.Name)
		case producer != "":
			c.leaveOut(definition.Name, producer+" uses this CRD too")
		default:
			names = append(names, definition.Name)
		}
	}
	if len(shared) > 0 {
		c.leaveOut(words.Count(len(shared), "CRD"), "the installation in "+c.staying()+" uses the CRDs")
	}
	if len(names) > 0 {
		c.report(warning, Finding{
			Subject:     "CRDs",
			Message:     "Delete the CRDs.",
			Evidence:    words.Count(len(names), "CRD") + " remain.",
			Consequence: "Every policy, exception and report goes with them.",
			Fix:         c.command("kubectl", append([]string{"delete", "crd"}, names...)...),
		})
	}
}

// otherProducer names something other than Kyverno that installed a report CRD or writes to its API group.
func (c *cluster) otherProducer(definition kube.Definition) string {
	_, group, _ := strings.Cut(definition.Name, ".")
	switch {
	case strings.HasSuffix(group, "kyverno.io"):
		return ""
	case definition.PartOf != "" && !strings.Contains(definition.PartOf, "kyverno"):
		return definition.PartOf
	}
	return words.List(c.Reports.OtherProducers(group), 3)
}
