package forecast

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Heavy reports whether an object is one that has a Loss.
func Heavy(object plan.Ref) bool {
	return slices.ContainsFunc([]api.Resource{api.Namespaces, api.CRDs, api.Claims, api.Volumes}, func(r api.Resource) bool {
		return r.Resource == object.Resource && r.Group() == object.Group()
	})
}

// Loss says what a Namespace, a CRD, a claim or a volume takes with it. It is empty for any other object.
func (r Reader) Loss(ctx context.Context, object plan.Ref) string {
	switch object.GroupResource() {
	case api.Namespaces.GroupResource():
		if contents := r.contents(ctx, object.Name); contents != "" {
			return "its contents with it: " + contents
		}
		return "nothing with it, as it is empty"
	case api.CRDs.GroupResource():
		return "every object of its kind with it: " + r.instances(ctx, object.Name)
	case api.Claims.GroupResource():
		return r.lossWithClaim(ctx, object)
	case api.Volumes.GroupResource():
		return r.lossWithVolume(ctx, object)
	}
	return ""
}

func (r Reader) instances(ctx context.Context, definition string) string {
	plural, group, _ := strings.Cut(definition, ".")
	resource, served := state.CatalogOf(r.Snapshot).Find(group, plural)
	if !served {
		return "an unknown number, as it is not served"
	}
	found, err := r.Env.Client.Count(ctx, resource.Ref)
	if err != nil || found < 0 {
		return "an unknown number of " + resource.Kind
	}
	return words.Count(found, resource.Kind)
}

func (r Reader) lossWithClaim(ctx context.Context, object plan.Ref) string {
	var claim corev1.PersistentVolumeClaim
	raw, err := r.Env.Client.Get(ctx, object, "")
	switch {
	case err != nil || json.Unmarshal(raw, &claim) != nil:
		return "its volume's data with it, unless that volume is retained"
	case claim.Spec.VolumeName == "":
		return "no data with it so far: it asks for " + claim.Spec.Resources.Requests.Storage().String() + " and is not bound"
	}
	return r.lossWithVolume(ctx, api.Volumes.In("", claim.Spec.VolumeName))
}

func (r Reader) lossWithVolume(ctx context.Context, object plan.Ref) string {
	var volume corev1.PersistentVolume
	raw, err := r.Env.Client.Get(ctx, object, "")
	if err != nil || json.Unmarshal(raw, &volume) != nil {
		return "1 volume with it, " + object.Name + ", and its data unless that volume is retained"
	}
	text := fmt.Sprintf("1 volume of %s with it, %s", volume.Spec.Capacity.Storage(), object.Name)
	if claim := volume.Spec.ClaimRef; claim != nil {
		text += ", bound to " + claim.Namespace + "/" + claim.Name
	}
	if volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		return text + "; its data is retained on the storage, out of any Pod's reach"
	}
	return text + "; its data is deleted"
}

// contents counts what a namespace holds by kind, volumes first.
func (r Reader) contents(ctx context.Context, namespace string) string {
	type held struct {
		kind  string
		count int
		err   error
	}
	catalog := state.CatalogOf(r.Snapshot)
	if catalog == nil {
		return "they could not be counted"
	}
	resources := slices.DeleteFunc(catalog.Sweepable(), func(resource api.Resource) bool { return !resource.Namespaced })
	counts := make([]held, len(resources))
	r.Env.InParallel(ctx, len(resources), func(i int) {
		page, err := r.Env.Client.Page(ctx, api.Selection{Collection: resources[i].In(namespace, ""), MetadataOnly: true}, api.PageSize,
			"", nil)
		counts[i] = held{kind: resources[i].Kind, count: len(page.Items) + page.Remaining, err: err}
	})
	volumes := func(h held) int { return slices.Index([]string{"VolumeSnapshot", "PersistentVolumeClaim"}, h.kind) }
	slices.SortStableFunc(counts, func(a, b held) int { return cmp.Or(volumes(b)-volumes(a), b.count-a.count) })
	var parts, unread []string
	for _, h := range counts {
		if h.err != nil {
			unread = append(unread, h.kind)
		} else if h.count > 0 {
			parts = append(parts, words.Count(h.count, h.kind))
		}
	}
	if len(unread) > 0 {
		parts = append(parts, "an unknown number of "+words.List(unread, 3))
	}
	return strings.Join(parts, ", ")
}
