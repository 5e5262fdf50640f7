package rewrite

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kytop/kytop/kube/plan"
)

// selector is a patch's target. All but its two selectors are regular expressions.
type selector struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

func selectorOf(node *yaml.Node) *selector {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	field := func(name string) string { return lookup(node, name).Value }
	return &selector{
		Group: field("group"), Version: field("version"), Kind: field("kind"), Name: field("name"), Namespace: field("namespace"),
		LabelSelector: field("labelSelector"), AnnotationSelector: field("annotationSelector"),
	}
}

// selectorFor selects what a strategic merge without a target names.
func selectorFor(body json.RawMessage) selector {
	var head struct {
		APIVersion, Kind string
		Metadata         struct{ Name, Namespace string }
	}
	if json.Unmarshal(body, &head) != nil || head.Kind == "" || head.Metadata.Name == "" {
		return selector{Kind: "none"}
	}
	quoted := regexp.QuoteMeta
	return selector{
		Group: quoted(plan.Ref{APIVersion: head.APIVersion}.Group()), Kind: quoted(head.Kind),
		Name: quoted(head.Metadata.Name), Namespace: quoted(head.Metadata.Namespace),
	}
}

// selects mirrors Kustomize, which takes the name that an object had in its file as well as the one that it has now.
func (s selector) selects(r resource) bool {
	version := schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Version
	return matches(s.Kind, r.Kind) && matches(s.Group, r.Group()) && matches(s.Version, version) && matches(s.Name, r.Name, r.name) &&
		matches(s.Namespace, cmp.Or(r.Namespace, "default"), cmp.Or(r.namespace, "default")) &&
		hasLabels(s.LabelSelector, r.manifest, "/metadata/labels") && hasLabels(s.AnnotationSelector, r.manifest, "/metadata/annotations")
}

func matches(pattern string, texts ...string) bool {
	if pattern == regexp.QuoteMeta(pattern) {
		return pattern == "" || slices.Contains(texts, pattern)
	}
	whole, err := regexp.Compile("^(?:" + pattern + ")$")
	return err == nil && slices.ContainsFunc(texts, whole.MatchString)
}

func hasLabels(wanted string, manifest json.RawMessage, path string) bool {
	if wanted == "" {
		return true
	}
	parsed, err := labels.Parse(wanted)
	return err == nil && parsed.Matches(labels.Set(entriesAt(manifest, path)))
}

func entriesAt(manifest json.RawMessage, path string) (entries map[string]string) {
	// An object may have none.
	_ = json.Unmarshal(plan.Lookup(manifest, path), &entries)
	return entries
}
