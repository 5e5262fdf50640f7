package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// ConvertFeeds are what a conversion of a cluster's policies is worked out from.
const ConvertFeeds = state.Policies | state.Exceptions | state.Cleaners | state.Controllers

// Convert reads policies of the old kinds afresh, and converts them with the exceptions that Kyverno applies to them.
func (pl *Planner) Convert(ctx context.Context, policies []plan.Ref) (convert.Conversion, error) {
	snapshot := pl.Snapshot()
	refs, ignored := slices.Clone(policies), []string(nil)
	for _, e := range snapshot.Exceptions {
		named := slices.ContainsFunc(policies, func(p plan.Ref) bool { return api.IsPolicy(p) && slices.Contains(e.Policies(), p.Key()) })
		if !named || !e.Legacy() || e.Deleting {
			continue
		}
		// Converted, an exception that Kyverno ignores might start to exempt something.
		controller := snapshot.Install.Controller(admission.Admission)
		if reason := exception.Ignored(true, e.Namespace, controller); controller != nil && reason != "" {
			ignored = append(ignored, fmt.Sprintf("%s is left out, because Kyverno does not apply it: %s.", e.Ref, reason))
		} else {
			refs = append(refs, e.Ref)
		}
	}
	objects, faults := make([]convert.Object, len(refs)), make([]error, len(refs))
	pl.Env.InParallel(ctx, len(refs), func(i int) { objects[i], faults[i] = pl.readAuthored(ctx, refs[i]) })
	if err := cmp.Or(ctx.Err(), errors.Join(faults...)); err != nil {
		return convert.Conversion{}, err
	}
	cluster := convert.ClusterOf(state.CatalogOf(snapshot))
	cluster.Claims = convert.ClaimsOf(snapshot.Policies)
	cluster.Release = new(state.ReleaseOf(snapshot, admission.Admission))
	cluster.ForcesIgnore = state.Gates(snapshot).ForcesIgnore
	cluster.OwnTUF = snapshot.Install.Controller(admission.Admission).Enabled("enableTuf", false)
	config, err := pl.readConfig(ctx, snapshot.Install)
	cluster.MatchConditions, cluster.OwnRegistry, cluster.ConfigErr = matchConditionsIn(config), hasOwnRegistry(config), err
	result, err := convert.All(objects, cluster)
	result.LeftOut = ignored
	for _, caveat := range state.ReleaseCaveats(snapshot) {
		result.Notes = append(result.Notes, caveat+".")
	}
	if cluster.Release.Does(release.LacksValidatingPolicy) {
		result.Notes = append(result.Notes, "To see what they become after an upgrade, run kytop backup FILE and then kytop policy convert -f FILE.")
	}
	return result, err
}

func (pl *Planner) readAuthored(ctx context.Context, ref plan.Ref) (convert.Object, error) {
	raw, err := pl.Env.Client.Get(ctx, ref, "")
	if err != nil {
		return convert.Object{}, fmt.Errorf("cannot read %s: %w", ref, err)
	}
	if !plan.Same(plan.Lookup(raw, "/metadata/uid"), plan.Value(ref.UID)) {
		return convert.Object{}, fmt.Errorf("%s has just been replaced: try again", ref)
	}
	authored, err := backup.Authored(raw)
	return convert.Object{Ref: ref, Manifest: authored}, err
}

// readConfig gives nothing if Kyverno's ConfigMap is missing.
func (pl *Planner) readConfig(ctx context.Context, install admission.Install) (json.RawMessage, error) {
	controller := install.Controller(admission.Admission)
	if controller == nil {
		return nil, nil
	}
	raw, err := pl.Env.Client.Get(ctx, api.ConfigMaps.In(install.Namespace, controller.ConfigMap), "")
	if api.Gone(err) {
		return nil, nil
	}
	return raw, err
}

// matchConditionsIn gives none if the key does not parse, and so does Kyverno.
func matchConditionsIn(config json.RawMessage) (conditions []match.Expression) {
	var written string
	if json.Unmarshal(plan.Lookup(config, "/data/matchConditions"), &written) != nil || json.Unmarshal([]byte(written), &conditions) != nil {
		return nil
	}
	return conditions
}

func hasOwnRegistry(config json.RawMessage) bool {
	decoded, err := admission.DecodeConfig(api.ConfigMaps.Ref, config)
	return err == nil && decoded.Registry() != new(admission.Config).Registry()
}
