package generated

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/scan"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// Finder reads only the metadata of what is generated. It is for one goroutine.
type Finder struct {
	client   *api.Client
	snapshot *state.Snapshot
	catalog  *api.Catalog
	read     expr.Reader
}

// NewFinder takes a snapshot that has a catalog.
func NewFinder(ctx context.Context, client *api.Client, s *state.Snapshot) *Finder {
	return &Finder{client: client, snapshot: s, catalog: state.CatalogOf(s), read: scan.NewReader(client, s).Within(ctx)}
}

// Trigger is a stored object that a rule is about.
type Trigger struct {
	reach.Request
	Metadata *metav1.ObjectMeta
}

// TriggerOf takes a request about an object, and that object.
func (f *Finder) TriggerOf(request reach.Request, document json.RawMessage) Trigger {
	var head metav1.PartialObjectMetadata
	// Without a document, only the request is known.
	if json.Unmarshal(document, &head) == nil {
		request.UID, request.Stored = string(head.UID), true
		request = request.WithObject(&head.ObjectMeta, document)
	}
	return Trigger{Request: request, Metadata: &head.ObjectMeta}
}

// Offspring says of each object that a rule makes for a trigger whether it exists. Where they cannot be named, it goes by Kyverno's labels,
// and gives one without a name if it finds none.
func (f *Finder) Offspring(ctx context.Context, rule Rule, trigger Trigger) (all []state.Offspring) {
	expected, known := rule.expected(trigger.Request, f.read)
	for _, object := range expected {
		all = append(all, f.lookFor(ctx, rule, object))
	}
	if !known {
		all = f.labelledFor(ctx, rule, trigger)
	}
	for i := range all {
		if all[i].Exists == state.No {
			all[i].Reason = whyMissing(f.snapshot, rule, trigger)
		}
	}
	return all
}

func (f *Finder) lookFor(ctx context.Context, rule Rule, object plan.Ref) state.Offspring {
	resource, served := f.catalog.FindKind(object.APIVersion, object.Kind)
	if object.APIVersion == "" {
		resource = lists.First(f.catalog.Selected([]match.Target{{Kind: object.Kind}}))
		served = resource.Kind != ""
	}
	if !served || !api.IsAddress(object) || resource.Namespaced && object.Namespace == "" {
		return state.Offspring{Object: object, Exists: state.Unknown, Reason: "the cluster can have no such object"}
	}
	found := state.Offspring{Object: resource.In(object.Namespace, object.Name), Exists: state.Yes}
	raw, err := f.client.Get(ctx, found.Object, api.MetadataOnly)
	var head metav1.PartialObjectMetadata
	switch {
	case api.Gone(err):
		found.Exists = state.No
	case err != nil:
		found.Exists, found.Reason = state.Unknown, refusal(err, "get", found.Object).Error()
	case json.Unmarshal(raw, &head) == nil && !rule.HasMade(head.Labels):
		found.Reason = "its labels do not name this rule"
	}
	return found
}

func refusal(err error, verb string, object plan.Ref) error {
	if api.Code(err) == http.StatusForbidden {
		return errors.New(feed.Refusal(verb, object))
	}
	return err
}

func (f *Finder) labelledFor(ctx context.Context, rule Rule, trigger Trigger) (all []state.Offspring) {
	if trigger.UID == "" {
		return []state.Offspring{{Exists: state.Unknown, Reason: "the trigger cannot be read"}}
	}
	err := f.eachLabelled(ctx, rule, ","+triggerLabel+"uid="+trigger.UID, func(object plan.Ref, _ map[string]string) {
		all = append(all, state.Offspring{Object: object, Exists: state.Yes})
	})
	switch {
	case err != nil:
		return append(all, state.Offspring{Exists: state.Unknown, Reason: err.Error()})
	case len(all) == 0:
		return []state.Offspring{{Exists: state.No}}
	}
	return all
}

// eachLabelled visits what a rule has made, and gives the first error. More is the rest of a label selector.
func (f *Finder) eachLabelled(ctx context.Context, rule Rule, more string, visit func(plan.Ref, map[string]string)) (first error) {
	for _, resource := range rule.types(f.catalog) {
		selection := api.Selection{Collection: resource.In(rule.Policy.Namespace, ""), Labels: PolicyLabel + "=" + rule.Policy.Name + more, MetadataOnly: true}
		err := f.client.Each(ctx, selection, func(raw []byte) {
			var head metav1.PartialObjectMetadata
			if json.Unmarshal(raw, &head) == nil && rule.HasMade(head.Labels) {
				visit(resource.In(head.Namespace, head.Name), head.Labels)
			}
		})
		first = cmp.Or(first, refusal(err, "list", resource.Ref))
	}
	return first
}

// MakerOf names the rule that has generated an object. It is nil if Kyverno's labels name none.
func (f *Finder) MakerOf(ctx context.Context, labels map[string]string) *state.Maker {
	if labels[PolicyLabel] == "" {
		return nil
	}
	maker := &state.Maker{Policy: plan.Ref{Namespace: labels[NamespaceLabel], Name: labels[PolicyLabel]}, Rule: labels[RuleLabel]}
	rules := RulesOf(f.snapshot.Policies)
	if i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.HasMade(labels) }); i >= 0 {
		maker.Policy, maker.Rule, maker.Synchronizes = rules[i].Policy.Ref, rules[i].Name, rules[i].Synchronizes()
	} else {
		maker.Gone = f.snapshot.Live(state.Policies)
	}
	maker.Trigger = plan.Ref{Kind: labels[triggerLabel+"kind"], Namespace: labels[triggerLabel+"namespace"], Name: labels[triggerLabel+"name"]}
	version := strings.TrimPrefix(labels[triggerLabel+"group"]+"/"+labels[triggerLabel+"version"], "/")
	resource, served := f.catalog.FindKind(version, maker.Trigger.Kind)
	if !served || maker.Trigger.Name != "" || !api.IsAddress(maker.Trigger) {
		return maker
	}
	// The old kinds note only the trigger's UID. If it cannot be found, its kind has to do.
	_ = f.client.Each(ctx, api.Selection{Collection: resource.In(maker.Trigger.Namespace, ""), MetadataOnly: true}, func(raw []byte) {
		if meta, err := api.DecodeMeta(resource.Ref, raw); err == nil && meta.UID == labels[triggerLabel+"uid"] {
			maker.Trigger = meta.Ref
		}
	})
	return maker
}
