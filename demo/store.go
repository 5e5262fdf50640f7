package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

type key struct {
	resource        *resource
	namespace, name string
}

func named(kind, namespace, name string) key {
	return key{resource: typeOf("", kind), namespace: namespace, name: name}
}

// object never changes once stored.
type object struct {
	key
	meta metav1.ObjectMeta
	// fields are the top-level fields but metadata.
	fields map[string]json.RawMessage
}

type event struct {
	kind    string
	version int
	// before is the object as it was, which tells a watch whether its selector just stopped matching.
	before, after *object
}

// must is for the demo's own data, in which an error is a bug.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode(raw []byte) (*object, error) {
	var head metav1.PartialObjectMetadata
	o := &object{}
	if err := cmp.Or(json.Unmarshal(raw, &head), json.Unmarshal(raw, &o.fields)); err != nil {
		return nil, err
	}
	delete(o.fields, "metadata")
	o.key, o.meta = (key{resource: typeOf(head.APIVersion, head.Kind), namespace: head.Namespace, name: head.Name}), head.ObjectMeta
	if o.resource == nil {
		return nil, fmt.Errorf("the demo does not serve %s %s", head.APIVersion, head.Kind)
	}
	return o, nil
}

func (o *object) json() json.RawMessage {
	all := map[string]json.RawMessage{"metadata": must(json.Marshal(o.meta))}
	for name, value := range o.fields {
		all[name] = value
	}
	return must(json.Marshal(all))
}

const eventsKept = 1000

func (c *Cluster) announce(kind string, before, after *object) {
	c.version++
	after.meta.ResourceVersion = strconv.Itoa(c.version)
	c.events = append(c.events[max(0, len(c.events)-eventsKept):], event{kind: kind, version: c.version, before: before, after: after})
	close(c.changed)
	c.changed = make(chan struct{})
}

// put creates or replaces an object, and keeps what the server owns of its metadata.
func (c *Cluster) put(o *object) *object {
	before, kind := c.objects[o.key], "MODIFIED"
	if before == nil {
		kind, o.meta.Generation = "ADDED", 1
		o.meta.UID = types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012x", c.version+1))
		if o.meta.CreationTimestamp.IsZero() {
			o.meta.CreationTimestamp = metav1.NewTime(time.Now().Truncate(time.Second))
		}
	} else {
		o.meta.UID = before.meta.UID
		o.meta.CreationTimestamp = before.meta.CreationTimestamp
		o.meta.Generation = before.meta.Generation
		spec, specBefore := o.fields["spec"], before.fields["spec"]
		if spec != nil && (specBefore == nil || !jsonpatch.Equal(spec, specBefore)) {
			o.meta.Generation++
		}
	}
	c.objects[o.key] = o
	if o.resource.Kind == "ClusterPolicy" {
		c.originals[o.name] = o
	}
	c.announce(kind, before, o)
	return o
}

// merge applies a JSON merge patch to an object, if it still exists.
func (c *Cluster) merge(target key, format string, args ...any) {
	if o := c.objects[target]; o != nil {
		c.put(must(decode(must(jsonpatch.MergePatch(o.json(), fmt.Appendf(nil, format, args...))))))
	}
}

// remove also does the garbage collector's work.
func (c *Cluster) remove(target key) {
	o := c.objects[target]
	if o == nil {
		return
	}
	delete(c.objects, target)
	c.announce("DELETED", o, new(*o))
	for _, other := range c.objects {
		owned := slices.ContainsFunc(other.meta.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == o.meta.UID })
		if owned || o.resource.Kind == "Namespace" && other.namespace == o.name {
			c.remove(other.key)
		}
	}
}

func (c *Cluster) all(wanted func(*object) bool) []*object {
	var found []*object
	for _, o := range c.objects {
		if wanted(o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	return found
}
