package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
)

// heirs has the field of a new spec that does the job of each old one. The first that exists is taken.
var heirs = map[string][]string{
	"validationFailureAction": {"validationActions"}, "failureAction": {"validationActions"},
	"validationFailureActionOverrides": {"validationActions"}, "failureActionOverrides": {"validationActions"},
	"background": {"evaluation"}, "admission": {"evaluation"}, "synchronize": {"evaluation"}, "generateExisting": {"evaluation"},
	"failurePolicy": {"failurePolicy"}, "schedule": {"schedule"}, "exceptions": {"policyRefs"}, "context": {"variables"},
	"match": {"matchConstraints", "matchConditions"}, "exclude": {"matchConditions", "matchConstraints"},
	"preconditions": {"matchConditions", "validations"}, "conditions": {"conditions", "matchConditions"},
	"validate": {"validations"}, "mutate": {"mutations"}, "generate": {"generate"}, "verifyImages": {"attestors", "validations"},
}

// commented writes an object's successors, with each of its comments above what has taken the place of its subject.
// ofRule says which successor a rule has.
func commented(successors []convert.Object, comments []comment, ofRule func(rule int) int) []written {
	shares := make([][]comment, len(successors))
	for _, each := range comments {
		heir := 0
		if len(each.about) > 2 && each.about[1] == "rules" {
			rule, _ := strconv.Atoi(each.about[2])
			heir = ofRule(rule)
		}
		shares[heir] = append(shares[heir], each)
	}
	var all []written
	for i, successor := range successors {
		each := writtenOf(successor.Manifest)
		each.yaml = withComments(each.yaml, shares[i])
		all = append(all, each)
	}
	return all
}

func withComments(text string, comments []comment) string {
	if len(comments) == 0 {
		return text
	}
	documents, _ := documentsOf(text)
	places, lines := placesIn(documents[0].root, nil), slices.Collect(strings.Lines(text))
	above, ended := make([]string, len(lines)), map[int]bool{}
	for _, each := range comments {
		key, same := heirOf(each.about, places)
		line := key.Line - 1
		if same && each.after != "" && !ended[line] {
			lines[line], ended[line] = strings.TrimSuffix(lines[line], "\n")+" "+each.text+"\n", true
		} else {
			above[line] += strings.Repeat(" ", indentOf(lines[line])) + each.alone() + "\n"
		}
	}
	var result strings.Builder
	for i, line := range lines {
		result.WriteString(above[i] + line)
	}
	return result.String()
}

// heirOf finds the key that a comment belongs to, and reports whether that says just what the old one did.
func heirOf(about []string, places []place) (key *yaml.Node, same bool) {
	find := func(path ...string) *yaml.Node {
		return lists.Find(places, func(each place) bool { return slices.Equal(each.path, path) }).node
	}
	if len(about) < 2 || about[0] != "spec" {
		for length := len(about); length > 0; length-- {
			if key := find(about[:length]...); key != nil {
				return key, length == len(about)
			}
		}
		return places[0].node, false
	}
	fields := about[1:2]
	if about[1] == "rules" {
		// Deeper keys are a pattern's, which may be called anything.
		fields = about[min(3, len(about)):min(5, len(about))]
	}
	for _, field := range slices.Backward(fields) {
		for _, heir := range heirs[field] {
			if key := find("spec", heir); key != nil {
				return key, field == about[len(about)-1]
			}
		}
	}
	if about[1] == "rules" {
		return places[0].node, false
	}
	return find("spec"), false
}
