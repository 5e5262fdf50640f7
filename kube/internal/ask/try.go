package ask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// TryFeeds are what the notes on a trial are worked out from.
const TryFeeds = state.Verdict | state.Exclusions

// Trial is the cluster's answer to some objects, with each workload followed by its Pod.
type Trial struct {
	Attempts []dryrun.Attempt
	Caveats  []string
	// Doubtful means that a dry run was sent although Kyverno might act on it.
	Doubtful bool
}

// candidate is an object on its way to a dry run.
type candidate struct {
	dryrun.Attempt
	dryrun.Exchange
	// anew means that it is sent as a CREATE although it exists.
	anew bool
	// pod is what a workload would create, once the workload has been tried.
	pod *candidate
	// sender is who really creates a Pod that kytop made from a template.
	sender string
	// doubtful means that it was sent although Kyverno might act on it.
	doubtful bool
}

// Try sends each manifest as a dry run: a CREATE, or an UPDATE if the object exists.
func (a Asker) Try(ctx context.Context, entries []manifest.Entry) (Trial, error) {
	if err := state.Undiscovered(a.Snapshot); err != nil {
		return Trial{}, err
	}
	all := make([]*candidate, len(entries))
	a.Env.InParallel(ctx, len(entries), func(i int) { all[i] = a.prepare(ctx, entries[i], entries) })
	if ctx.Err() != nil {
		return Trial{}, ctx.Err()
	}
	return a.run(ctx, all)
}

// ErrNeverCreated means that there is no object to try again, only a manifest that the user has.
var ErrNeverCreated = errors.New("it does not exist, so only its manifest can be tried")

// TryAgain asks whether an object would be admitted if it were made anew. An UPDATE would not tell: Kyverno lets existing violations be.
func (a Asker) TryAgain(ctx context.Context, object plan.Ref) (Trial, error) {
	object, err := state.Addressable(a.Snapshot, object)
	if err != nil {
		return Trial{}, err
	}
	live, err := a.Env.Client.Get(ctx, object, "")
	if api.Gone(err) {
		err = ErrNeverCreated
	}
	if err != nil {
		return Trial{}, fmt.Errorf("cannot try %s: %w", object, err)
	}
	c := &candidate{Attempt: dryrun.Attempt{Object: object, Operation: match.Create}, anew: true}
	c.Sent, c.Live = dryrun.Anew(object, live), live
	return a.run(ctx, []*candidate{c})
}

// prepare finds an object's type and whether it exists.
func (a Asker) prepare(ctx context.Context, entry manifest.Entry, input []backup.Entry) *candidate {
	c := &candidate{Attempt: dryrun.Attempt{Object: entry.Ref, Operation: match.Create}}
	catalog := state.CatalogOf(a.Snapshot)
	resource, served := catalog.FindKind(entry.APIVersion, entry.Kind)
	if !served || resource.APIVersion != entry.APIVersion {
		c.Refusal = unserved(entry.Ref, catalog, input)
		return c
	}
	c.Object = resource.In(cmp.Or(entry.Namespace, a.Snapshot.Cluster.Home), entry.Name)
	c.Sent = dryrun.Sendable(c.Object, entry.Manifest)
	if entry.Name == "" {
		_ = json.Unmarshal(plan.Lookup(c.Sent, "/metadata/generateName"), &c.Object.Name)
		return c
	}
	// One who may create an object and not read it can still try the CREATE.
	switch live, err := a.Env.Client.Get(ctx, c.Object, ""); api.Code(err) {
	case http.StatusNotFound, http.StatusForbidden:
	default:
		c.Live, c.Operation, c.Refusal = live, match.Update, dryrun.RefusalOf(err)
	}
	return c
}

func unserved(object plan.Ref, catalog *api.Catalog, input []manifest.Entry) dryrun.Refusal {
	defines := func(entry manifest.Entry) bool {
		return entry.Kind == api.CRDs.Kind && plan.Same(plan.Lookup(entry.Manifest, "/spec/group"), plan.Value(object.Group())) &&
			plan.Same(plan.Lookup(entry.Manifest, "/spec/names/kind"), plan.Value(object.Kind))
	}
	if reason := catalog.Unavailable[object.Group()]; reason != "" {
		return dryrun.Refusal{By: dryrun.ByOutage, Message: reason}
	}
	if i := slices.IndexFunc(input, defines); i >= 0 {
		return dryrun.Refusal{By: dryrun.ByMissing, Message: onlyInInput("CRD " + input[i].Name)}
	}
	return dryrun.Refusal{By: dryrun.ByMissing, Message: "the cluster does not serve the kind " + object.Kind + " in " + object.APIVersion}
}

func onlyInInput(what string) string {
	return "its " + what + " is only in the same input, and a dry run creates nothing: create that first"
}

// pendingSet has the objects that the input would create.
type pendingSet map[state.ObjectKey]bool

func (p pendingSet) has(kind, namespace, name string) bool {
	return p[state.KeyOf(&plan.Ref{Kind: kind, Namespace: namespace, Name: name})] || p[state.KeyOf(&plan.Ref{Kind: kind, Name: name})]
}

func (a Asker) run(ctx context.Context, all []*candidate) (Trial, error) {
	pending := pendingSet{}
	for _, c := range all {
		pending[state.KeyOf(&c.Object)] = c.Live == nil
	}
	a.Env.InParallel(ctx, len(all), func(i int) {
		c := all[i]
		if c.By == "" {
			a.send(ctx, c, pending)
		}
		if c.pod = podOf(c); c.pod != nil {
			a.send(ctx, c.pod, pending)
		}
	})
	var tried []*candidate
	for _, c := range all {
		tried = append(tried, c)
		if c.pod != nil {
			tried = append(tried, c.pod)
		}
	}
	return a.report(ctx, tried), ctx.Err()
}

// podOf takes the template as admission left it, or else as it is in the cluster or was sent.
func podOf(workload *candidate) *candidate {
	document := workload.Sent
	switch {
	case workload.Result != nil:
		document = workload.Result
	case workload.anew:
		document = workload.Live
	case workload.Outcome() == dryrun.Errored:
		return nil
	}
	pod, has := dryrun.PodOf(workload.Object, document)
	if !has {
		return nil
	}
	name := cmp.Or(pod.Metadata.Name, strings.TrimSuffix(workload.Object.Name, "-")+"-*")
	attempt := dryrun.Attempt{Object: api.Pods.In(workload.Object.Namespace, name), TemplateOf: workload.Object, Operation: match.Create}
	return &candidate{Attempt: attempt, Exchange: dryrun.Exchange{Sent: pod.Manifest()}, anew: true, sender: pod.Sender}
}

func (a Asker) send(ctx context.Context, c *candidate, pending pendingSet) {
	if c.Object.GroupResource() == "pods" {
		var dropped []string
		c.Sent, dropped = dryrun.WithoutPending(c.Sent, func(kind, name string) bool { return pending.has(kind, c.Object.Namespace, name) })
		for _, each := range dropped {
			c.Warnings = append(c.Warnings, "kytop tried it without "+each+", which is only in the same input")
		}
	}
	request, err := writeOf(c)
	if err != nil {
		// The library's error quotes the object.
		c.Refusal = dryrun.Refusal{By: dryrun.BySchema, Message: "it cannot be merged with the live object: a field has the wrong form"}
		return
	}
	reply, err := a.Sender.Send(ctx, harmless.Request{Request: request, Object: c.Object, Asked: true})
	if withheld, is := errors.AsType[harmless.Withheld](err); is {
		c.Refusal = dryrun.Refusal{By: dryrun.ByKytop, Message: withheld.Error()}
		return
	}
	if c.doubtful = reply.Doubt != ""; c.doubtful {
		c.Warnings = append(c.Warnings, "this dry run may have changed the cluster: "+reply.Doubt)
	}
	c.Warnings, c.Result, c.Refusal = append(c.Warnings, reply.Warnings...), reply.Body, dryrun.RefusalOf(err)
	// That the name is taken is found only after admission.
	switch taken := api.Code(err) == http.StatusConflict && c.Outcome() == dryrun.Errored && c.Operation == match.Create; {
	case taken && c.anew:
		c.Refusal = dryrun.Refusal{}
	case taken:
		c.Refusal = dryrun.Refusal{By: dryrun.ByRBAC, Message: "it exists, and its update cannot be made: " + feed.Refusal("get", c.Object)}
	case c.By == dryrun.ByMissing && pending.has("Namespace", "", c.Object.Namespace):
		c.Message = onlyInInput("Namespace " + c.Object.Namespace)
	}
}

func writeOf(c *candidate) (api.Request, error) {
	query := url.Values{"fieldManager": {dryrun.Manager}, "fieldValidation": {metav1.FieldValidationStrict}}
	if c.Operation == match.Create {
		collection := c.Object
		collection.Name = ""
		return api.Request{Method: http.MethodPost, Path: collection.Path(), Query: query, Body: c.Sent}, nil
	}
	contentType, patch, err := dryrun.Patch(c.Object, c.Sent, c.Live)
	return api.Request{Method: http.MethodPatch, Path: c.Object.Path(), Query: query, ContentType: string(contentType), Body: patch}, err
}
