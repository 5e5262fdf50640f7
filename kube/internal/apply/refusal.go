package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/internal/stored"
	"github.com/kytop/kytop/kube/plan"
)

const changedSince = "it changed after it was shown, so it was left alone"

// explain puts the server's refusal in plain words.
func (a *Applier) explain(ctx context.Context, step plan.Step, err error, dryRun bool) (plan.Status, string) {
	code, message := api.Code(err), err.Error()
	if found, denied := api.DeniedBy(err); denied {
		who := "webhook " + found.Webhook
		if match.IsKyvernoWebhook(found.Webhook) {
			who = "Kyverno"
		}
		return plan.Failed, fmt.Sprintf("%s refused: %s%s", who, strings.TrimSpace(found.Detail), state.Frozen(a.Snapshot(), step.Object))
	}
	if found, failed := api.FailedToCall(err); failed {
		return plan.Failed, fmt.Sprintf("webhook %s is down or unreachable, and it fails closed: "+
			"nothing can write this object until it is back (%s)", found.Webhook, found.Detail)
	}
	switch {
	case code == 0 && !dryRun && !errors.Is(err, api.ErrReadOnly), code == http.StatusGatewayTimeout:
		return plan.Unknown, "no answer, so it may or may not have been applied: " + message
	case code == http.StatusNotFound && step.Verb == plan.Delete:
		return plan.Gone, "it was gone already"
	case code == http.StatusNotFound && step.Verb == plan.Patch:
		return plan.Conflict, "it no longer exists"
	case code == http.StatusConflict && step.Verb != plan.Create:
		return plan.Conflict, changedSince
	// A failed test in a JSON patch is reported without a cause, so the object is asked.
	case code == http.StatusUnprocessableEntity && step.Verb == plan.Patch:
		if current, err := a.Env.Client.Get(ctx, step.Object, stored.Accept(step)); err == nil && !stored.StillHolds(step, current) {
			return plan.Conflict, changedSince
		}
	}
	return plan.Failed, message
}
