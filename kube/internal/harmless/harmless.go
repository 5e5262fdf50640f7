// Package harmless is the one place from which dry runs are sent. Some releases of Kyverno act on a dry run as on
// a real request, so each is first judged, and withheld if it could reach a policy that would.
package harmless

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// Sender sends dry runs that it judges on one snapshot.
type Sender struct {
	Client   *api.Client
	Snapshot *state.Snapshot
}

// NewSender reads afresh what the latest snapshot lacks for that.
func NewSender(ctx context.Context, client *api.Client, latest *state.Snapshot, fresh func(context.Context, state.Feed) (*state.Snapshot, error)) Sender {
	sender := Sender{Client: client, Snapshot: latest}
	_, stale := latest.StaleFor(state.DryRunFeeds)
	if state.DryRunsAreHarmless(latest) || !stale && !latest.Loading(state.DryRunFeeds) {
		return sender
	}
	// If that fails, the latest snapshot shows what is missing, and dry runs are withheld.
	if snapshot, err := fresh(ctx, state.DryRunFeeds); err == nil {
		sender.Snapshot = snapshot
	}
	return sender
}

// Request is a write, which Send turns into its dry run.
type Request struct {
	api.Request
	Object plan.Ref
	// Asked means that the user asked for this very dry run. It is then sent if harm is only not ruled out, unless kytop is read-only.
	Asked bool
}

// Reply is the server's answer.
type Reply struct {
	api.Reply
	// Doubt is the hazard in spite of which the dry run was sent, or is empty.
	Doubt string
}

// Withheld is the error for a dry run that was not sent.
type Withheld struct{ Reason string }

func (w Withheld) Error() string { return "no dry run was sent, because " + w.Reason }

var operations = map[string]string{http.MethodPost: match.Create, http.MethodPatch: match.Update, http.MethodDelete: match.Delete}

// Send returns Withheld, or the server's answer.
func (s Sender) Send(ctx context.Context, request Request) (Reply, error) {
	hazard := state.HazardOf(s.Snapshot, request.Object, operations[request.Method])
	accepted := request.Asked && !hazard.Sure && s.Snapshot.Cluster.ReadOnly == ""
	if hazard.Reason != "" && !accepted {
		return Reply{}, Withheld{Reason: hazard.Reason}
	}
	dry, err := asDryRun(request.Request)
	if err != nil {
		return Reply{}, err
	}
	reply, err := s.Client.Do(ctx, dry)
	return Reply{Reply: reply, Doubt: hazard.Reason}, err
}

func asDryRun(request api.Request) (api.Request, error) {
	query := url.Values{"dryRun": {metav1.DryRunAll}}
	maps.Copy(query, request.Query)
	request.Query = query
	if request.Method != http.MethodDelete {
		return request, nil
	}
	// The server ignores the query of a DELETE that has a body.
	var options metav1.DeleteOptions
	err := json.Unmarshal(request.Body, &options)
	options.DryRun = []string{metav1.DryRunAll}
	request.Body = plan.Value(options)
	return request, err
}
