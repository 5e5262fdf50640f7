package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

var ttlAnnotation = check{
	name: "ttl-annotation", finds: "a TTL written as an annotation", sweeps: kube.Annotations,
	run: func(c *cluster) {
		for _, object := range c.Survey.Annotated {
			consequence := "The object lives for ever."
			if reading := ttl.Read(object.Annotated, object.Created); reading.Valid && c.now.After(reading.Deadline) {
				consequence += " Moving this value to a label would delete it immediately."
			} else if reading.Valid {
				consequence += " As a label this value would delete it at " + words.Stamp(reading.Deadline) + ", or immediately after that."
			}
			c.report(warning, Finding{
				Object:      object.Ref,
				Message:     object.Key() + "'s TTL is ignored: it must be a label.",
				Evidence:    fmt.Sprintf("The annotation %s is %q.", ttl.Label, object.Annotated),
				Consequence: consequence,
				Fix:         "Give it a TTL that counts from now: " + c.on("kytop", object.Ref, "ttl", "set") + " DURATION",
			})
		}
	},
}
