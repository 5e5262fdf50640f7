// Package strict checks Kyverno's objects in a file as the API server's strict field validation would, where there is no server to ask.
// It works on untyped JSON, so it is a decoding edge.
package strict

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// mostNamed is how many unknown fields an error lists.
const mostNamed = 5

// Check refuses a version or a field that the object's kind has had in no release. It passes the kinds that kytop does not interpret.
func Check(object plan.Ref, raw json.RawMessage) error {
	known := kinds[object.Group()][object.Kind]
	if known.spec == "" {
		return nil
	}
	if _, version, _ := strings.Cut(object.APIVersion, "/"); !slices.Contains(known.versions, version) {
		return fmt.Errorf("its kind is not served in %s: write %s/%s", object.APIVersion, object.Group(), known.versions[0])
	}
	return checkWith(known.spec, raw)
}

// CheckEnvelope looks only at what lies outside the spec, which is the same for all of Kyverno's kinds.
func CheckEnvelope(object plan.Ref, raw json.RawMessage) error {
	if kinds[object.Group()] == nil {
		return nil
	}
	return checkWith("", raw)
}

func checkWith(specLayout string, raw json.RawMessage) error {
	var content map[string]any
	if err := json.Unmarshal(raw, &content); err != nil {
		return err
	}
	faults := slices.Concat(unknownFields("envelope", "", content), unknownFields(specLayout, "spec", content["spec"]))
	if len(faults) > 0 {
		return errors.New(words.List(faults, mostNamed))
	}
	return nil
}

func unknownFields(layout, path string, value any) (faults []string) {
	if layout == "" {
		return nil
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			faults = append(faults, unknownFields(layout, fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case map[string]any:
		fields := fieldsOf(layout)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			place := words.Join(".", path, name)
			holds, known := fields[name]
			if !known {
				holds, known = fields["*"]
			}
			if known {
				faults = append(faults, unknownFields(holds, place, value[name])...)
			} else {
				faults = append(faults, fmt.Sprintf("unknown field %q%s", place, caseHint(name, fields)))
			}
		}
	}
	return faults
}

func caseHint(written string, fields map[string]string) string {
	for name := range fields {
		if strings.EqualFold(name, written) {
			return " (write " + name + ")"
		}
	}
	return ""
}
