package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/mutation"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/replay"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// mutations is a comparison of what is stored. Kyverno gives the old rules' results, by dry runs. It would apply the old rules
// after their successors too, and so hide what those do, so kytop works out the successors' results itself.
type mutations struct {
	state.Mutations
	// Twice is an example of a successor that changes its own result again, or is empty.
	Twice string
}

// mutator is an installed successor as it will be once it is no shadow.
type mutator struct {
	*policy.Policy
	rule     string
	manifest json.RawMessage
	// ignoresErrors is what the old policy says, as every shadow has failurePolicy Ignore.
	ignoresErrors bool
	// writes are the fields that its old rule may change.
	writes dryrun.Fields
}

type mutationTrials struct {
	*Planner
	snapshot *state.Snapshot
	mutators []mutator
	user     *expr.User
}

func (pl *Planner) compareMutations(ctx context.Context, snapshot *state.Snapshot, old *policy.Policy) (result mutations) {
	mutators, err := pl.mutatorsOf(ctx, snapshot, old)
	if err != nil {
		result.Unknown = err.Error()
	}
	if len(mutators) == 0 {
		return result
	}
	t := mutationTrials{Planner: pl, snapshot: snapshot, mutators: mutators}
	if who := pl.Env.Client.WhoAmI(ctx); who.Username != "" {
		t.user = &expr.User{Name: who.Username, Groups: who.Groups}
	}
	recorder := replay.Recorder{Env: pl.Env, Sender: harmless.NewSender(ctx, pl.Env.Client, pl.Snapshot(), pl.Fresh), Snapshot: snapshot}
	trials, lacking := recorder.Trials(ctx, old, t.stripped)
	result.Agreed, result.Caveats = map[state.ObjectKey]bool{}, lacking
	for _, trial := range trials {
		t.compare(ctx, trial, &result)
	}
	if len(trials) == 0 {
		result.Unknown = "no dry run shows what it mutates: " + cmp.Or(lists.First(lacking), "no object that it selects is admitted")
	}
	if others := otherMutators(snapshot, old); len(result.Differences) > 0 && len(others) > 0 {
		result.Caveats = append(result.Caveats, "the old result includes the work of other policies, which may write the same field: "+words.List(others, 5))
	}
	return result
}

func (pl *Planner) mutatorsOf(ctx context.Context, snapshot *state.Snapshot, old *policy.Policy) (mutators []mutator, err error) {
	for _, rule := range lists.Filter(old.Rules, state.MutatesRequests) {
		for _, successor := range state.Successors(snapshot, old) {
			if successor.Rules[0].Job != policy.Mutates || !notation.NamesRule(successor.Origin.Rule, rule.Name) {
				continue
			}
			awake := convert.Awake(manifestOf(successor))
			decoded, err := policy.Decode(successor.Ref, awake)
			if err != nil {
				return nil, fmt.Errorf("%s cannot be read: %w", successor, err)
			}
			authored, err := pl.readAuthored(ctx, old.Ref)
			if err != nil {
				return nil, err
			}
			mutators = append(mutators, mutator{
				Policy: decoded, rule: rule.Name, manifest: awake,
				ignoresErrors: old.FailurePolicy == "Ignore", writes: convert.Writes(authored, rule.Name),
			})
		}
	}
	return mutators, nil
}

func manifestOf(p *policy.Policy) json.RawMessage {
	metadata := plan.Value(map[string]string{"name": p.Name, "namespace": p.Namespace})
	return plan.Value(map[string]json.RawMessage{"kind": plan.Value(p.Kind), "metadata": metadata, "spec": p.Field("/spec")})
}

func otherMutators(snapshot *state.Snapshot, old *policy.Policy) []string {
	return lists.Map(lists.Filter(snapshot.Policies, func(p *policy.Policy) bool {
		return p.UID != old.UID && !p.Succeeds(old) && !state.Dormant(p) && slices.ContainsFunc(p.Rules, state.MutatesRequests)
	}), (*policy.Policy).Key)
}

func (t mutationTrials) stripped(object json.RawMessage) json.RawMessage {
	for _, each := range t.mutators {
		object = each.writes.Stripped(object)
	}
	return object
}

func (t mutationTrials) compare(ctx context.Context, trial replay.Trial, result *mutations) {
	mutated, wrote, err := t.mutate(ctx, trial, trial.Sent)
	key, found := state.KeyOf(&trial.Object), []state.Difference(nil)
	if failed, fails := errors.AsType[failedMutator](err); fails {
		found = append(found, state.Difference{Object: trial.Object, Rule: failed.rule, Old: "admitted", New: "error: " + failed.Cause})
	} else if err != nil {
		result.Unknown = cmp.Or(result.Unknown, err.Error())
		return
	} else {
		found = t.differences(trial, mutated, wrote)
	}
	if agreed, seen := result.Agreed[key]; agreed || !seen {
		result.Agreed[key], result.Differences = len(found) == 0, append(result.Differences, found...)
	}
	if err != nil || result.Twice != "" {
		return
	}
	if again, _, err := t.mutate(ctx, trial, mutated); err == nil {
		if changed := dryrun.Differences(trial.Object, mutated, again); len(changed) > 0 {
			result.Twice = fmt.Sprintf("%s of %s would become %s", changed[0].Path, trial.Object, dryrun.Side(changed[0].After))
		}
	}
}

// differences keeps to the fields that either side writes, as other policies change the rest.
func (t mutationTrials) differences(trial replay.Trial, mutated json.RawMessage, wrote map[string]string) (found []state.Difference) {
	const mostOfOneObject = 5
	for _, d := range dryrun.Differences(trial.Object, mutated, trial.Stored) {
		rule := cmp.Or(wrote[d.Path], lists.Find(t.mutators, func(each mutator) bool { return each.writes.Cover(d.Keys) }).rule)
		if rule != "" && !d.Default && !d.Empty() && len(found) < mostOfOneObject {
			old, successor := d.Path+": "+dryrun.Side(d.After), d.Path+": "+dryrun.Side(d.Before)
			found = append(found, state.Difference{Object: trial.Object, Rule: rule, Old: old, New: successor})
		}
	}
	return found
}

type failedMutator struct {
	mutation.FailedError
	rule string
}

// mutate applies the successors in turn. It also says for each changed field which rule's successor wrote it.
func (t mutationTrials) mutate(ctx context.Context, trial replay.Trial, object json.RawMessage) (json.RawMessage, map[string]string, error) {
	wrote := map[string]string{}
	for _, each := range t.mutators {
		switch state.WouldMutate(t.snapshot, each.Policy, t.requestOf(trial, object), t.now()) {
		case reach.No:
			continue
		case reach.Maybe:
			return nil, nil, fmt.Errorf("kytop cannot tell whether %s takes %s", each.Policy, trial.Object)
		case reach.Yes:
		}
		after, err := t.apply(ctx, each, trial, object)
		if failed, fails := errors.AsType[mutation.FailedError](err); fails && each.ignoresErrors {
			continue
		} else if fails {
			return nil, nil, failedMutator{FailedError: failed, rule: each.rule}
		} else if err != nil {
			return nil, nil, fmt.Errorf("kytop cannot work out what %s stores, as %w", each.Policy, err)
		}
		for _, d := range dryrun.Differences(trial.Object, object, after) {
			wrote[d.Path] = each.rule
		}
		object = after
	}
	return object, wrote, nil
}

func (t mutationTrials) requestOf(trial replay.Trial, object json.RawMessage) reach.Request {
	request := state.RequestAbout(t.snapshot, trial.Object, t.now()).With(trial.Operation)
	request.User = t.user
	var head metav1.PartialObjectMetadata
	// The server has admitted it.
	_ = json.Unmarshal(object, &head)
	request.Name = head.Name
	return request.WithObject(&head.ObjectMeta, object)
}

// apply reads the Namespace only for a policy that needs it.
func (t mutationTrials) apply(ctx context.Context, with mutator, trial replay.Trial, object json.RawMessage) (json.RawMessage, error) {
	request := mutation.Request{Ref: t.requestOf(trial, object).Ref, Operation: trial.Operation, Object: object, OldObject: trial.Live, User: t.user}
	after, err := mutation.Apply(with.manifest, request)
	if _, unknown := errors.AsType[mutation.UnknownError](err); !unknown || trial.Object.Namespace == "" {
		return after, err
	}
	// Without it, the answer stays unknown.
	request.NamespaceObject, _ = t.Env.Client.Get(ctx, api.Namespaces.In("", trial.Object.Namespace), "")
	return mutation.Apply(with.manifest, request)
}
