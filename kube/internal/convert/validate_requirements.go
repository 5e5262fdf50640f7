package convert

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// requirement is one thing that a rule asks of an object. Each becomes a validation, whose message can then say what failed.
type requirement struct {
	holds *c.Expr
	// message takes the place of the rule's.
	message string
	// path leads to the field that is judged, or to a list of items, and then inItem leads on.
	path, inItem string
	item         shape.Shape
	// entries are those of the foreach that it comes from.
	entries []oldForeach
}

func allOf(required []requirement) *c.Expr {
	return c.And(lists.Map(required, func(each requirement) *c.Expr { return each.holds })...)
}

// requirements is the rule's check, for a request that its preconditions take and that it does not pass over.
func (r *ruleConversion) requirements(b builder) []requirement {
	switch check := r.rule.Validate; {
	case check.PodSecurity != nil:
		return r.podSecurity(b)
	case check.Deny != nil:
		return []requirement{{holds: b.check(check.oldCheck, b.subject)}}
	case check.Pattern != nil, check.AnyPattern != nil:
		return b.joiningContainers(b.patternRequirements(check.oldCheck, b.subject()))
	}
	var each []requirement
	for _, entry := range r.rule.Validate.Foreach {
		list := b.scratch().elementsOf(entry)
		found, valid := b.foreach(entry, len(r.rule.Validate.Foreach))
		each = append(each,
			requirement{holds: found, message: "The list " + oneLine(entry.List) + " cannot be worked out."},
			requirement{holds: valid, path: list.name, inItem: entry.judgedField(), item: list.Item(), entries: []oldForeach{entry}})
	}
	if readsElement(messageOf(r.rule)) {
		return each
	}
	return b.joiningContainers(each)
}

var elementField = regexp.MustCompile(`\belement((\.\w+)*)(\(?)`)

// judgedField is the path within an element that all of an entry's pattern or deny is about.
func (entry oldForeach) judgedField() string {
	var pattern any
	if entry.Deny == nil {
		// What cannot be read has no steps.
		_ = json.Unmarshal(entry.Pattern, &pattern)
		steps, _ := stepsOf(pattern)
		return strings.Join(steps, ".")
	}
	var shared []string
	for _, each := range slices.Concat(entry.Deny.Conditions.Any, entry.Deny.Conditions.All) {
		for _, found := range elementField.FindAllStringSubmatch(string(each.Key)+string(each.Value), -1) {
			// The last step may be a function.
			steps := strings.Split(found[1], ".")
			steps = steps[:max(1, len(steps)-len(found[3]))]
			if shared == nil {
				shared = steps
			}
			for len(shared) > len(steps) || !slices.Equal(shared, steps[:len(shared)]) {
				shared = shared[:len(shared)-1]
			}
		}
	}
	return strings.TrimPrefix(strings.Join(shared, "."), ".")
}

// passesOver holds for a DELETE, unless the rule has a deny or a foreach.
func (b builder) passesOver(rule oldRule) *c.Expr {
	check := rule.Validate
	ignoresDelete := check.PodSecurity != nil || check.Deny == nil && (check.Pattern != nil || check.AnyPattern != nil)
	return c.And(c.Bool(ignoresDelete), b.operationIn(match.Delete))
}

// mostBranches is the number of validations beyond which one long expression reads better.
const mostBranches = 12

// patternRequirements has one for each branch of a pattern, if those do not bear on each other.
func (b builder) patternRequirements(check oldCheck, subject value) []requirement {
	whole := requirement{holds: b.patterns(check, subject)}
	var pattern any
	if json.Unmarshal(check.Pattern, &pattern) != nil || pattern == nil || b.obstacle != "" {
		return []requirement{whole}
	}
	whole = whole.along(pattern, subject)
	branches := branchesOf(pattern)
	if len(branches) == 1 || len(branches) > mostBranches {
		return []requirement{whole}
	}
	defer func(before bool) { b.anchorMayBeMissing = before }(b.anchorMayBeMissing)
	var each []requirement
	length := 0
	for _, branch := range branches {
		result := b.pattern(branch, subject, c.False)
		// A skip ends the whole pattern. And where a field may have any type, each branch would repeat the tests of that.
		if length += c.Length(result.ok); result.skips != c.False || length > c.Length(whole.holds)*3/2 {
			whole.holds = b.onAllContainers(whole.holds)
			return []requirement{whole}
		}
		each = append(each, requirement{holds: result.ok}.along(branch, subject))
	}
	return each
}

// branchesOf takes a pattern apart at its maps, down to the first list or anchor that asks something of them as a whole.
func branchesOf(pattern any) []any {
	fields, _ := pattern.(map[string]any)
	var branches []any
	for _, key := range sortedKeys(fields) {
		inner := []any{fields[key]}
		switch kind, _ := parseKey(key); kind {
		case conditional, global:
			return []any{pattern}
		case unanchored, equality:
			inner = branchesOf(fields[key])
		}
		for _, each := range inner {
			branches = append(branches, map[string]any{key: each})
		}
	}
	if branches == nil {
		return []any{pattern}
	}
	return branches
}

// along notes the path that all failures of a pattern share.
func (q requirement) along(pattern any, subject value) requirement {
	steps, rest := stepsOf(pattern)
	q.path = strings.Join(steps, ".")
	if items, isList := rest.([]any); isList && len(items) > 0 {
		list := subject.Shape
		for _, step := range steps {
			list = list.Field(step)
		}
		inner, _ := stepsOf(items[0])
		q.item, q.inItem = list.Item(), strings.Join(inner, ".")
	}
	return q
}

// stepsOf follows a pattern for as long as just one key of each map can fail.
func stepsOf(pattern any) (steps []string, rest any) {
	fields, _ := pattern.(map[string]any)
	keys := lists.Without(sortedKeys(fields), func(key string) bool {
		kind, _ := parseKey(key)
		return kind == conditional || kind == global
	})
	if len(keys) != 1 {
		return nil, pattern
	}
	kind, name := parseKey(keys[0])
	if kind == negation || kind == existence {
		return []string{name}, nil
	}
	steps, rest = stepsOf(fields[keys[0]])
	return append([]string{name}, steps...), rest
}
