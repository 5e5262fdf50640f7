package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

var ttlValue = check{
	name: "ttl-value", finds: "a TTL that does not parse, or does not mean what it seems to", sweeps: kube.TTLs,
	run: func(c *cluster) {
		for _, object := range c.TTLs {
			f := Finding{Object: object.Ref}
			switch {
			case object.Deleting:
				continue
			case !object.Valid:
				f.Message = fmt.Sprintf("%s's TTL %q is invalid.", object.Key(), object.Value)
				f.Consequence = "Kyverno ignores it, so the object lives for ever."
			case object.Misleading != "":
				f.Message = fmt.Sprintf("%s's TTL %q misleads: %s.", object.Key(), object.Value, object.Misleading)
				f.Consequence = "It is due at " + words.Stamp(object.Deadline) + "."
			default:
				continue
			}
			f.Evidence = fmt.Sprintf("The label %s is %q.", ttl.Label, object.Value)
			f.Fix = "Set what was meant: " + c.on("kytop", object.Ref, "ttl", "set") + " DURATION"
			c.report(warning, f)
		}
	},
}
