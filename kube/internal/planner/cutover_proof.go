package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/replay"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

const (
	// recordingKeeps is how long the answers that a plan was made with count as the present ones.
	recordingKeeps = 10 * time.Second
	// forgetsIn is how long Kyverno's replicas and the API servers are given to stop applying a deleted policy.
	forgetsIn = 3 * time.Second
	// mostChangesShown is how many changed answers are spelled out.
	mostChangesShown = 8
)

// proof guards a cutover while it is applied.
type proof struct {
	*cutover
	// promotions counts the steps before those that retire the old policy.
	promotions int
	recording  *replay.Recording
	recordedAt time.Time
	// concluded means that the last dry runs have been sent.
	concluded bool
}

// prove records the present answers, and says in the plan how far they go.
func (c *cutover) prove(ctx context.Context, promotions int) *proof {
	p := &proof{cutover: c, promotions: promotions}
	p.record(ctx)
	sent, judged := len(p.recording.Exchanges), p.recording.Judged()
	lacking := words.Join("; ", p.recording.Lacking...)
	c.Say("kytop has sent %s as you, %d of them about what the old policy judges. It sends them again once the successors are in force, "+
		"and once the old policy is gone.", words.Count(sent, "dry run"), judged)
	switch {
	case judged == 0:
		c.Warn("No request that the old policy judges can be compared: %s.", cmp.Or(lacking, "the cluster has no object that it selects"))
	case lacking != "":
		c.Warn("Some requests cannot be compared: %s.", lacking)
	}
	if c.Force {
		c.Say("A changed answer to a request that the old policy judges is accepted and listed. After any other, everything is put back.")
	} else {
		c.Say("If any answer changes, everything is put back at once.")
	}
	return p
}

func (p *proof) record(ctx context.Context) {
	sender := harmless.NewSender(ctx, p.Env.Client, p.Snapshot(), p.Planner.Fresh)
	p.recording = replay.Recorder{Env: p.Env, Sender: sender, Snapshot: p.snapshot}.Record(ctx, p.old)
	p.recordedAt = time.Now()
}

// rule is the plan's Guard.
func (p *proof) rule(ctx context.Context, outcomes []plan.Outcome) (ruling plan.Ruling) {
	next := len(outcomes)
	if next == 0 && time.Since(p.recordedAt) > recordingKeeps {
		p.record(ctx)
	}
	oldIsGone := slices.ContainsFunc(outcomes, func(outcome plan.Outcome) bool {
		return outcome.Step.Verb == plan.Delete && outcome.Step.Object.UID == p.old.UID && outcome.OK()
	})
	switch {
	case p.concluded:
	case oldIsGone:
		feed.Sleep(ctx, forgetsIn)
		ruling, p.concluded = p.replay(ctx, "once the old policy was gone", true), true
	case next == len(p.Steps):
		ruling = p.replay(ctx, "beside the old policy", true)
	case next == p.promotions:
		if ruling = p.replay(ctx, "once the successors were in force", false); !ruling.TakeBack {
			ruling = p.lookAgain(ctx)
		}
	}
	if oldIsGone && next < len(p.Steps) && !ruling.TakeBack {
		ruling.Skip = p.stillNeeded(ctx, p.Steps[next].Object)
	}
	return ruling
}

// replay takes the moment in words. Only the last one tells of answers that stand.
func (p *proof) replay(ctx context.Context, when string, last bool) plan.Ruling {
	compared, changes := p.recording.Replay(ctx)
	if ctx.Err() != nil {
		return plan.Ruling{}
	}
	return judgeChanges(changes, replayed{when: when, compared: compared, judged: p.recording.Judged(), force: p.Force, last: last})
}

type replayed struct {
	when             string
	compared, judged int
	force, last      bool
}

func judgeChanges(changes []replay.Change, r replayed) plan.Ruling {
	var told plan.Plan
	unjudged := lists.Without(changes, func(change replay.Change) bool { return change.Judged })
	takesBack := len(unjudged) > 0 || len(changes) > 0 && !r.force
	changed := fmt.Sprintf("%d of %s got another answer %s", len(changes), words.Count(r.compared, "dry run"), r.when)
	switch {
	case len(unjudged) > 0:
		told.Warn("%s. The old policy did not judge %d of those, so not even --force accepts that.", changed, len(unjudged))
		changes = unjudged
	case takesBack:
		told.Warn("%s. The old policy judged those requests, so --force would accept that.", changed)
	case !r.last:
		return plan.Ruling{}
	case len(changes) > 0:
		told.Warn("%s, which --force accepts.", changed)
	case r.judged == 0:
		told.Warn("No request that the old policy judged could be compared. %s about other things got the same answer %s.",
			words.Count(r.compared, "dry run"), r.when)
	default:
		told.Say("%s got the same answer before and %s.", words.Count(r.compared, "dry run"), r.when)
	}
	// Accepted changes are what the user has to live with, so they are all listed.
	shown := len(changes)
	if takesBack {
		shown = min(shown, mostChangesShown)
	}
	for _, change := range changes[:shown] {
		told.Warn("%s.", change)
	}
	if rest := len(changes) - shown; rest > 0 {
		told.Warn("%d more are not listed.", rest)
	}
	return plan.Ruling{Notes: told.Notes, TakeBack: takesBack}
}

// lookAgain stops the cutover if the old policy or its exceptions have changed since the plan was shown.
func (p *proof) lookAgain(ctx context.Context) plan.Ruling {
	err := p.unchanged(ctx)
	if err == nil || ctx.Err() != nil {
		return plan.Ruling{}
	}
	text := fmt.Sprintf("The old policy stays, because %s. Run kytop policy convert %s --shadow, and then the cutover again.", err, argumentOf(p.old.Ref))
	return plan.Ruling{Notes: []plan.Note{{Text: text, Warning: true}}, TakeBack: true}
}

func (p *proof) unchanged(ctx context.Context) error {
	snapshot, err := p.Planner.Fresh(ctx, ConvertFeeds|state.Config)
	if err != nil {
		return fmt.Errorf("the cluster cannot be read again: %w", err)
	}
	old := lists.Find(snapshot.Policies, func(other *policy.Policy) bool { return other.UID == p.old.UID })
	if old == nil || old.Generation != p.old.Generation {
		return errors.New("it has been edited or replaced meanwhile")
	}
	if problems := snapshot.Problems(state.Exceptions, ""); len(problems) > 0 && p.snapshot.Live(state.Exceptions) {
		return errors.New("its exceptions cannot be read again: " + problems[0].Reason)
	}
	now, err := p.on(snapshot).reconcile(ctx, old)
	if err != nil {
		return err
	}
	for _, item := range now.conversion.Items {
		for _, e := range item.Stranded {
			if !slices.ContainsFunc(p.conversion.Items, func(before convert.Item) bool { return slices.Contains(before.Stranded, e) }) {
				return fmt.Errorf("%s has changed meanwhile, and cannot be carried over", e)
			}
		}
	}
	steps, err := p.steps(ctx, now, asConverted)
	if err == nil && len(steps) > 0 {
		err = fmt.Errorf("something has changed meanwhile, and %s would now have to be %s", steps[0].Object, participles[steps[0].Verb])
	}
	return err
}

var participles = map[plan.Verb]string{plan.Create: "created", plan.Patch: "changed", plan.Delete: "removed"}

// stillNeeded says why an old exception has to stay, as when the cutover of another policy that it names has failed.
func (p *proof) stillNeeded(ctx context.Context, object plan.Ref) string {
	e := lists.Find(p.snapshot.Exceptions, func(e *exception.Exception) bool { return e.UID == object.UID })
	if e == nil || slices.Equal(e.Policies(), []string{p.old.Key()}) {
		return ""
	}
	if snapshot, err := p.Planner.Fresh(ctx, state.Policies); err == nil && state.Outlived(snapshot, e, nil) {
		return ""
	}
	return "another policy that it names still stands"
}
