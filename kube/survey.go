package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// Survey is what only the doctor reads. It costs scans, so it is read only while the doctor is asked.
type Survey struct {
	// CRDs are Kyverno's and those of the two report APIs.
	CRDs []Definition
	// Backlogs count the objects that can run to millions.
	Backlogs []Backlog
	// Annotated objects have the TTL key as an annotation and not as a label.
	Annotated []*ttl.Object
	// Rewrites is how often each webhook configuration changed within RewriteWindow.
	Rewrites map[string]int
	// Controllers covers every namespace, and Agents every DaemonSet.
	Controllers []*admission.Controller
	Agents      []*Agent
	// Leaving is the namespace of the installation that an uninstall is about, and Strangers what else it holds.
	Leaving   string
	Strangers []string
}

// Definition is a CustomResourceDefinition.
type Definition struct {
	plan.Meta
	Storage string
	Stored  []string
	// Kept means that Helm leaves it on an uninstall. Helm reads that annotation from its release, so one set by hand does not count.
	Kept bool
	// PartOf is the product that its labels say installed it.
	PartOf string
	// PerRuleActions is false for a policy schema from before 1.13.
	PerRuleActions bool
	// Objects is counted only when an old version is still stored. It is -1 if that failed.
	Objects int
}

func readDefinition(ctx context.Context, client *api.Client, ref plan.Ref) (Definition, error) {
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
		return Definition{}, err
	}
	d := Definition{
		Meta: plan.MetaOf(ref, &wire.Metadata), Stored: wire.Status.StoredVersions,
		Kept:           keptByHelm(&wire.Metadata),
		PartOf:         cmp.Or(wire.Metadata.Labels["app.kubernetes.io/part-of"], wire.Metadata.Annotations["meta.helm.sh/release-name"]),
		PerRuleActions: bytes.Contains(reply.Body, []byte(`"failureAction"`)) || !bytes.Contains(reply.Body, []byte(`"validationFailureAction"`)),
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
	byHand := len(owners) > 0 && !slices.ContainsFunc(owners, func(manager string) bool { return !strings.HasPrefix(manager, "kubectl") })
	return meta.Annotations[annotation] == "keep" && (!byHand || meta.Annotations["meta.helm.sh/release-name"] == "")
}

// OldVersions lists the versions, beside the storage version, that objects may still be stored in.
func (d Definition) OldVersions() []string {
	return lists.Without(d.Stored, func(version string) bool { return version == d.Storage })
}

// Backlog is the size of a collection that is never listed.
type Backlog struct {
	Resource plan.Ref
	// Count is -1 when the server does not say.
	Count int
	// PerMinute is its growth, measured only when it is large.
	PerMinute int
}

// Agent is a DaemonSet.
type Agent struct {
	plan.Ref
	// Vital means that its priority or host network marks it as part of the node.
	Vital bool
}

func decodeAgent(kind plan.Ref, raw []byte) (*Agent, error) {
	var wire appsv1.DaemonSet
	err := json.Unmarshal(raw, &wire)
	pod := wire.Spec.Template.Spec
	return &Agent{plan.MetaOf(kind, &wire.ObjectMeta).Ref, pod.HostNetwork || strings.HasPrefix(pod.PriorityClassName, "system-")}, err
}

// Serves reports whether discovery has a resource, in one of the versions if any are given.
func (s *Snapshot) Serves(group, resource string, versions ...string) bool {
	found, served := s.catalog.Find(group, resource)
	return served && (len(versions) == 0 || slices.ContainsFunc(versions, func(version string) bool {
		exact, _ := s.catalog.FindKind(group+"/"+version, found.Kind)
		return exact.APIVersion == group+"/"+version
	}))
}
