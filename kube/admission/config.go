package admission

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// Config is Kyverno's ConfigMap. The zero value excludes nothing, like a missing one.
type Config struct {
	plan.Ref
	Users, Groups, Roles, ClusterRoles []string
	// Judged are the entries of those four keys that start with "!", without it. Each beats every exemption.
	Judged []string
	// Included has the same by key.
	Included Senders
	// registry is the defaultRegistry key. It is not used if keepsImages is set.
	registry    string
	keepsImages bool
	// requestLimit is the updateRequestThreshold key, or 0.
	requestLimit int
	// entries is the webhooks key when that is a list.
	entries  []WebhookSettings
	filters  []filter
	settings WebhookSettings
	// webhooks is the shape of that key: "object", "array", "invalid" or empty.
	webhooks string
}

// WebhookSettings is what the ConfigMap's webhooks key holds.
type WebhookSettings struct {
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	ObjectSelector    *metav1.LabelSelector `json:"objectSelector,omitempty"`
}

type filter struct {
	text            string
	kind            match.Kind
	namespace, name string
}

var filterEntry = regexp.MustCompile(`\[[^\[\]]*\]`)

// DecodeConfig reduces Kyverno's ConfigMap.
func DecodeConfig(kind plan.Ref, raw []byte) (*Config, error) {
	var wire corev1.ConfigMap
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	config := &Config{Ref: plan.MetaOf(kind, &wire.ObjectMeta).Ref}
	config.Users, config.Included.Users = readExempt(wire.Data["excludeUsernames"])
	config.Groups, config.Included.Groups = readExempt(wire.Data["excludeGroups"])
	config.Roles, config.Included.Roles = readExempt(wire.Data["excludeRoles"])
	config.ClusterRoles, config.Included.ClusterRoles = readExempt(wire.Data["excludeClusterRoles"])
	config.Judged = slices.Concat(config.Included.Users, config.Included.Groups, config.Included.Roles, config.Included.ClusterRoles)
	config.readOptions(wire.Data)
	for _, entry := range filterEntry.FindAllString(wire.Data["resourceFilters"], -1) {
		// Kyverno trims nothing, and takes a missing part as empty rather than as "*".
		if parts := strings.Split(entry[1:len(entry)-1], ","); len(parts) <= 3 {
			parts = append(parts, "", "")
			config.filters = append(config.filters, filter{
				text:      entry,
				kind:      match.ParseKind(parts[0]),
				namespace: parts[1],
				name:      parts[2],
			})
		}
	}
	config.readWebhooks([]byte(wire.Data["webhooks"]))
	return config, nil
}

func (c *Config) readWebhooks(value []byte) {
	switch {
	case len(value) == 0:
	case json.Unmarshal(value, &c.settings) == nil:
		c.webhooks = "object"
	case json.Unmarshal(value, &c.entries) == nil:
		c.webhooks = "array"
		if len(c.entries) > 0 {
			c.settings = c.entries[0]
		}
	default:
		c.webhooks, c.entries = "invalid", nil
	}
}

// Settings is the webhooks key, or its first entry, whether or not the running release reads that shape.
func (c *Config) Settings() WebhookSettings { return c.settings }

// WantsArray reports whether a release reads the webhooks key as an array, as those up to 1.13.0 do.
// For an unknown release it goes by the shape that is there.
func (c *Config) WantsArray(tag string) bool {
	running := release.Parse(tag)
	return running.Does(release.WebhooksKeyIsList) || running.May(release.WebhooksKeyIsList) && c.webhooks == "array"
}

// Selector is the namespace selector that this release of Kyverno reads from the ConfigMap.
// The wrong shape leaves no selector, which the text explains.
func (c *Config) Selector(tag string) (selector *metav1.LabelSelector, ignored string) {
	wanted := "object"
	if c.WantsArray(tag) {
		wanted = "array"
	}
	switch c.webhooks {
	case "invalid":
		return nil, "the ConfigMap's webhooks key is not valid JSON, so Kyverno ignores it"
	case "", wanted:
		return c.settings.NamespaceSelector, ""
	}
	return nil, fmt.Sprintf("the ConfigMap's webhooks key is an %s and Kyverno %s reads an %s, so it is ignored",
		c.webhooks, tag, wanted)
}

// Filters reports whether Kyverno waves an object through without judging it.
func (c *Config) Filters(object plan.Ref) bool { return c.FilterOf(object, "") != "" }

// FilterOf is the first entry of resourceFilters that takes an object, or empty.
func (c *Config) FilterOf(object plan.Ref, subresource string) string {
	for _, f := range c.filters {
		if !match.Name(f.kind.Kind, object.Kind) || !match.Name(f.kind.Subresource, subresource) {
			continue
		}
		named := match.Name(f.namespace, object.Namespace) && match.Name(f.name, object.Name)
		f.kind.Subresource = ""
		if (named || object.IsNamespace() && match.Name(f.namespace, object.Name)) && f.kind.Matches(object.APIVersion, object.Kind) {
			return f.text
		}
	}
	return ""
}

// Kinds lists the kinds that are filtered in every namespace.
func (c *Config) Kinds() []string {
	var kinds []string
	for _, f := range c.filters {
		name := f.kind.Kind
		if !match.Name(f.kind.Subresource, "") {
			name += "/" + f.kind.Subresource
		}
		if f.namespace == "*" && f.name == "*" && name != "" && !slices.Contains(kinds, strings.TrimSuffix(name, "/?*")) {
			kinds = append(kinds, name)
		}
	}
	return kinds
}

// filtersOf returns the first filter that takes all of a namespace, and those that name it for a part.
func (c *Config) filtersOf(namespace string) (whole string, partial []string) {
	for _, f := range c.filters {
		everyKind := f.kind.Group == "*" && f.kind.Version == "*" && f.kind.Kind == "*" && match.Name(f.kind.Subresource, "")
		switch {
		case f.kind.Kind == "", !match.Name(f.namespace, namespace):
		case everyKind && f.name == "*":
			return f.text, nil
		case f.namespace != "*":
			partial = append(partial, f.text)
		}
	}
	return "", partial
}
