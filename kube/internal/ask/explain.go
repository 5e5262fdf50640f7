package ask

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Question is a request to be explained.
type Question struct {
	Object plan.Ref
	// Operation is CREATE unless it is given.
	Operation string
	// User and Groups say who sends it, if that is not kytop's own user.
	User   string
	Groups []string
	// Pods asks about the next Pod of a workload, as its controller creates it.
	Pods bool
}

// Explanation is how every rule stands to one request.
type Explanation struct {
	// Question has its operation and its user filled in. The user stays empty if the server will not name it.
	Question
	Rules []state.Applicability
	// OnlyPods names the policies that reach a workload's Pods and not the workload.
	OnlyPods []string
	// Maker is set if a rule has generated the object.
	Maker    *state.Maker
	Caveats  []string
	Problems []state.Problem
}

// Explain reads the object, its Namespace and the user, and judges every rule against them.
func (a Asker) Explain(ctx context.Context, question Question) (Explanation, error) {
	s := a.Snapshot
	object, err := state.Addressable(s, question.Object)
	if err != nil {
		return Explanation{}, err
	}
	question.Object, question.Operation = object, cmp.Or(question.Operation, match.Create)
	answer := Explanation{Question: question}
	answer.Problems = append(s.Problems(state.Webhooks|state.Config|state.Exceptions|state.Controllers, ""),
		s.Problems(state.Policies|state.Reports, object.Namespace)...)
	document, err := a.readSubject(ctx, &answer)
	if err != nil {
		return answer, err
	}
	withRoles, inNamespace := a.roleReader(ctx), a.inNamespace(ctx, object)
	request := inNamespace(a.requestFor(object, document)).With(question.Operation)
	request.User = withRoles(a.sender(ctx, question), object.Home())
	pod, hasPods := dryrun.PodOf(object, document)
	if question.Pods && !hasPods {
		return answer, fmt.Errorf("%s has no Pod template that kytop can read", object)
	}
	answer.Rules = state.WithDefects(s, state.Explain(s, request), request, document)
	if hasPods {
		ofPod := inNamespace(a.requestForPod(object, pod)).With(question.Operation)
		ofPod.User = withRoles(impersonated(pod.Sender, nil), object.Namespace)
		if question.Pods && question.User != "" {
			ofPod.User = request.User
		}
		if podRules := state.Explain(s, ofPod); question.Pods {
			// A Pod that is yet to be made gets the mutations, so none freezes it.
			request, answer.Rules = ofPod, state.WithDefects(s, podRules, ofPod, nil)
			document = pod.Named().Manifest()
		} else if question.Operation == match.Create {
			answer.OnlyPods = reachingOnly(podRules, answer.Rules)
		}
	}
	for i, each := range answer.Rules {
		if each.Applies == state.Yes {
			answer.Rules[i].Reason = words.Join("; ", each.Reason, reach.MisreadsNumbers(each.Policy, each.Rule, request))
		}
	}
	a.addGenerated(ctx, &answer, request, document)
	a.addStandings(ctx, answer.Rules, request, document)
	if request.User != nil {
		answer.User, answer.Groups = request.User.Name, request.User.Groups
	}
	answer.Caveats = append(answer.Caveats, caveatsOf(s, request)...)
	return answer, ctx.Err()
}

// readSubject gives nil for an object that can be explained without its content.
func (a Asker) readSubject(ctx context.Context, answer *Explanation) (json.RawMessage, error) {
	object := answer.Object
	document, err := a.Env.Client.Get(ctx, object, "")
	switch {
	case api.Gone(err) && len(state.DenialsOf(a.Snapshot, object)) > 0:
		answer.Caveats = []string{object.String() + " was refused and never created, so what depends on its content is unknown"}
	case api.Gone(err):
		return nil, fmt.Errorf("%s was not found, and no denial names it. To check a manifest, use kytop try -f FILE", object)
	case api.Code(err) == http.StatusForbidden:
		problem := state.Problem{Source: object.GroupResource(), Reason: feed.Refusal("get", object), State: string(feed.Forbidden)}
		answer.Problems = append(answer.Problems, problem)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", object, err)
	}
	return document, nil
}

func (a Asker) sender(ctx context.Context, question Question) *expr.User {
	if question.User != "" {
		return impersonated(question.User, question.Groups)
	}
	return a.self(ctx)
}

func (a Asker) requestFor(object plan.Ref, document json.RawMessage) reach.Request {
	request := state.RequestAbout(a.Snapshot, object, a.Env.Client.Clock.Now())
	var head metav1.PartialObjectMetadata
	if json.Unmarshal(document, &head) != nil {
		return request
	}
	request.UID = string(head.UID)
	return request.WithObject(&head.ObjectMeta, document)
}

func (a Asker) requestForPod(workload plan.Ref, pod dryrun.Pod) reach.Request {
	pod = pod.Named()
	return a.requestFor(api.Pods.In(workload.Namespace, pod.Metadata.Name), pod.Manifest())
}

// inNamespace reads the object's Namespace whole, since a condition may look at more than its labels.
func (a Asker) inNamespace(ctx context.Context, object plan.Ref) func(reach.Request) reach.Request {
	var head metav1.PartialObjectMetadata
	var document json.RawMessage
	if object.Home() != "" {
		document, _ = a.Env.Client.Get(ctx, api.Namespaces.In("", object.Home()), "")
	}
	read := json.Unmarshal(document, &head) == nil
	return func(request reach.Request) reach.Request {
		switch {
		case read:
			request.NamespaceObject, request.NamespaceLabels, request.NamespaceUnread = expr.NewDocument(document), head.Labels, false
		case object.IsNamespace():
			request.NamespaceUnread = true
		}
		return request
	}
}

// reachingOnly names the policies with a rule that may apply among some rules, and none among others.
func reachingOnly(some, others []state.Applicability) (names []string) {
	for _, rule := range some {
		inOthers := func(other state.Applicability) bool { return other.Policy == rule.Policy && other.Applies != state.No }
		if rule.Applies != state.No && !slices.Contains(names, rule.Policy.Key()) && !slices.ContainsFunc(others, inOthers) {
			names = append(names, rule.Policy.Key())
		}
	}
	return names
}

func caveatsOf(s *state.Snapshot, request reach.Request) (caveats []string) {
	if request.Operation == match.Update {
		caveats = append(caveats, "this UPDATE changes nothing, and a condition that compares the old object with the new may judge a real one otherwise")
	}
	if request.User == nil {
		caveats = append(caveats, "the server will not say who you are, so Kyverno's excluded users and groups were not applied: use --as")
	}
	if doubt := s.Doubt(request.Now); doubt != "" && !s.Loading(state.Proof) {
		caveats = append(caveats, "Kyverno may not be answering: "+doubt)
	}
	return caveats
}
