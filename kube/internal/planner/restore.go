package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/internal/strict"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Restore says how to treat a backup.
type Restore struct {
	// Overwrite replaces the spec of objects that exist. Migrate moves deprecated actions into the rules.
	Overwrite, Migrate bool
	// Namespace, if set, restores only what lives in it.
	Namespace string
}

// Restore creates the objects of a backup, exceptions before policies.
func (pl *Planner) Restore(ctx context.Context, entries []manifest.Entry, how Restore) (*plan.Plan, error) {
	snapshot := pl.Snapshot()
	if err := state.Undiscovered(snapshot); err != nil {
		return nil, err
	}
	p := &plan.Plan{}
	for _, entry := range entries {
		resource, served := state.CatalogOf(snapshot).FindKind(entry.APIVersion, entry.Kind)
		object := resource.In(cmp.Or(entry.Namespace, pl.Cluster.Home), entry.Name)
		expiry := ttl.Read(entry.Labels[ttl.Label], pl.now())
		switch mistyped := strict.CheckKind(entry.Ref); {
		case !served && mistyped != nil:
			p.Fail(entry.Ref, mistyped.Error())
		case !served && strings.HasSuffix(entry.Group(), api.LegacyGroup):
			p.Fail(entry.Ref, "the cluster does not serve this kind: install Kyverno's CRDs first")
		case !served || restoreOrder(object) < 0:
			p.Skip(entry.Ref, "it is not a policy, exception or global context entry: use kubectl apply")
		case how.Namespace != "" && object.Namespace != how.Namespace:
			p.Skip(object, "it is outside "+how.Namespace)
		case expiry.Valid && !expiry.Deadline.After(pl.now()):
			p.Skip(object, "its TTL ran out at "+words.Stamp(expiry.Deadline))
		default:
			if err := pl.restoreOne(ctx, p, entry, object, how); err != nil {
				p.Fail(object, err.Error())
			}
		}
	}
	slices.SortStableFunc(p.Steps, func(a, b plan.Step) int { return restoreOrder(a.Object) - restoreOrder(b.Object) })
	if err := pl.spareWebhooks(ctx, p); err != nil {
		return nil, err
	}
	p.Title = titleFor("Restore", p.Steps)
	if err := pl.keepGenerated(ctx, p); err != nil {
		return nil, err
	}
	warnOfNewRefusals(p)
	pl.addReloads(ctx, p)
	return p, ctx.Err()
}

func (pl *Planner) restoreOne(ctx context.Context, p *plan.Plan, entry manifest.Entry, object plan.Ref, how Restore) error {
	var retarget plan.Step
	retarget.Set(entry.Manifest, "/apiVersion", plan.Value(object.APIVersion))
	if entry.Namespace != object.Namespace {
		retarget.Set(entry.Manifest, "/metadata/namespace", plan.Value(object.Namespace))
	}
	manifest, err := retarget.Preview(entry.Manifest)
	if err != nil {
		return err
	}
	summary := "created"
	if api.IsPolicy(object) {
		if manifest, summary, err = restoredPolicy(p, object, manifest, how.Migrate); err != nil {
			return err
		}
	}
	if entry.APIVersion != object.APIVersion {
		summary += fmt.Sprintf(", as %s since %s is not served", object.APIVersion, entry.APIVersion)
	}
	current, err := pl.Env.Client.Get(ctx, object, "")
	switch {
	case api.Gone(err):
		p.Steps = append(p.Steps, plan.Step{Verb: plan.Create, Object: object, Manifest: manifest, Summary: summary})
		return nil
	case err != nil:
		return err
	case !how.Overwrite:
		p.Skip(object, "it exists; --overwrite replaces it")
		return nil
	}
	return pl.overwrite(ctx, p, object, current, manifest)
}

// warnOfNewRefusals names what starts to refuse or delete. A policy that does not exist has no reports to tell its impact.
func warnOfNewRefusals(p *plan.Plan) {
	var enforcing []string
	for _, step := range p.Steps {
		if api.IsCleaner(step.Object) {
			p.Risk(step.Object.String() + " deletes what it matches from its first run, and has no Audit mode.")
		}
		if step.Verb != plan.Create || !api.IsPolicy(step.Object) {
			continue
		}
		if created, err := policy.Decode(step.Object, step.Manifest); err == nil && created.Blocks() {
			enforcing = append(enforcing, created.Key())
		}
	}
	if len(enforcing) > 0 {
		p.Risk("Impact unknown: no report can tell what these will refuse, and they enforce at once: " + words.List(enforcing, 20) + ".")
	}
}

func restoredPolicy(p *plan.Plan, object plan.Ref, manifest json.RawMessage, migrate bool) (json.RawMessage, string, error) {
	read, err := policy.Decode(object, manifest)
	if err != nil {
		return nil, "", errors.New("its spec does not parse: " + err.Error())
	}
	summary := "created: " + read.Summary()
	if !migrate || !read.Deprecated() {
		return manifest, summary, nil
	}
	step, err := read.Migrate()
	if err != nil {
		p.Warn("%s is restored as it was, not migrated: %s.", object, err)
		return manifest, summary, nil
	}
	manifest, err = step.Preview(manifest)
	return manifest, summary + ", migrated", err
}

// overwrite replaces the spec, and sets the backup's labels and annotations without removing others.
func (pl *Planner) overwrite(ctx context.Context, p *plan.Plan, object plan.Ref, current, manifest json.RawMessage) error {
	meta, err := api.DecodeMeta(object, current)
	if err != nil {
		return err
	}
	step := plan.Edit(*meta)
	step.Summary = "overwritten"
	step.Set(current, "/spec", plan.Lookup(manifest, "/spec"))
	for _, field := range []string{"/metadata/labels", "/metadata/annotations"} {
		var values map[string]json.RawMessage
		_ = json.Unmarshal(plan.Lookup(manifest, field), &values)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			step.Change(current, field+"/"+notation.PointerStep(key), values[key])
		}
	}
	if len(step.Changes) == 0 {
		p.Skip(object, "it is the same already")
		return nil
	}
	pl.explainPolicyEdit(ctx, p, &step, current)
	pl.explainCleanerEdit(ctx, p, step, current)
	p.Steps = append(p.Steps, step)
	warnIfManaged(p, *meta)
	return nil
}

// restoreOrder is negative for a type that a backup does not hold.
func restoreOrder(object plan.Ref) int {
	return slices.Index(api.Authored, schema.GroupResource{Group: object.Group(), Resource: object.Resource})
}
