package planner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Prune removes the orphaned webhook configurations or, to end an outage, the two resource configurations.
func (pl *Planner) Prune(ctx context.Context, outage bool) (*plan.Plan, error) {
	feeds := state.OrphanFeeds | state.Namespaces
	if outage {
		feeds |= state.Proof | state.Failures
	}
	snapshot, err := pl.Fresh(ctx, feeds)
	if err != nil {
		return nil, err
	}
	if problems := snapshot.Problems(state.Webhooks, ""); len(problems) > 0 {
		return nil, errors.New(problems[0].String())
	}
	p := &plan.Plan{Title: "Remove orphaned webhook configurations", Fresh: true}
	for _, configuration := range snapshot.Configurations {
		reason := snapshot.NotOrphaned(configuration)
		if outage && !configuration.ForResources() {
			continue
		}
		if !outage && reason != "" {
			p.Skip(configuration.Ref, reason)
			continue
		}
		step, err := pl.removal(ctx, configuration, outage)
		if err != nil {
			return nil, err
		}
		p.Steps = append(p.Steps, step)
		if configuration.Manager != "" {
			p.Warn("%s manages %s and may create it again.", configuration.Manager, configuration.Name)
		}
	}
	switch {
	case len(p.Steps) == 0 && len(snapshot.Blocking(pl.now())) > 0:
		p.Warn("Writes are blocked, but no orphan is proven. To unlock an outage: kytop webhooks prune --outage, or O in the dashboard.")
	case len(p.Steps) > 0 && outage:
		p.Title = "Unlock the cluster"
		p.Warn("Until Kyverno is back and writes them again, no policy is applied by webhook: anything is admitted.")
		explainUnlock(snapshot, p, pl.now())
	}
	if len(p.Steps) > 0 {
		p.Say("Each is saved in the journal first, and undo restores it.")
	}
	return p, nil
}

func (pl *Planner) removal(ctx context.Context, configuration *admission.Configuration, outage bool) (plan.Step, error) {
	step := plan.Step{
		Verb:            plan.Delete,
		Object:          configuration.Ref,
		ResourceVersion: configuration.ResourceVersion,
		Summary:         "orphaned → removed",
	}
	if outage {
		// Two writers may be rewriting it several times a second, and that must not keep a cluster locked.
		step.ResourceVersion, step.Summary = "", words.Count(len(configuration.Webhooks), "webhook")+" → removed"
	}
	raw, err := pl.Env.Client.Get(ctx, configuration.Ref, "")
	if err == nil {
		step.Manifest, err = backup.Authored(raw)
	}
	if err != nil {
		return step, fmt.Errorf("cannot save %s: %w", configuration.Name, err)
	}
	return step, nil
}

func explainUnlock(s *state.Snapshot, p *plan.Plan, now time.Time) {
	switch doubt := s.Doubt(now); {
	case len(s.Blocking(now)) > 0:
	case doubt != "":
		p.Warn("An outage is likely but not proven: %s.", doubt)
	default:
		p.Risk("No outage was found: as far as kytop can tell, these webhooks work. " + s.DescribeProbe(now))
	}
	if !s.Install.Controller(admission.Admission).Enabled("autoUpdateWebhooks", true) {
		p.Warn("With --autoUpdateWebhooks=false Kyverno writes them again as catch-alls, with no selector and none of your edits.")
	}
}
