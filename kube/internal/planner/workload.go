package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// readWorkload follows an object's controllers up to the workload that makes it.
// The document is nil for one that was refused and never created.
func (pl *Planner) readWorkload(ctx context.Context, object plan.Ref) (plan.Ref, json.RawMessage, error) {
	for range 3 {
		var err error
		if object, err = state.Addressable(pl.Snapshot(), object); err != nil {
			return object, nil, err
		}
		accept := ""
		if object.GroupResource() == "secrets" {
			accept = api.MetadataOnly
		}
		raw, err := pl.Env.Client.Get(ctx, object, accept)
		if denials := state.DenialsOf(pl.Snapshot(), object); api.Gone(err) && len(denials) > 0 {
			if maker := denials[0].Workload; state.KeyOf(&maker) != state.KeyOf(&object) {
				object = maker
				continue
			}
			return object, nil, nil
		}
		var wire metav1.PartialObjectMetadata
		if err = cmp.Or(err, json.Unmarshal(raw, &wire)); err != nil {
			return object, nil, fmt.Errorf("cannot read %s: %w", object, err)
		}
		owner := metav1.GetControllerOf(&wire)
		if owner == nil || !slices.Contains([]string{"Pod", "ReplicaSet", "Job"}, object.Kind) || !exception.Knows(owner.Kind) {
			return object, raw, nil
		}
		object = plan.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: object.Namespace, Name: owner.Name}
	}
	return object, nil, fmt.Errorf("the owners of %s go round in a circle", object)
}

// crowded reports whether another workload's name starts with this one's and its Pods carry the same labels. In doubt it says yes.
func (pl *Planner) crowded(ctx context.Context, workload plan.Ref, selector *metav1.LabelSelector) bool {
	if selector == nil {
		return true
	}
	type neighbour struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Template    struct{ Metadata metav1.ObjectMeta }
			JobTemplate struct {
				Spec struct {
					Template struct{ Metadata metav1.ObjectMeta }
				}
			}
		}
	}
	for _, kind := range []string{
		"deployments.apps", "statefulsets.apps", "daemonsets.apps", "replicasets.apps", "cronjobs.batch", "jobs.batch", "pods",
	} {
		resource, served := state.CatalogOf(pl.Snapshot()).Resolve(kind)
		if !served {
			continue
		}
		found, err := api.ListAll(ctx, pl.Env.Client, resource.In(workload.Namespace, ""),
			func(_ plan.Ref, raw []byte) (*neighbour, error) {
				other := &neighbour{}
				return other, json.Unmarshal(raw, other)
			})
		if err != nil || slices.ContainsFunc(found, func(other *neighbour) bool {
			sets := []map[string]string{
				other.Metadata.Labels, other.Spec.Template.Metadata.Labels, other.Spec.JobTemplate.Spec.Template.Metadata.Labels,
			}
			// What has an owner is judged by that owner, which is in one of these lists too.
			owner := metav1.GetControllerOfNoCopy(&other.Metadata)
			standsAlone := owner == nil || owner.Name != workload.Name && !slices.Contains([]string{"ReplicaSet", "Job"}, owner.Kind)
			near := strings.HasPrefix(other.Metadata.Name, workload.Name+"-") ||
				other.Metadata.Name == workload.Name && resource.Kind != workload.Kind
			return standsAlone && near && slices.ContainsFunc(sets, func(set map[string]string) bool { return match.Labels(selector, set) })
		}) {
			return true
		}
	}
	return false
}
