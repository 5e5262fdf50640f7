package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// PlanDelete deletes those of the objects that have expired and are safe to delete.
func (s *Session) PlanDelete(ctx context.Context, objects []*ttl.Object, bulk bool) (*plan.Plan, error) {
	p, now := &plan.Plan{}, s.Now()
	var namespaces []plan.Step
	for _, object := range objects {
		step, err := ttl.Delete(object, bulk, now)
		if err == nil {
			if reason := s.protected(ctx, object.Ref); reason != "" {
				err = errors.New(reason)
			}
		}
		switch {
		case err != nil && !bulk:
			return nil, fmt.Errorf("cannot delete %s: %w", object, err)
		case err != nil:
			p.Skip(object.Ref, err.Error())
			continue
		case object.IsNamespace():
			namespaces = append(namespaces, step)
		default:
			p.Steps = append(p.Steps, step)
		}
		explainDelete(p, object, step)
	}
	// Namespaces go last, or the steps for their contents would find those changed.
	p.Steps = append(p.Steps, namespaces...)
	p.Title = titleFor("delete", p.Steps)
	for _, step := range namespaces {
		p.Warn("%s takes its contents with it: %s.", step.Object, s.contents(ctx, step.Object.Name))
		living := deleteWhere(s.Snapshot().TTLs, func(o *ttl.Object) bool { return o.Namespace != step.Object.Name || o.State(now) != ttl.Active })
		if len(living) > 0 {
			p.Warn("That includes %s whose own TTL has not run out, such as %s.", words.Count(len(living), "object"), living[0])
		}
		if p.Phrase = step.Object.Name; len(namespaces) > 1 {
			p.Phrase = strconv.Itoa(len(namespaces))
		}
	}
	if len(p.Steps) > 0 {
		p.Warn("Deleting cannot be undone.")
	}
	return p, ctx.Err()
}

func explainDelete(p *plan.Plan, object *ttl.Object, step plan.Step) {
	if object.Misleading != "" {
		p.Warn("The TTL %q may not mean what its author meant. %s.", object.Value, object.Misleading)
	}
	if object.Resource == crdType.Resource {
		p.Warn("A CRD takes every object of its kind with it.")
		p.Phrase = object.Name
	}
	if step.Propagation == "Orphan" {
		p.Say("What %s owns stays behind (propagation Orphan), as when Kyverno deletes it.", object)
	}
	if object.Manager != "" {
		p.Warn("%s manages %s and may create it again.", object.Manager, object)
	}
}

// protected says why kytop will not delete a Namespace, or is empty.
func (s *Session) protected(ctx context.Context, object plan.Ref) string {
	snapshot := s.Snapshot()
	const never = "kytop never deletes this namespace"
	switch {
	case !object.IsNamespace():
		return ""
	case ttl.Protected(object.Name), object.Name == "kyverno", slices.Contains(snapshot.kyvernoNamespaces, object.Name):
		return never
	case snapshot.Live(Controllers) && s.options.KyvernoNamespace == "":
		return ""
	}
	// The search for Kyverno did not cover the cluster, so the namespace itself is asked.
	found, err := s.client.List(ctx, api.Selection{Collection: deploymentType.In(object.Name, ""), Labels: admission.Selector})
	for _, raw := range found {
		if controller, _ := admission.DecodeController(deploymentType.Ref, raw); controller != nil {
			return never
		}
	}
	if err != nil && snapshot.Install.Namespace == "" {
		return "kytop cannot tell whether Kyverno runs in it (give --kyverno-namespace), and never deletes that namespace"
	}
	return ""
}

// contents counts what a namespace holds by kind, volumes first.
func (s *Session) contents(ctx context.Context, namespace string) string {
	type held struct {
		kind  string
		count int
		err   error
	}
	catalog := s.Snapshot().catalog
	if catalog == nil {
		return "they could not be counted"
	}
	resources := slices.DeleteFunc(sweepable(catalog), func(resource api.Resource) bool { return !resource.Namespaced })
	counts := make([]held, len(resources))
	s.inParallel(ctx, len(resources), func(i int) {
		page, err := s.client.Page(ctx, api.Selection{Collection: resources[i].In(namespace, ""), MetadataOnly: true}, api.PageSize, "", nil)
		counts[i] = held{resources[i].Kind, len(page.Items) + page.Remaining, err}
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
