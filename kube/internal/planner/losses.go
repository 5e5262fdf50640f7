package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// guardLosses says what goes with each object that takes more than itself, and asks for its name, or their number, to be typed.
// A TTL is guarded like a delete, since it only puts the same loss off.
func (pl *Planner) guardLosses(ctx context.Context, p *plan.Plan, doomed []plan.Ref) {
	heavy := 0
	for _, object := range doomed {
		loss := pl.lossWith(ctx, object)
		if loss == "" {
			continue
		}
		p.Warn("%s takes %s.", object, loss)
		heavy++
		p.Phrase = object.Name
	}
	if heavy > 1 {
		p.Phrase = strconv.Itoa(heavy)
	}
}

// lossWith is empty for an object that takes only itself.
func (pl *Planner) lossWith(ctx context.Context, object plan.Ref) string {
	switch object.GroupResource() {
	case api.Namespaces.GroupResource():
		return "its contents with it: " + pl.contents(ctx, object.Name)
	case api.CRDs.GroupResource():
		return "every object of its kind with it: " + pl.instances(ctx, object.Name)
	case api.Claims.GroupResource():
		return pl.lossWithClaim(ctx, object)
	case api.Volumes.GroupResource():
		return pl.lossWithVolume(ctx, object)
	}
	return ""
}

func (pl *Planner) instances(ctx context.Context, definition string) string {
	plural, group, _ := strings.Cut(definition, ".")
	resource, served := state.BasisOf(pl.Snapshot()).Catalog.Find(group, plural)
	if !served {
		return "an unknown number, as it is not served"
	}
	found, err := pl.Env.Client.Count(ctx, resource.Ref)
	if err != nil || found < 0 {
		return "an unknown number of " + resource.Kind
	}
	return words.Count(found, resource.Kind)
}

func (pl *Planner) lossWithClaim(ctx context.Context, object plan.Ref) string {
	var claim corev1.PersistentVolumeClaim
	raw, err := pl.Env.Client.Get(ctx, object, "")
	switch {
	case err != nil || json.Unmarshal(raw, &claim) != nil:
		return "its volume's data with it, unless that volume is retained"
	case claim.Spec.VolumeName == "":
		return "no data with it so far: it asks for " + claim.Spec.Resources.Requests.Storage().String() + " and is not bound"
	}
	return pl.lossWithVolume(ctx, api.Volumes.In("", claim.Spec.VolumeName))
}

func (pl *Planner) lossWithVolume(ctx context.Context, object plan.Ref) string {
	var volume corev1.PersistentVolume
	raw, err := pl.Env.Client.Get(ctx, object, "")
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
func (pl *Planner) contents(ctx context.Context, namespace string) string {
	type held struct {
		kind  string
		count int
		err   error
	}
	catalog := state.BasisOf(pl.Snapshot()).Catalog
	if catalog == nil {
		return "they could not be counted"
	}
	resources := slices.DeleteFunc(catalog.Sweepable(), func(resource api.Resource) bool { return !resource.Namespaced })
	counts := make([]held, len(resources))
	pl.Env.InParallel(ctx, len(resources), func(i int) {
		page, err := pl.Env.Client.Page(ctx, api.Selection{Collection: resources[i].In(namespace, ""), MetadataOnly: true}, api.PageSize,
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
	return cmp.Or(strings.Join(parts, ", "), "it is empty")
}
