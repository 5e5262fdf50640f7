package convert

import (
	"slices"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

// hasContainers goes by the kind's name alone, as api.lookupImageExtractor does.
func (t target) hasContainers() bool {
	return t.Name == "Pod" || slices.Contains(podControllers, t.Name)
}

func (t target) isBuiltin() bool {
	return slices.ContainsFunc(shape.Builtin(), func(kind shape.Kind) bool { return kind.Group == t.Group && kind.Name == t.Name })
}

func (v imageConversion) hasOwnExtractors(t target) bool { return len(v.ImageExtractors[t.Name]) > 0 }

// hasImages reports whether the old rule finds images in the builder's one kind of request.
func (v imageConversion) hasImages(trial builder) bool {
	t := trial.targets[0]
	switch {
	case t.Name == everything, t.subresource == everything:
		v.unsupported("a verifyImages rule for every kind or subresource")
	case t.hasContainers() && v.ImageExtractors[t.Name] != nil:
		v.unsupported("imageExtractors for a %s, whose containers the new kind verifies and pins as well", t.Name)
	case t.hasContainers() && t.subresource != "" && !t.isEphemeral():
		v.unsupported("a verifyImages rule for %s/%s", t.Name, t.subresource)
	}
	return trial.operationIn(match.Create, match.Update) == c.True && (t.hasContainers() || v.hasOwnExtractors(t))
}

// extractors are for the kinds in which the new kind finds no images by itself.
func (v imageConversion) extractors() (all []match.Expression) {
	v.forEachKind(func(b builder, t target, isKind *c.Expr) {
		var found []*c.Expr
		for _, each := range v.extractorsOf(t) {
			found = append(found, b.extracted(each))
		}
		if t.Group == "" && t.Name == "ReplicationController" {
			pod := b.resource().field("spec").field("template").field("spec")
			containers := c.Plus(pod.field("initContainers").orZero(), pod.field("containers").orZero())
			found = append(found, c.Map(containers, "container", c.Field(c.Name("container"), "image")))
		}
		if found != nil {
			name := unused(t.Resource, func(name string) bool {
				return slices.ContainsFunc(all, func(other match.Expression) bool { return other.Name == name })
			})
			all = append(all, match.Expression{Name: name, Expression: c.If(isKind, c.Plus(found...), c.List()).String()})
		}
	})
	return all
}

// extractorsFindKeys mirrors the error that api.extract has for a holder without its key, even one that has no image.
func (v imageConversion) extractorsFindKeys() *c.Expr {
	var all []*c.Expr
	v.forEachKind(func(b builder, t target, isKind *c.Expr) {
		for _, each := range lists.Filter(v.extractorsOf(t), func(each oldExtractor) bool { return each.Key != "" }) {
			path, _ := each.fields()
			all = append(all, c.Implies(isKind, b.all(b.holders(b.resource(), path), func(holder value) *c.Expr {
				return holder.field(each.Key).otherTypesAsNull(shape.Text).present
			})))
		}
	})
	return c.And(all...)
}

func (v imageConversion) forEachKind(visit func(b builder, t target, isKind *c.Expr)) {
	for _, each := range v.reached {
		isAlone := lists.All(v.targets, func(t target) bool { return t.Name == each.Name })
		visit(v.focused(each), each.target, c.Or(c.Bool(isAlone), c.Equal(v.kind(), c.Text(each.Name))))
	}
}

// extractorsOf has the standard ones for a custom kind that is named like a controller.
func (v imageConversion) extractorsOf(t target) []oldExtractor {
	if !t.hasContainers() || t.isBuiltin() {
		return v.ImageExtractors[t.Name]
	}
	var template []string
	if t.Name != "Pod" {
		template = notation.TemplatePath(t.Name)
	}
	return lists.Map([]string{"initContainers", "containers", "ephemeralContainers"}, func(list string) oldExtractor {
		return oldExtractor{Path: strings.Join(template, "/") + "/spec/" + list + "/*", Value: "image", Key: "name"}
	})
}

// fields are the way to what holds an image, and the image's field there.
func (e oldExtractor) fields() (path []string, field string) {
	path = lists.Without(lists.Map(strings.Split(e.Path, "/"), strings.TrimSpace), func(step string) bool { return step == "" })
	if e.Value != "" || len(path) == 0 {
		return path, e.Value
	}
	return path[:len(path)-1], path[len(path)-1]
}

// extracted mirrors api.extract.
func (b builder) extracted(e oldExtractor) (images *c.Expr) {
	path, field := e.fields()
	if field == "" || len(path) > deepestPattern || hasVariable(e.Path+e.Value+e.Key+e.JMESPath) {
		return b.unsupported("the image extractor %s", e.Path)
	}
	holders := b.holders(b.resource(), path)
	b.within(holders, func(name string, holder value) {
		image := holder.field(field).otherTypesAsNull(shape.Text)
		isThere := c.And(image.present, c.Compare(c.Method(image.cel, "trim"), "!=", c.Text("")))
		images = c.Map(c.Filter(holders.cel, name, isThere), name, b.rewrittenImage(image.assumingPresent(), e.JMESPath))
	})
	return images
}

// holders lists what a path leads to. A * stands for the items of a list, or the values of a map.
func (b builder) holders(from value, path []string) value {
	for len(path) > 0 && path[0] != everything {
		from, path = from.field(path[0]), path[1:]
	}
	list := nonNull(shape.ListOf(shape.Shape{}), c.If(from.present, c.List(from.cel), c.List()))
	if len(path) == 0 {
		return list
	}
	isList, isMap := from.otherTypesAsNull(shape.List).present, from.otherTypesAsNull(shape.Map).present
	list.cel = c.If(isList, from.cel, c.If(isMap, c.Map(from.cel, "key", c.Index(from.cel, c.Name("key"))), c.List()))
	if len(path) > 1 {
		b.within(list, func(name string, item value) {
			list.cel = c.Method(c.Map(list.cel, name, b.holders(item, path[1:]).cel), "flatten")
		})
	}
	return list
}

func (b builder) rewrittenImage(image value, jmesPath string) *c.Expr {
	if jmesPath == "" {
		return image.cel
	}
	if tree, err := jmespath.NewParser().Parse(jmesPath); err == nil {
		q := query{builder: b}
		if result := q.evaluate(tree, &image); result.Type == shape.Text && c.And(result.errorFree, result.present) == c.True {
			return result.cel
		}
	}
	return b.unsupported("the jmesPath %s of an image extractor, which may give no text", jmesPath)
}
