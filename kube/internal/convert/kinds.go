package convert

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// target is a kind that a rule selects, or one subresource of it.
type target struct {
	shape.Kind
	subresource string
	// controller marks a kind that autogen adds.
	controller bool
	// guessed means that nothing tells the resource's name but the kind's.
	guessed bool
	// confined marks a kind that belongs to a namespace only because a Policy sees nothing else.
	confined bool
}

const (
	everything = "*"
	// ephemeralContainers is the subresource that kubectl debug updates.
	ephemeralContainers = "ephemeralcontainers"
)

func (t target) is(other target) bool {
	return t.Group == other.Group && t.Name == other.Name && t.subresource == other.subresource
}

func (t target) isPod() bool { return t.Group == "" && t.Name == "Pod" && t.subresource == "" }

func (t target) isNamespace() bool { return t.Group == "" && t.Name == "Namespace" }

func (t target) isEphemeral() bool {
	return t.Group == "" && t.Name == "Pod" && t.subresource == ephemeralContainers
}

// objectKind is the kind of the object in the target's requests. It is * if that varies or is not known.
func (t target) objectKind() shape.Kind {
	of := func(group, name string) shape.Kind {
		return shape.Kind{Group: group, Name: name, Versions: []string{"v1"}}
	}
	switch t.subresource {
	case "", "status", "resize", "finalize", "approval", ephemeralContainers:
		return t.Kind
	case "scale":
		return of("autoscaling", "Scale")
	case "exec":
		return of("", "PodExecOptions")
	case "attach":
		return of("", "PodAttachOptions")
	}
	return shape.Kind{Group: everything, Name: everything, Versions: []string{everything}}
}

func (t target) sendsOwnKind() bool {
	return t.subresource != everything && t.objectKind().Name == t.Name && (t.Name != everything || t.subresource == "")
}

// operations are those that the API server sends for the target.
func (t target) operations() []string {
	switch t.subresource {
	case "":
		return []string{match.Create, match.Update, match.Delete}
	case everything:
		return []string{match.Create, match.Update, match.Delete, match.Connect}
	case "exec", "attach", "portforward", "proxy":
		return []string{match.Connect}
	case ephemeralContainers:
		return []string{match.Update}
	}
	return []string{match.Create, match.Update}
}

func (t target) resources() []string {
	names := []string{t.Resource}
	if t.guessed {
		// The Kyverno CLI makes its plurals without looking at the spelling.
		naive, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: t.Name})
		names = appendNew(names, naive.Resource)
	}
	if t.subresource != "" {
		return lists.Map(names, func(name string) string { return name + "/" + t.subresource })
	}
	return names
}

// resolve finds the kinds that some selectors name.
func (b builder) resolve(selectors []string, served []shape.Kind) []target {
	var targets []target
	for _, text := range selectors {
		for _, found := range b.resolveOne(text, served) {
			i := slices.IndexFunc(targets, found.is)
			switch {
			case i < 0:
				targets = append(targets, found)
			case !slices.Equal(targets[i].Versions, found.Versions):
				b.unsupported("the kind %s in several versions", found.Name)
			}
		}
	}
	if all := lists.Find(targets, func(t target) bool { return t.Name == everything }); all.Name != "" && len(targets) > 1 {
		b.unsupported("the kind * beside other kinds")
	}
	// The API server refuses a webhook that names pods/exec beside pods/*.
	return lists.Without(targets, func(t target) bool {
		named := t.subresource != "" && t.subresource != everything
		t.subresource = everything
		return named && slices.ContainsFunc(targets, t.is)
	})
}

func (b builder) resolveOne(text string, served []shape.Kind) []target {
	selector := match.ParseKind(text)
	isPartial := func(part string) bool { return part != everything && match.IsPattern(part) }
	if selector.Kind == "" || slices.ContainsFunc([]string{selector.Group, selector.Version, selector.Kind, selector.Subresource}, isPartial) {
		b.unsupported("the kind selector %s", text)
		return nil
	}
	var targets []target
	for _, known := range [][]shape.Kind{served, shape.Builtin()} {
		for _, kind := range known {
			if kind.Name != selector.Kind || !match.Name(selector.Group, kind.Group) {
				continue
			}
			// A policy that says group/*/Kind is about the old versions too.
			if selector.Version != everything || selector.Group != everything && served == nil {
				kind.Versions = []string{selector.Version}
			}
			targets = append(targets, target{Kind: kind, subresource: selector.Subresource})
		}
		if targets != nil {
			return targets
		}
	}
	kind := shape.Kind{Group: selector.Group, Name: selector.Kind, Resource: everything, Versions: []string{selector.Version}}
	if kind.Name != everything {
		kind.Resource = pluralOf(strings.ToLower(kind.Name))
		b.note("No cluster has told kytop of the kind %s, so its resource is taken to be %s.", kind.Name, kind.Resource)
	}
	return []target{{Kind: kind, subresource: selector.Subresource, guessed: kind.Name != everything}}
}

func pluralOf(noun string) string {
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(noun, end) })
	}
	switch {
	case endsIn("s", "x", "z", "ch", "sh"):
		return noun + "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// withControllers adds the kinds to which autogen applies a rule about Pods.
func withControllers(targets []target, controllers []string) []target {
	for _, kind := range shape.Builtin() {
		if slices.Contains(controllers, kind.Name) {
			targets = append(targets, target{Kind: kind, controller: true})
		}
	}
	return targets
}
