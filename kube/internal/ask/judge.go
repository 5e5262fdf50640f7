package ask

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/scan"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// judge evaluates single objects. It is for one goroutine.
type judge struct{ *evaluate.Evaluator }

func (a Asker) newJudge(ctx context.Context) judge {
	evaluator, _ := scan.NewEvaluator(ctx, a.Env.Client, a.Snapshot)
	return judge{Evaluator: evaluator}
}

// stored is an object as a scan sees it.
type stored struct {
	*evaluate.Object
	metadata *metav1.ObjectMeta
}

func (s stored) written() time.Time { return scan.LastWrite(s.metadata) }

// asStored takes a request of any operation for a CREATE.
func (j judge) asStored(request reach.Request, document json.RawMessage) stored {
	return j.asSent(request.With(match.Create), document, nil)
}

func (j judge) asSent(request reach.Request, document, old json.RawMessage) stored {
	var head metav1.PartialObjectMetadata
	// It is a manifest that has been read already, or the server's answer.
	_ = json.Unmarshal(document, &head)
	return stored{Object: j.Object(request, &head.ObjectMeta, document, old), metadata: &head.ObjectMeta}
}

// standingOf sets kytop's judgement beside Kyverno's result, which stands unless the object or the rule is newer.
func (j judge) standingOf(p *policy.Policy, rule *policy.Rule, o stored, result report.Sighting) (state.Standing, string, []field.Field) {
	own, weight := j.Judge(p, rule, o.Object), scan.WeightOf(result, p, o.written())
	reportedFailing := result.Outcome == "fail" || result.Outcome == "warn" || result.Outcome == "error"
	switch {
	case own.Outcome == evaluate.Fail && !reportedFailing && weight == scan.Current:
		return state.Passes, "", nil
	case own.Outcome == evaluate.Fail:
		return state.Fails, own.Reason, j.Fields(p, rule, o.Object)
	case own.Outcome == evaluate.Unknown && reportedFailing:
		return state.Unjudged, own.Reason, j.Fields(p, rule, o.Object)
	case own.Outcome == evaluate.Unknown:
		return state.Unjudged, own.Reason, nil
	case !reportedFailing:
		return state.Passes, own.Reason, nil
	case weight == scan.Current:
		return state.SeemsMended, own.Reason, nil
	}
	return state.Mended, own.Reason, nil
}
