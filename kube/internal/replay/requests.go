package replay

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Request is one dry run.
type Request struct {
	Object                 plan.Ref
	Operation, Subresource string
	// Variant says how the object was altered for the request, if it was.
	Variant string
	// Judged means that the old policy is about this request.
	Judged bool
	http   api.Request
}

func (r Request) String() string {
	if r.Object.Name == "" {
		return "An access review"
	}
	return words.Join(" ", r.Operation, "of", words.Join("/", r.Object.String(), r.Subresource), r.Variant)
}

// accessReview stands for the requests that have no stored object, and often no name.
func accessReview() Request {
	review := authorizationv1.SelfSubjectAccessReview{}
	review.APIVersion, review.Kind = "authorization.k8s.io/v1", "SelfSubjectAccessReview"
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: "get", Resource: "pods"}
	return Request{
		Object:    plan.Ref{APIVersion: review.APIVersion, Kind: review.Kind, Resource: "selfsubjectaccessreviews"},
		Operation: match.Create,
		http:      api.Request{Method: http.MethodPost, Path: api.SelfAccessReviews, Body: plan.Value(review)},
	}
}

// variant is a merge patch that makes an object likelier to violate a policy. A clean cluster has no violator of its own.
type variant struct{ name, patch string }

var (
	unlabelled = variant{name: "without its labels", patch: `{"metadata":{"labels":null}}`}
	// careless breaks what policies about Pods most often ask for.
	careless = variant{
		name: "with a privileged container and the host's network",
		patch: `{"spec":{"hostNetwork":true,"hostPID":true,"securityContext":null,"initContainers":null,"volumes":[{"name":"host","hostPath":{"path":"/"}}],` +
			`"containers":[{"name":"kytop","image":"kytop.invalid/dry-run:latest","securityContext":{"privileged":true}}]}}`,
	}
)

const (
	annotated = `{"metadata":{"annotations":{"kytop/dry-run":"true"}}}`
	debugged  = `{"spec":{"ephemeralContainers":[{"name":"kytop-dry-run","image":"kytop.invalid/dry-run:latest","securityContext":{"privileged":true}}]}}`
	scaled    = `{"spec":{"replicas":1000}}`
)

// requestsAbout makes the CREATE, UPDATE and DELETE of an object, and of some altered forms of it.
func (r Recorder) requestsAbout(old *policy.Policy, o object) []Request {
	anew := dryrun.Anew(o.Ref, o.document)
	requests := []Request{create(o.Ref, anew), update(o.Ref, "", annotated), deletion(o.Ref)}
	documents := []json.RawMessage{anew, o.document, o.document}
	add := func(request Request, document json.RawMessage, altered variant) {
		request.Variant = altered.name
		requests, documents = append(requests, request), append(documents, document)
	}

	if r.keepsStored {
		anew = renamed(o.Ref).of(anew)
		add(create(o.Ref, anew), anew, renamed(o.Ref))
	}
	if plan.Lookup(anew, "/metadata/labels") != nil {
		add(create(o.Ref, unlabelled.of(anew)), unlabelled.of(anew), unlabelled)
		// Without the labels, the old object may still be one that the policy selects.
		add(update(o.Ref, "", unlabelled.patch), o.document, unlabelled)
	}
	selected := selectedBy(old)
	if selected.patch != "" {
		anew = selected.of(anew)
		add(create(o.Ref, anew), anew, selected)
	}
	// What a subresource's dry run could set off is not judged, so it is sent only where nothing acts on one.
	subresources := state.DryRunsAreHarmless(r.Sender.Snapshot)
	switch o.GroupResource() {
	case api.Pods.GroupResource():
		add(create(o.Ref, careless.of(anew)), careless.of(anew), variant{name: words.Join(" and ", selected.name, careless.name)})
		if subresources {
			add(update(o.Ref, "ephemeralcontainers", debugged), o.document, variant{})
		}
	case api.Deployments.GroupResource():
		if subresources {
			add(update(o.Ref, "scale", scaled), o.document, variant{name: "to 1000"})
		}
	}
	for i := range requests {
		requests[i].Judged = r.judges(old, requests[i], documents[i])
	}
	return requests
}

// selectedBy gives an object the labels that a policy's first selector asks for, since no object may have them yet.
func selectedBy(old *policy.Policy) variant {
	for _, rule := range old.Rules {
		for _, term := range rule.Scope.Match.Terms() {
			if selector := term.Resources.Selector; selector != nil && len(selector.MatchLabels) > 0 {
				patch := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}}
				return variant{name: "with the labels " + labels.Set(selector.MatchLabels).String(), patch: string(plan.Value(patch))}
			}
		}
	}
	return variant{}
}

func (v variant) of(manifest json.RawMessage) json.RawMessage {
	// Both are objects, which always merge.
	altered, _ := jsonpatch.MergePatch(manifest, []byte(v.patch))
	return altered
}

func (r Recorder) judges(old *policy.Policy, request Request, document json.RawMessage) bool {
	namesSubresource := slices.ContainsFunc(old.Targets(), func(target match.Target) bool {
		kind := match.ParseKind(target.Kind)
		return kind.Subresource != "" && match.Name(kind.Subresource, request.Subresource) && match.Name(kind.Kind, request.Object.Kind)
	})
	// Every rule about Pods also takes their ephemeral containers.
	if request.Subresource != "" && (namesSubresource || request.Object.Kind != api.Pods.Kind) {
		return namesSubresource
	}
	var head metav1.PartialObjectMetadata
	// The server has just sent it.
	_ = json.Unmarshal(document, &head)
	about := state.RequestAbout(r.Snapshot, request.Object, r.Env.Client.Clock.Now())
	about.Labels, about.LabelsKnown = head.Labels, true
	about.Name = cmp.Or(head.Name, about.Name)
	return state.Judges(r.Snapshot, old, about.With(request.Operation))
}

func query() url.Values { return url.Values{"fieldManager": {dryrun.Manager}} }

func create(object plan.Ref, manifest json.RawMessage) Request {
	collection := object
	collection.Name = ""
	write := api.Request{Method: http.MethodPost, Path: collection.Path(), Query: query(), Body: manifest}
	return Request{Object: object, Operation: match.Create, http: write}
}

func update(object plan.Ref, subresource, patch string) Request {
	patchType := types.MergePatchType
	// The list of ephemeral containers may only grow.
	if subresource == "ephemeralcontainers" {
		patchType = types.StrategicMergePatchType
	}
	path := words.Join("/", object.Path(), subresource)
	write := api.Request{Method: http.MethodPatch, Path: path, Query: query(), ContentType: string(patchType), Body: []byte(patch)}
	return Request{Object: object, Operation: match.Update, Subresource: subresource, http: write}
}

func deletion(object plan.Ref) Request {
	options := metav1.DeleteOptions{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}}
	return Request{Object: object, Operation: match.Delete, http: api.Request{Method: http.MethodDelete, Path: object.Path(), Body: plan.Value(options)}}
}
