package reach_test

import (
	"testing"

	"github.com/kytop/kytop/kube/admission"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
)

func TestWhichGateDecides(t *testing.T) {
	const hook = "/webhooks/0"
	for name, each := range map[string]struct {
		given  f.Given
		object string
		answer reach.Answer
		step   reach.Step
	}{
		"none":                   {object: "pods payments/web", answer: reach.Yes},
		"the policy's own match": {object: "services payments/web", step: reach.PolicyScope},
		"the namespace selector": {object: "pods kube-system/web", step: reach.NamespaceSelector},
		"a resource filter":      {object: "pods monitoring/web", step: reach.ResourceFilter},
		"no webhook":             {given: f.Given{f.Remove(f.ValidatingHooks)}, object: "pods payments/web", step: reach.NoWebhook},
		"an object selector": {
			given:  f.Given{f.Set(f.ValidatingHooks, hook+"/objectSelector", "{matchLabels: {a: b}}")},
			object: "pods payments/web", answer: reach.Maybe, step: reach.ObjectSelector,
		},
		"a match condition": {
			given:  f.Given{f.Set(f.ValidatingHooks, hook+"/matchConditions", `[{name: a, expression: "has(object.spec)"}]`)},
			object: "pods payments/web", answer: reach.Maybe, step: reach.MatchCondition,
		},
	} {
		f.Run(t, name, append(f.Given{f.Enforces}, each.given...), func(t *testing.T, c *f.Cluster) {
			snapshot, object := c.Snapshot(), c.Ref(each.object)
			gates, p := reach.Admission{Webhooks: snapshot.Webhooks, Config: snapshot.Config}, snapshot.Policies[0]
			request := reach.About(object).With(match.Create)
			request.NamespaceLabels = snapshot.Place(object.Namespace).Labels
			route := reach.Route{Carriers: func() []admission.Webhook { return gates.Carriers(p, p.Rules[0]) }}
			if got := gates.Reaches(p, p.Rules[0], route, request); got.Answer != each.answer || got.Step != each.step {
				t.Errorf("got %+v", got)
			}
		})
	}
}
