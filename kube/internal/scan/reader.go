// Package scan reads the cluster's objects, and has the evaluator judge them as Kyverno's background scan would. It only reads.
package scan

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// These bound what the rules of one scan can make kytop fetch.
const (
	mostLookups   = 5000
	mostLookedUp  = 8 << 20
	needsTooMuch  = "more lookups than kytop's limit allows"
	needsUnserved = "an API call that kytop does not make"
)

// NewEvaluator gives one that looks up other objects with the user's rights, each once.
func NewEvaluator(ctx context.Context, client *api.Client, s *state.Snapshot) (*evaluate.Evaluator, *Reader) {
	cluster := convert.ClusterOf(state.CatalogOf(s))
	cluster.Release = new(state.ReleaseOf(s, admission.Admission))
	cluster.ForcesIgnore = state.Gates(s).ForcesIgnore
	cluster.OwnRegistry = s.Config.Registry() != new(admission.Config).Registry()
	reader := NewReader(client, s)
	return evaluate.New(cluster, reader.Within(ctx)), reader
}

// Reader makes the lookups of rules. It gets and lists what discovery names, but never a Secret or a subresource.
type Reader struct {
	client  *api.Client
	catalog *api.Catalog
	answers map[expr.Lookup]answer
	size    int
	// ReadOthers means that some rule has needed an object other than a Namespace.
	ReadOthers bool
}

// NewReader has looked nothing up yet.
func NewReader(client *api.Client, s *state.Snapshot) *Reader {
	return &Reader{client: client, catalog: state.CatalogOf(s), answers: map[expr.Lookup]answer{}}
}

// Within makes its requests for as long as a context lasts.
func (r *Reader) Within(ctx context.Context) expr.Reader {
	return func(lookup expr.Lookup) (*expr.Document, string) { return r.read(ctx, lookup) }
}

type answer struct {
	found *expr.Document
	needs string
}

func (r *Reader) read(ctx context.Context, lookup expr.Lookup) (*expr.Document, string) {
	known, asked := r.answers[lookup]
	if !asked && len(r.answers) >= mostLookups {
		return nil, needsTooMuch
	}
	if !asked {
		known = r.fetch(ctx, lookup)
		r.answers[lookup] = known
	}
	return known.found, known.needs
}

func (r *Reader) fetch(ctx context.Context, lookup expr.Lookup) answer {
	resource, served := r.catalog.Exactly(lookup.APIVersion, "", lookup.Resource)
	isPlain := api.IsAddress(plan.Ref{Namespace: lookup.Namespace, Name: lookup.Name})
	switch {
	case !served, !isPlain, api.Uncountable(resource.Ref), lookup.Namespace != "" && !resource.Namespaced,
		lookup.Namespace == "" && lookup.Name != "" && resource.Namespaced:
		return answer{needs: needsUnserved}
	case resource.GroupResource() == "secrets":
		return answer{needs: "a Secret, which kytop does not read for a policy"}
	case r.size > mostLookedUp:
		return answer{needs: needsTooMuch}
	}
	r.ReadOthers = r.ReadOthers || !resource.IsNamespace()
	object, verb, fetch := resource.In(lookup.Namespace, lookup.Name), "get", r.get
	if lookup.Name == "" {
		verb, fetch = "list", r.list
	}
	switch raw, err := fetch(ctx, object, lookup.Selector); {
	case err == nil:
		r.size += len(raw)
		return answer{found: expr.NewDocument(raw)}
	case api.Gone(err) && lookup.Name != "":
		return answer{}
	case api.Code(err) == http.StatusForbidden:
		return answer{needs: "a lookup, and " + feed.Refusal(verb, object)}
	default:
		return answer{needs: "a lookup of " + object.GroupResource() + ", which has failed: " + err.Error()}
	}
}

func (r *Reader) get(ctx context.Context, object plan.Ref, _ string) (json.RawMessage, error) {
	return r.client.Get(ctx, object, "")
}

var errTooLong = errors.New("the list is longer than kytop's limit allows")

func (r *Reader) list(ctx context.Context, collection plan.Ref, selector string) (json.RawMessage, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	list := struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   struct{}          `json:"metadata"`
		Items      []json.RawMessage `json:"items"`
	}{APIVersion: collection.APIVersion, Kind: collection.Kind + "List", Items: []json.RawMessage{}}
	size := r.size
	err := r.client.Each(ctx, api.Selection{Collection: collection, Labels: selector}, func(raw []byte) {
		if size += len(raw); size > mostLookedUp {
			stop()
			return
		}
		list.Items = append(list.Items, api.Typed(collection, raw))
	})
	if size > mostLookedUp {
		return nil, errTooLong
	}
	return plan.Value(list), err
}
