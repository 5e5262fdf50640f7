package expr

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
)

// image is a reference to a container image. A part that it does not name is empty.
type image struct{ registry, path, tag, digest string }

// plainImage takes the references that both of Kyverno's parsers read alike.
var plainImage = regexp.MustCompile(`^(?:([a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?|[a-z0-9-]+:\d+)/)?` +
	`([a-z0-9]+(?:(?:[._/]|-+)[a-z0-9]+)*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$`)

func parseImage(text string) (parsed image, plain bool) {
	parts := plainImage.FindStringSubmatch(text)
	if parts == nil || strings.HasPrefix(text, "localhost/") {
		return image{}, false
	}
	parsed = image{registry: parts[1], path: parts[2], tag: parts[3], digest: parts[4]}
	if parsed.tag+parsed.digest == "" {
		parsed.tag = "latest"
	}
	return parsed, true
}

// asInCEL fills in Docker Hub's names, and lets a digest replace the tag.
func (i image) asInCEL() image {
	const hub = "index.docker.io"
	if i.registry == "" || i.registry == "docker.io" {
		i.registry = hub
	}
	if i.registry == hub && !strings.Contains(i.path, "/") {
		i.path = "library/" + i.path
	}
	if i.digest != "" {
		i.tag = ""
	}
	return i
}

func (i image) repository() string { return strings.TrimPrefix(i.registry+"/"+i.path, "/") }

func (i image) reference() string {
	if i.digest != "" {
		return i.repository() + "@" + i.digest
	}
	return i.repository() + ":" + i.tag
}

// containerImage is the image of one container, and the list of a Pod's spec that holds that container.
type containerImage struct {
	image
	list, container string
}

// podSpec is the path to the spec of a kind's Pods. It is nil for the kinds in which Kyverno looks for no image.
func podSpec(kind string) []string {
	switch kind {
	case "Pod":
		return []string{"spec"}
	case "DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet", "CronJob":
		return append(notation.TemplatePath(kind), "spec")
	}
	return nil
}

// images lists those that the old kinds find in an object by themselves.
func (s Subject) images() ([]containerImage, error) {
	if s.Object == nil || s.Operation == match.Delete {
		return nil, unknownError{needs: needsObject}
	}
	spec := podSpec(s.Kind)
	if spec == nil {
		return nil, nil
	}
	var found []containerImage
	for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
		containers, _ := at(at(s.Object.integers(), spec...), list).([]any)
		for _, container := range containers {
			text, _ := at(container, "image").(string)
			parsed, plain := parseImage(text)
			if !plain {
				return nil, unknownError{needs: "an image reference of an unusual form to be read"}
			}
			parsed.registry = cmp.Or(parsed.registry, s.Registry)
			name, _ := at(container, "name").(string)
			found = append(found, containerImage{image: parsed, list: list, container: name})
		}
	}
	return found, nil
}

// ImageReferences lists the object's images as a verifyImages rule sees them, or says what that needs.
func (s Subject) ImageReferences() (references []string, needs string) {
	images, err := s.images()
	if err != nil {
		return nil, resultOf(err, "").Cause
	}
	for _, each := range images {
		references = append(references, each.reference())
	}
	return references, ""
}

// imagesVariable is JMESPath's images, or nil for an object without any.
func (s Subject) imagesVariable() (map[string]any, error) {
	images, err := s.images()
	if len(images) == 0 {
		return nil, err
	}
	variable := map[string]any{}
	for _, each := range images {
		if variable[each.list] == nil {
			variable[each.list] = map[string]any{}
		}
		variable[each.list].(map[string]any)[each.container] = withoutEmpty(map[string]any{
			"registry": each.registry, "path": each.path, "name": each.path[strings.LastIndex(each.path, "/")+1:], "tag": each.tag, "digest": each.digest,
			"reference": each.reference(), "referenceWithTag": each.repository() + ":" + each.tag,
		})
	}
	return variable, nil
}

// SeenImages is the images variable of a cleanup run. Kyverno merges each object's into it, and never clears it.
type SeenImages struct{ merged map[string]any }

func (s *SeenImages) with(images map[string]any) map[string]any {
	if s == nil {
		return images
	}
	s.merged = merge(s.merged, images)
	return s.merged
}

func merge(into, from map[string]any) map[string]any {
	if into == nil {
		return from
	}
	for key, value := range from {
		if nested, isMap := value.(map[string]any); isMap {
			before, _ := into[key].(map[string]any)
			value = merge(before, nested)
		}
		into[key] = value
	}
	return into
}
