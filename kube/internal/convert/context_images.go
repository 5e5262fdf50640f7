package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/policy"
)

const (
	// imageText is the grammar of a reference, without which Kyverno's images variable is an error.
	imageText = `^(([[:alnum:]]([[:alnum:]-]*[[:alnum:]])?(\.[[:alnum:]]([[:alnum:]-]*[[:alnum:]])?)*|\[[[:xdigit:]:]+\])(:\d+)?/)?` +
		`[a-z\d]+(([./_]|__|-+)[a-z\d]+)*(:\w[\w.-]{0,127})?(@(sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128}))?$`
	// hostText finds a first part that Kyverno takes for a registry.
	hostText = `^([^/]*[.:A-Z][^/]*|localhost)/`
	// containerField is where an entry of the new list has the key that it had in Kyverno's map.
	containerField = "container"
)

// imageFields mirrors image.GetImageInfo. The tag and the digest are empty where Kyverno leaves them out.
func (b builder) imageFields(image *c.Expr) map[string]*c.Expr {
	if b.ownRegistry {
		b.differs("The new policy takes an image without a registry to be from docker.io, and Kyverno's ConfigMap does not. " +
			"Change that name in it.")
	}
	b.note("An image without a registry is taken to be from docker.io. Change that if Kyverno's ConfigMap has another defaultRegistry.")
	find := func(text *c.Expr, pattern string) *c.Expr { return c.Method(text, "find", c.Text(pattern)) }
	part := func(separator string, place float64) *c.Expr {
		return c.Index(c.Method(image, "split", c.Text(separator)), c.Number(place))
	}
	hasHost, hasDigest := c.Method(image, "matches", c.Text(hostText)), c.Method(image, "contains", c.Text("@"))
	registry := c.If(hasHost, part("/", 0), c.Text("docker.io"))
	path := find(c.Method(image, "substring", c.Call("size", find(image, hostText))), `^[^:@]+`)
	tag := c.If(c.Method(part("@", 0), "matches", c.Text(`:[^/]+$`)), find(part("@", 0), `[^:]+$`), c.If(hasDigest, c.Text(""), c.Text("latest")))
	repository := c.Plus(registry, c.Text("/"), path)
	return map[string]*c.Expr{
		"registry": registry, "path": path, "name": find(path, `[^/]+$`), "tag": tag, "digest": c.If(hasDigest, part("@", 1), c.Text("")),
		"reference":        c.Plus(repository, c.If(hasDigest, c.Plus(c.Text("@"), part("@", 1)), c.Plus(c.Text(":"), tag))),
		"referenceWithTag": c.Plus(repository, c.Text(":"), tag),
	}
}

func (q *query) normalizedImage(args []value) value {
	return nonNull(wildcardFreeText, q.imageFields(args[0].cel)["reference"]).failingUnless(hasForm(args[0].cel, imageText))
}

// imagesVariable mirrors api.ExtractImagesFromResource. It is missing where there is no image, as on a DELETE.
// That shows only where it is read as a whole, since each of its lists is missing then too.
func (b builder) imagesVariable(isWhole bool) value {
	b = b.outsideLoops()
	b.inBareQuery, b.controllers = true, nil
	others := 0
	for _, each := range b.targets {
		kind := each.objectKind()
		switch isBuiltin := slices.Contains([]string{"", "apps", "batch"}, kind.Group); {
		case isBuiltin && slices.Contains(podControllers, kind.Name):
			b.controllers = appendNew(b.controllers, kind.Name)
		case !isBuiltin || kind.Name != "Pod":
			others++
		}
	}
	if others > 0 {
		return b.unknown("the variable images in a rule about other kinds than Pods and their controllers")
	}
	b.mindStaleImages()
	spec := b.pod(b.requestObject(), b.aboutObject("pod")).field("spec")
	fields := map[string]value{}
	var all []*c.Expr
	for _, name := range []string{"containers", "initContainers", "ephemeralContainers"} {
		containers := spec.field(name)
		fields[name] = b.imagesOf(containers)
		all = append(all, containers.orZero())
	}
	containers := nonNull(spec.field("containers").Shape, c.Plus(all...))
	containers.name = "containers"
	valid := b.all(containers, func(container value) *c.Expr {
		return c.Implies(hasImage(container), hasForm(c.Field(container.cel, "image"), imageText))
	})
	images := recordOf(fields)
	if isWhole {
		images.present = b.exists(containers, hasImage)
		images.keysFound = images.present
	}
	if images.Partial = true; !b.validObjectsOnly {
		images.errorFree = b.named(b.aboutObject("imagesAreValid"), valid)
	}
	return images
}

func (b builder) mindStaleImages() {
	if b.asOld {
		b.differs("When Kyverno asks whether an updated object failed already, it keeps the images of the new object, " +
			"and so lets through an update to a bad image. The new policy reads those of each object, as the rule means.")
	}
	if b.job == policy.Mutates && b.afterEarlierRule {
		b.differs("Kyverno's images variable does not show what an earlier rule has changed. The new policy reads the object as it is by then.")
	}
}

func hasImage(container value) *c.Expr {
	return c.Compare(c.Method(container.field("image").orZero(), "trim"), "!=", c.Text(""))
}

// imagesOf has only the fields that the rule names.
func (b builder) imagesOf(containers value) value {
	var list *c.Expr
	b.within(containers, func(name string, container value) {
		fields := b.imageFields(c.Field(container.cel, "image"))
		entries := []c.Entry{{Key: c.Text(containerField), Value: c.Call("string", c.Field(container.cel, "name"))}}
		for _, field := range lists.Filter(sortedKeys(fields), b.mayRead) {
			entry := c.Entry{Key: c.Text(field), Value: c.Call("string", fields[field])}
			if field == "tag" || field == "digest" {
				entry = c.Entry{Key: c.Name("?'" + field + "'"), Value: c.Call("optional.ofNonZeroValue", entry.Value)}
			}
			entries = append(entries, entry)
		}
		list = c.Map(c.Filter(containers.orZero(), name, hasImage(container)), name, c.MapOf(entries...))
	})
	image := shape.MapOf(shape.Shape{Type: shape.Text, NoWildcards: true, NeverEmpty: true})
	image.Partial = true
	images := nonNull(shape.MapOf(image), b.named(b.aboutObject(strings.TrimSuffix(containers.name, "s")+"Images"), list))
	images.Partial, images.keyField, images.name = true, containerField, "images"
	images.present = c.Compare(c.Call("size", images.cel), ">", c.Number(0))
	images.keysFound = images.present
	return images
}

func (b builder) mayRead(field string) bool {
	return b.source == "" || strings.Contains(strings.ReplaceAll(b.source, `"`+field+`":`, ""), field)
}

// partialValues is values for the images variable, or for the images of one list of containers.
func (q *query) partialValues(of value) value {
	list := of.through(of.Item(), func(*c.Expr) *c.Expr { return of.cel })
	if list.orEmpty, list.Unordered = nil, true; of.keyField == "" {
		list.members = lists.Map(sortedKeys(of.fields), func(name string) value { return of.fields[name].missingKeyAsNull() })
	}
	return list
}
