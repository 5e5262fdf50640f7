package rewrite

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/plan"
)

const orphanField = "orphanDownstreamOnPolicyDelete"

// rulesThatDelete are the generate rules whose objects Kyverno deletes with their policy.
func rulesThatDelete(o *old) (indexes []int) {
	var rules []struct {
		Generate struct{ Synchronize, OrphanDownstreamOnPolicyDelete bool }
	}
	// A cleanup policy has none.
	_ = json.Unmarshal(plan.Lookup(o.Manifest, "/spec/rules"), &rules)
	for i, rule := range rules {
		if rule.Generate.Synchronize && !rule.Generate.OrphanDownstreamOnPolicyDelete {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// orphan has those rules keep their objects, and changes nothing else.
func (c *changes) orphan(o *old) {
	at, err := c.spotOf(o)
	if err != nil {
		c.add(o.file, []*old{o}, err)
		return
	}
	var edits []edit
	after, rules := o.file.Entries[o.index].Manifest, items(lookup(at.node, "spec", "rules"))
	for _, i := range rulesThatDelete(o) {
		after = patched(after, fmt.Appendf(nil, `[{"op":"add","path":"/spec/rules/%d/generate/%s","value":true}]`, i, orphanField))
		// A rule that comes from a merge key gets no edit, which is noticed when the file is read back.
		if i < len(rules) {
			edits = append(edits, at.orphaning(lookup(rules[i], "generate"))...)
		}
	}
	c.add(o.file, []*old{o}, nil, edits...)
	c.becomes[o.address()] = []convert.Object{{Ref: o.Ref, Manifest: after}}
}

func (d *document) orphaning(generate *yaml.Node) (edits []edit) {
	for key, value := range pairs(generate) {
		start := d.offset(key)
		margin := d.text[lineStart(d.text, start):start]
		field := orphanField + ": true"
		if d.isJSON {
			field = strconv.Quote(orphanField) + ": true"
		}
		switch {
		case key.Value == orphanField:
			return []edit{{start: d.offset(value), end: d.offset(value) + len(value.Value), text: "true"}}
		case key.Value != "synchronize":
		case !isFlow(generate):
			end := len(strings.TrimSuffix(d.text[:nextLine(d.text, d.offset(value))], "\n"))
			edits = []edit{{start: end, end: end, text: "\n" + strings.Repeat(" ", key.Column-1) + field}}
		case strings.TrimSpace(margin) == "":
			edits = []edit{{start: start, end: start, text: field + ",\n" + margin}}
		default:
			edits = []edit{{start: start, end: start, text: field + ", "}}
		}
	}
	return edits
}
