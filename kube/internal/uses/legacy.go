package uses

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/podspec"
)

// block is a rule's validate, mutate or generate, one of their foreach entries, or a target.
type block struct {
	Context       []contextEntry
	Preconditions json.RawMessage
	Foreach       []block
	List          string

	PatchStrategicMerge json.RawMessage
	PatchesJSON6902     string
	Targets             []block

	APIVersion, Kind, Namespace, Name string
	Synchronize                       bool
	Clone                             struct{ Namespace, Name string }
	CloneList                         struct {
		Namespace string
		Kinds     []string
	}
}

func (b block) contexts() []contextEntry {
	entries := b.Context
	for _, inner := range slices.Concat(b.Foreach, b.Targets) {
		entries = slices.Concat(entries, inner.contexts())
	}
	return entries
}

func (b block) objectType() match.Target {
	return match.Target{Kind: marked(strings.TrimPrefix(b.APIVersion+"/"+b.Kind, "/"))}
}

// OfRule reads a rule of a ClusterPolicy or of a Policy in a namespace. The conditions are those of the whole policy.
func OfRule(raw json.RawMessage, namespace string, conditions []match.Expression) Rule {
	var wire struct {
		Context                    []contextEntry
		Preconditions              json.RawMessage
		Validate, Mutate, Generate block
	}
	var text struct{ Mutate json.RawMessage }
	// The CRD has checked the types, and a part that does not fit is only left out.
	_, _ = json.Unmarshal(raw, &wire), json.Unmarshal(raw, &text)
	rule := Rule{TellsOperations: tellsOperations.Match(raw)}
	for _, condition := range conditions {
		rule.TellsOperations = rule.TellsOperations || tellsOperations.MatchString(condition.Expression)
	}
	entries := slices.Concat(wire.Context, wire.Validate.contexts(), wire.Mutate.contexts(), wire.Generate.contexts())
	if generates := wire.Generate.Kind != "" || len(wire.Generate.CloneList.Kinds)+len(wire.Generate.Foreach) > 0; generates || len(wire.Mutate.Targets) > 0 {
		rule.addEntries(loaded(wire.Context, namesIn(wire.Preconditions)), Triggering, namespace)
		rule.addEntries(loaded(entries, namesIn(raw)), InBackground, namespace)
	} else {
		rule.addEntries(loaded(entries, namesIn(raw)), Judging, namespace)
	}
	for _, each := range append(wire.Generate.Foreach, wire.Generate) {
		rule.addClones(each, wire.Generate.Synchronize)
	}
	for _, target := range wire.Mutate.Targets {
		rule.addTarget(target, namespace)
	}
	if len(wire.Mutate.Targets) == 0 && !tellsOperations.Match(text.Mutate) {
		rule.Immutable = wire.Mutate.writes(false)
	}
	return rule
}

func (r *Rule) addEntries(entries []contextEntry, stage Stage, namespace string) {
	for _, entry := range entries {
		r.Registry = r.Registry || entry.ImageRegistry != nil
		if lookup, known := entry.lookup(namespace); known {
			lookup.Stage = stage
			r.Lookups = append(r.Lookups, lookup)
		}
	}
}

func (r *Rule) addClones(generate block, synchronize bool) {
	add := func(of match.Target, verbs []string, namespace, name string) {
		source := Lookup{Objects: Objects{Type: of}, Verbs: verbs, Stage: InBackground, For: "its clone source"}
		source, known := source.at(marked(namespace), marked(name))
		if known {
			r.Lookups = append(r.Lookups, source)
		}
		if known && synchronize && !source.InOwnNamespace {
			r.Followed = append(r.Followed, source.Objects)
		}
		if synchronize && isLiteral(of.Kind) {
			r.Lookups = append(r.Lookups, Lookup{Objects: Objects{Type: of}, Verbs: list, Stage: Following, For: "synchronize"})
		}
	}
	if generate.Clone.Name != "" {
		add(generate.objectType(), get, generate.Clone.Namespace, generate.Clone.Name)
	}
	for _, kind := range generate.CloneList.Kinds {
		add(match.Target{Kind: marked(kind)}, []string{"get", "list"}, generate.CloneList.Namespace, "")
	}
}

func (r *Rule) addTarget(target block, policyNamespace string) {
	patched, namespace := Objects{Type: target.objectType()}, cmp.Or(policyNamespace, marked(target.Namespace))
	if !isLiteral(patched.Type.Kind) {
		return
	}
	// Kyverno lists the type in every namespace, unless it has the whole name of one object.
	if namespace == "" || target.Name == "" || match.IsPattern(namespace+marked(target.Name)) {
		r.Lookups = append(r.Lookups, Lookup{Objects: patched, Verbs: list, Stage: InBackground, For: "its targets"})
	}
	if isLiteral(namespace) && !match.IsPattern(namespace) {
		patched.Namespace = namespace
	}
	r.Patched = append(r.Patched, patched)
}

var everyContainer = regexp.MustCompile(`^request\.object\.spec\.containers(\[\*?\])?$`)

func (b block) writes(conditional bool) []podspec.Write {
	eachContainer := everyContainer.MatchString(b.List)
	conditional = conditional || b.Preconditions != nil || b.List != "" && !eachContainer
	writes := slices.Concat(
		podspec.OfMerge(b.PatchStrategicMerge, conditional, eachContainer),
		podspec.OfJSONPatch(b.PatchesJSON6902, conditional))
	for _, inner := range b.Foreach {
		writes = append(writes, inner.writes(conditional)...)
	}
	return writes
}
