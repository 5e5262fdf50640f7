package podspec

import (
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/notation"
)

// unknownPart stands for a variable or an expression in a patch's text.
const unknownPart = "KYTOP-COMPUTED"

var variable = regexp.MustCompile(`\{\{.*?\}\}`)

// OfJSONPatch reads a patchesJson6902.
func OfJSONPatch(text string, conditional bool) []Write {
	var operations []struct {
		Op, Path string
		Value    any
	}
	// With a variable in it, the text need not be YAML.
	if yaml.Unmarshal([]byte(variable.ReplaceAllString(text, unknownPart)), &operations) != nil {
		return nil
	}
	var writes []Write
	for _, each := range operations {
		conditional = conditional || each.Op == "test"
		if value, _ := yaml.Marshal(each.Value); strings.Contains(string(value), unknownPart) {
			each.Value = computed{}
		}
		writes = append(writes, ofOperation(each.Op, each.Path, each.Value, conditional)...)
	}
	return writes
}

var actions = map[string]action{"add": set, "replace": replace, "remove": remove}

func ofOperation(op, pointer string, value any, conditional bool) []Write {
	how, known := actions[op]
	// Such a patch adds the list of tolerations where there is none, and that is allowed.
	if !known || strings.HasPrefix(pointer, "/spec/tolerations") {
		return nil
	}
	write := Write{action: how, value: value, conditional: conditional}
	for _, part := range strings.Split(strings.TrimPrefix(pointer, "/"), "/") {
		if strings.Contains(part, unknownPart) {
			write.path, write.conditional = append(write.path, step{elements: true}), true
		} else {
			write.path = append(write.path, step{field: notation.PointerKey(part)})
		}
	}
	if _, err := strconv.Atoi(write.lastField()); how == set && (err == nil || write.lastField() == "-") {
		write.action = insert
	}
	return onlyImmutable([]Write{write})
}
