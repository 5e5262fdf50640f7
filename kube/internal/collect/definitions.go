package collect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

func readDefinition(ctx context.Context, client *api.Client, ref plan.Ref) (state.Definition, error) {
	reply, err := client.Do(ctx, api.Request{Path: ref.Path()})
	var wire struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Versions []struct {
				Name    string
				Storage bool
			}
		}
		Status struct{ StoredVersions []string }
	}
	if err = cmp.Or(err, json.Unmarshal(reply.Body, &wire)); err != nil {
		return state.Definition{}, err
	}
	d := state.Definition{
		Meta: plan.MetaOf(ref, &wire.Metadata), Stored: wire.Status.StoredVersions,
		Kept:   keptByHelm(&wire.Metadata),
		PartOf: cmp.Or(wire.Metadata.Labels["app.kubernetes.io/part-of"], wire.Metadata.Annotations["meta.helm.sh/release-name"]),
		PerRuleActions: bytes.Contains(reply.Body, []byte(`"failureAction"`)) ||
			!bytes.Contains(reply.Body, []byte(`"validationFailureAction"`)),
	}
	for _, version := range wire.Spec.Versions {
		if version.Storage {
			d.Storage = version.Name
		}
	}
	if resource, group, _ := strings.Cut(d.Name, "."); len(d.OldVersions()) > 0 {
		if d.Objects, err = client.Count(ctx, plan.Ref{APIVersion: group + "/" + d.Storage, Resource: resource}); err != nil {
			d.Objects = -1
		}
	}
	return d, nil
}

func keptByHelm(meta *metav1.ObjectMeta) bool {
	const annotation = "helm.sh/resource-policy"
	var owners []string
	for _, entry := range meta.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+annotation+`"`)) {
			owners = append(owners, entry.Manager)
		}
	}
	byHand := len(owners) > 0 && lists.All(owners, func(manager string) bool { return strings.HasPrefix(manager, "kubectl") })
	return meta.Annotations[annotation] == "keep" && (!byHand || meta.Annotations["meta.helm.sh/release-name"] == "")
}

func collectDefinitions(env *feed.Env) part {
	names := feed.NewGroup(env, func(kind plan.Ref, raw []byte) (*plan.Meta, error) {
		meta, err := api.DecodeMeta(kind, raw)
		if !slices.ContainsFunc([]string{
			".kyverno.io", ".wgpolicyk8s.io", ".openreports.io",
		}, func(group string) bool { return strings.HasSuffix(meta.Name, group) }) {
			return nil, err
		}
		return meta, err
	}, nil)
	// A CRD runs to a megabyte, so each is read only when its version changes.
	details := feed.NewQuestions(env, 10*time.Minute,
		func(ctx context.Context, meta plan.Meta, _ state.Definition) (state.Definition, error) {
			return readDefinition(ctx, env.Client, meta.Ref)
		})
	return func(r *round) {
		gather(r, state.Definitions, names, feed.Spec{Resource: api.CRDs, MetadataOnly: true})
		if r.Catalog == nil {
			r.note(state.Definitions, r.catalogStatus())
		}
		for _, meta := range names.All() {
			if definition := answered(r, state.Definitions, api.CRDs, details.Get(*meta)); definition.Name != "" {
				r.Survey.CRDs = append(r.Survey.CRDs, definition)
			}
		}
	}
}
