package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// Status says how faithful a conversion is.
type Status string

// Exact gives every request the same answer. Differs is usable, and Manual has not been converted.
const (
	Exact   Status = "exact"
	Differs Status = "differs"
	Manual  Status = "manual"
)

// Object is a manifest.
type Object struct {
	plan.Ref
	Manifest json.RawMessage
}

// Item is the conversion of one rule, or of a cleanup policy.
type Item struct {
	Source plan.Ref
	Rule   string
	Status Status
	// Reason says how it differs, or what keeps it from being converted. Notes do not bear on the answers.
	Reason string
	Notes  []string
	// Objects are the new policies, and then their exceptions. Rules that share a GeneratingPolicy each list it.
	Objects []Object
	// Carried are the old exceptions that have a successor among the objects, and Stranded those that should have and do not.
	Carried, Stranded []plan.Ref
}

// Cluster is what is known of where the result will go. The zero value knows only the kinds of Kubernetes itself.
type Cluster struct {
	Kinds []shape.Kind
	// Catalog has the same kinds in the order of discovery, which decides what a cleanup policy lists.
	Catalog *api.Catalog
	// MatchConditions are those of Kyverno's ConfigMap, which it puts on the webhooks of the old kinds only.
	MatchConditions []match.Expression
	// ConfigErr is why they could not be read.
	ConfigErr error
	// ForcesIgnore means that Kyverno runs with --forceFailurePolicyIgnore.
	ForcesIgnore bool
	// OwnTUF means that it runs with --enableTuf.
	OwnTUF bool
	// OwnRegistry means that its ConfigMap does not take an image without a registry for one of docker.io.
	OwnRegistry bool
	// Version is the one in which the new kinds are served.
	Version string
	// Release is nil where there is no cluster. The result is then for the newest.
	Release *release.Release
	// Claims are the names that a new object may take only if it has the same origin.
	Claims Claims
}

// ClusterOf knows the kinds that a cluster serves.
func ClusterOf(catalog *api.Catalog) Cluster {
	cluster := Cluster{Catalog: catalog}
	if catalog == nil {
		return cluster
	}
	for _, served := range catalog.Resources {
		cluster.Kinds = append(cluster.Kinds, shape.Kind{
			Group: served.Group(), Name: served.Kind, Resource: served.Resource, Versions: catalog.Versions(served), Namespaced: served.Namespaced,
		})
	}
	if policies, found := catalog.Find(api.CELGroup, "validatingpolicies"); found {
		_, cluster.Version, _ = strings.Cut(policies.APIVersion, "/")
	}
	return cluster
}

const (
	oldGroup = "kyverno.io"
	newGroup = "policies.kyverno.io"
)

var oldKinds = []string{"ClusterPolicy", "Policy", "PolicyException", "ClusterCleanupPolicy", "CleanupPolicy"}

// Convertible reports whether an object is of one of the old kinds.
func Convertible(object plan.Ref) bool {
	return object.Group() == oldGroup && slices.Contains(oldKinds, object.Kind)
}

// conversion is one call of All.
type conversion struct {
	Cluster
	exceptions []*oldException
	// names has the new objects' names, each with its kind and namespace.
	names       map[plan.Ref]bool
	extraEffort *int
}

// All converts the policies among some objects of the old kinds, with the exceptions among them that name their rules.
func All(objects []Object, to Cluster) (Conversion, error) {
	if to.Release == nil {
		to.Release = new(release.Newest())
	}
	all := conversion{Cluster: to, names: map[plan.Ref]bool{}, extraEffort: new(int)}
	for _, object := range objects {
		if object.Kind == "PolicyException" {
			e := &oldException{ref: object.Ref}
			if err := json.Unmarshal(object.Manifest, e); err != nil {
				return Conversion{}, fmt.Errorf("%s: %w", object.Ref, err)
			}
			all.exceptions = append(all.exceptions, e)
		}
	}
	var items []Item
	for _, object := range objects {
		converted, err := all.one(object)
		if err != nil {
			return Conversion{}, fmt.Errorf("%s: %w", object.Ref, err)
		}
		items = append(items, converted...)
	}
	items = append(items, all.orphans(objects)...)
	return Conversion{Items: items, Notes: commonNotes(items)}, nil
}

// orphans are the exceptions that name none of the policies. Their successors depend on what those rules select.
func (all conversion) orphans(objects []Object) []Item {
	var items []Item
	for _, e := range all.exceptions {
		named := func(object Object) bool {
			return slices.ContainsFunc(e.Spec.Exceptions, func(entry oldExceptionEntry) bool { return entry.PolicyName == object.Key() })
		}
		if !slices.ContainsFunc(objects, func(object Object) bool { return object.Ref != e.ref && named(object) }) {
			items = append(items, Item{Source: e.ref}.judged(&remarks{obstacle: "an exception without the policy that it names: give both together"}))
		}
	}
	return items
}

func (all conversion) one(object Object) ([]Item, error) {
	switch object.Kind {
	case "PolicyException":
		return nil, nil
	case "ClusterCleanupPolicy", "CleanupPolicy":
		item, err := all.cleaner(object)
		return []Item{item}, err
	}
	old, err := decodePolicy(object.Ref, object.Manifest)
	if err != nil {
		return nil, err
	}
	// A manifest may leave its namespace to kubectl.
	old.Namespace = object.Namespace
	items := make([]Item, len(old.Rules))
	for i := range items {
		if first := all.fellowsOf(old, i)[0]; first < i {
			items[i] = items[first]
			items[i].Rule = old.Rules[i].Name
		} else {
			items[i] = all.rule(old, i)
		}
	}
	return items, nil
}

func (all conversion) rule(old *oldPolicy, index int) Item {
	r := newRuleConversion(old, index, all)
	item, parts := Item{Source: old.Ref, Rule: r.rule.Name}, r.parts()
	if r.obstacle != "" {
		return item.judged(r.remarks)
	}
	r.mindRelease()
	rules := strings.Join(lists.Map(r.fellows, func(i int) string { return old.Rules[i].Name }), notation.RuleSeparator)
	origin := map[string]string{policy.OriginAnnotation: old.Kind + "/" + old.Name, policy.OriginRuleAnnotation: rules}
	if r.reduced.Job != policy.Validates {
		origin[notation.ConverterAnnotation] = "kytop"
	}
	for _, each := range parts {
		item.Objects = append(item.Objects, write(all, scoped(each.kind, old.Kind), successor(old.Metadata, each.name, origin), each.spec))
	}
	policies := item.Objects
	r.mindExceptions(all.exceptions)
	for _, e := range all.exceptions {
		exempted, said := r.exempted(e)
		if exempted == c.False && said.obstacle == "" {
			continue
		}
		spec := exceptionSpecOf(exempted, policies, said, r.release)
		spec.AllowedValues = r.allowedValues[e.ref]
		if said.obstacle != "" {
			item.Stranded = append(item.Stranded, e.ref)
			r.differs("%s is not carried over: %s.", e.ref, cmp.Or(said.tooOld, "kytop cannot convert "+said.obstacle))
			continue
		}
		name := e.ref.Name
		if !e.forOneRule(old) {
			name = nameOf(name, old.Namespace, policies[0].Name)
		}
		origin := map[string]string{policy.OriginAnnotation: "PolicyException/" + e.ref.Name}
		item.Objects = append(item.Objects, write(all, "PolicyException", successor(e.Metadata, name, origin), spec))
		item.Carried, r.differences = append(item.Carried, e.ref), append(r.differences, said.differences...)
	}
	if old.Background && slices.ContainsFunc(r.targets, func(t target) bool { return t.Group == everything || t.Versions[0] == everything }) {
		r.note("Scans pass over a resource rule whose group or version is *. Name them, or convert against a cluster that has the kind.")
	}
	return item.judged(r.remarks)
}

func (all conversion) cleaner(object Object) (Item, error) {
	var wire struct{ Metadata metav1.ObjectMeta }
	old, err := ttl.DecodeCleaner(object.Ref, object.Manifest)
	if err = cmp.Or(err, json.Unmarshal(object.Manifest, &wire)); err != nil {
		return Item{}, err
	}
	b, item := all.newBuilder(ofCleaner), Item{Source: object.Ref}
	b.setting = setting{confined: object.Kind == "CleanupPolicy", home: object.Namespace}
	b.needsKind(release.LacksDeletingPolicy, object.Ref)
	if spec := b.deleting(old, all.Catalog); b.obstacle == "" {
		meta := successor(wire.Metadata, old.Name, map[string]string{policy.OriginAnnotation: old.Kind + "/" + old.Name})
		item.Objects = []Object{write(all, scoped("DeletingPolicy", old.Kind), meta, spec)}
	}
	return item.judged(b.remarks), nil
}

func (all conversion) newBuilder(of owner) builder {
	return newBuilder(of, &effort{extra: all.extraEffort}, *all.Release)
}

// scoped is the namespaced form of a new kind, if the old kind is one.
func scoped(kind, oldKind string) string {
	if strings.HasPrefix(oldKind, "Cluster") {
		return kind
	}
	return "Namespaced" + kind
}

func (item Item) judged(said *remarks) Item {
	switch {
	case said.tooOld != "":
		item.Status, item.Reason = Manual, said.tooOld+"."
		return item
	case said.obstacle != "":
		item.Status, item.Reason = Manual, "kytop does not convert "+said.obstacle+"."
		return item
	case len(said.differences) > 0:
		item.Status, item.Reason = Differs, strings.Join(said.differences, " ")
	default:
		item.Status = Exact
	}
	item.Notes = said.notes
	return item
}
