package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Renew gives exceptions a later end, counted from now.
func (pl *Planner) Renew(ctx context.Context, exceptions []*exception.Exception, when ttl.When) (*plan.Plan, error) {
	p, now := &plan.Plan{}, pl.now()
	var labelled []*ttl.Object
	for _, e := range exceptions {
		step, err := e.Renew(when, now)
		switch {
		case err != nil && len(exceptions) == 1:
			return nil, fmt.Errorf("cannot renew %s: %w", e.Key(), err)
		case err != nil:
			p.Skip(e.Ref, err.Error())
			continue
		case e.Valid:
			labelled = append(labelled, e.Object)
		default:
			warnIfManaged(p, e.Meta)
		}
		p.Steps = append(p.Steps, step)
		p.Say("Policy %s goes on passing over %s.", words.List(e.Policies(), 3), e.Covers)
	}
	p.Title = titleFor("Renew", p.Steps)
	pl.explainDeadlines(ctx, p, labelled)
	if slices.ContainsFunc(exceptions, func(e *exception.Exception) bool { return !e.ExpiresAt.IsZero() }) {
		pl.addReloads(ctx, p)
	}
	return p, nil
}

// Revoke deletes exceptions, and keeps each in the journal.
func (pl *Planner) Revoke(ctx context.Context, exceptions []*exception.Exception) (*plan.Plan, error) {
	p := &plan.Plan{}
	for _, e := range exceptions {
		raw, err := pl.Env.Client.Get(ctx, e.Ref, "")
		step := plan.Step{Verb: plan.Delete, Object: e.Ref, ResourceVersion: e.ResourceVersion, Summary: "revoked"}
		if err == nil {
			step.Manifest, err = backup.Authored(raw)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot save %s: %w", e.Key(), err)
		}
		p.Steps = append(p.Steps, step)
		warnOfEndedException(p, e.Ref, raw)
		if e.Manager != "" {
			p.Warn("%s manages %s and may create it again.", e.Manager, e)
		}
	}
	p.Title = titleFor("Revoke", p.Steps)
	p.Say("kytop saves a copy in the journal first, and undo restores it.")
	pl.addReloads(ctx, p)
	return p, nil
}

// outlived refuses to bring back an exception whose time has run out meanwhile.
func outlived(object plan.Ref, manifest json.RawMessage, now time.Time) error {
	e, err := exception.Decode(object, manifest)
	if err == nil && e.State(now) == ttl.Expired {
		return errors.New("its TTL ran out at " + words.Stamp(e.Deadline))
	}
	return err
}
