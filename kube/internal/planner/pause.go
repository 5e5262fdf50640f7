package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/forecast"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Pause makes a cleanup policy delete nothing until it is resumed.
func (pl *Planner) Pause(ctx context.Context, policy plan.Ref) (*plan.Plan, error) {
	return pl.editCleaner(ctx, "Pause", policy, (*ttl.Cleaner).Pause)
}

// Resume ends a pause, and says first what the next run will delete.
func (pl *Planner) Resume(ctx context.Context, policy plan.Ref) (*plan.Plan, error) {
	return pl.editCleaner(ctx, "Resume", policy, (*ttl.Cleaner).Resume)
}

func (pl *Planner) editCleaner(
	ctx context.Context, verb string, policy plan.Ref, edit func(*ttl.Cleaner, json.RawMessage) (plan.Step, error),
) (*plan.Plan, error) {
	current, err := pl.Env.Client.Get(ctx, policy, "")
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", policy, err)
	}
	cleaner, err := ttl.DecodeCleaner(policy, current)
	if err != nil {
		return nil, err
	}
	p := &plan.Plan{Title: verb + " " + policy.String()}
	step, err := edit(cleaner, current)
	if err != nil {
		p.Skip(policy, err.Error())
		return p, nil
	}
	p.Steps = []plan.Step{step}
	pl.explainCleanerEdit(ctx, p, step, current)
	warnIfManaged(p, cleaner.Meta)
	return p, ctx.Err()
}

// explainCleanerEdit also serves an undo or a restore, which can resume a policy just as well.
func (pl *Planner) explainCleanerEdit(ctx context.Context, p *plan.Plan, step plan.Step, current json.RawMessage) {
	if !api.IsCleaner(step.Object) || !slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return strings.HasPrefix(c.Path, "/spec") }) {
		return
	}
	edited, err := step.Preview(current)
	if err != nil {
		return
	}
	after, err := ttl.DecodeCleaner(step.Object, edited)
	switch {
	case err != nil:
	case after.Paused:
		p.Say("It keeps its schedule and deletes nothing, as its first condition is then false. Removing that condition resumes it.")
		if after.Due.Sub(pl.now()) < runsSoon {
			p.Warn("It is due now. A run that has begun is not stopped.")
		}
	default:
		pl.explainNextRun(ctx, p, after)
	}
}

const (
	// runsSoon is about how long it takes to read a plan and confirm it.
	runsSoon = 15 * time.Second
	// mostListed is how many of a run's objects a plan names.
	mostListed = 20
)

func (pl *Planner) explainNextRun(ctx context.Context, p *plan.Plan, cleaner *ttl.Cleaner) {
	reader := pl.reader()
	var answer forecast.Answer
	var err error
	if reader.Snapshot.Loading(forecast.Feeds) {
		reader.Snapshot, err = pl.Fresh(ctx, forecast.Feeds)
	}
	if err == nil {
		answer, err = reader.Runs(ctx, forecast.Question{Cleaners: []*ttl.Cleaner{cleaner}})
	}
	if err != nil {
		p.Warn("What %s will delete is unknown: %s.", cleaner.Key(), err)
		p.Phrase = cleaner.Name
		return
	}
	run := answer.Runs[0]
	when := "It is overdue, so it runs at once, and"
	if run.At.After(run.ReadAt) {
		when = "Its next run, in " + words.Span(run.At.Sub(run.ReadAt)) + ","
	}
	tell := p.Say
	if run.Count.Deleted+run.Count.Unknown > 0 || run.Unread() != "" {
		tell = p.Warn
	}
	tell("%s %s.", when, run.Summary())
	listDoomed(p, run)
	// What cannot be listed cannot be named or counted, so the policy's own name stands for it.
	if slices.ContainsFunc(run.Listings, mayHideHeavy) {
		p.Phrase = cleaner.Name
	}
	for _, trap := range run.Traps() {
		p.Warn("%s %s.", cleaner.Key(), trap.Message)
	}
}

// mayHideHeavy reports whether a list that was not read may hold objects that take more than themselves.
func mayHideHeavy(listing *preview.Listing) bool {
	return listing.Unread != "" && (listing.Type.Kind == "" || forecast.Heavy(listing.Type.Ref))
}

// listDoomed asks for a name or a number to be typed where more than the objects is lost, as a delete does.
func listDoomed(p *plan.Plan, run *preview.Run) {
	doomed := lists.Filter(run.Verdicts, func(v *preview.Verdict) bool { return v.Sequel != nil })
	for _, verdict := range doomed[:min(len(doomed), mostListed)] {
		doubt := ""
		if verdict.Outcome == preview.Unknown {
			doubt = "unknown, as " + verdict.Reason
		}
		p.Say("%s", words.Join(": ", verdict.Object().String(), words.Join("; ", doubt, verdict.Consequences())))
	}
	if len(doomed) > mostListed {
		p.Say("%d more are not listed.", len(doomed)-mostListed)
	}
	switch heavy := lists.Filter(doomed, func(v *preview.Verdict) bool { return forecast.Heavy(v.Object()) }); len(heavy) {
	case 0:
	case 1:
		p.Phrase = heavy[0].Name
	default:
		p.Phrase = strconv.Itoa(len(heavy))
	}
}
