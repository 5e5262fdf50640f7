package ask

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// wouldStore is the object after admission. Where its name is taken the server sends none, and the one that exists stands in.
func (c *candidate) wouldStore() json.RawMessage {
	if c.Result == nil && c.anew {
		return c.Live
	}
	return c.Result
}

func (a Asker) judgeAttempt(j judge, c *candidate, request reach.Request) {
	// The server has made up the rest of a name.
	var name string
	if json.Unmarshal(plan.Lookup(c.Result, "/metadata/name"), &name) == nil {
		request.Name = name
	}
	if request.Workload = cmp.Or(c.TemplateOf, request.Ref); c.Outcome() == dryrun.Admitted {
		a.addViolations(j, c, request)
	} else if c.By == dryrun.ByKyverno || c.By == dryrun.ByNativePolicy {
		a.addDeniedFields(j, c, request)
	}
}

// addViolations finds what an admitted object would still violate. It is judged as a scan will judge it and, if it is an UPDATE, as that too.
func (a Asker) addViolations(j judge, c *candidate, request reach.Request) {
	document := c.wouldStore()
	if document == nil {
		c.Unjudged = append(c.Unjudged, dryrun.Violation{Reason: "the server has not said what it would store"})
		return
	}
	objects := []stored{j.asStored(request, document)}
	if c.Operation == match.Update {
		objects = append(objects, j.asSent(request, document, c.Live))
	}
	place, shadows := a.Snapshot.Place(c.Object.Namespace), state.Shadows(a.Snapshot)
	for _, p := range a.Snapshot.Policies {
		gate := state.GateOf(a.Snapshot, p, request.Now)
		for _, rule := range p.Rules {
			violation := dryrun.Violation{Policy: p.Key(), Rule: rule.Name, Mode: p.RuleModeIn(rule, place)}
			// Kyverno has answered for a rule that enforces, unless that lets an existing violation be.
			answered := violation.Mode == policy.Enforce && a.Snapshot.Inert(p) == "" && (c.Operation == match.Create || rule.Job != policy.Validates)
			if rule.Judges() && !answered && !shadows[report.PolicyKey{Source: p.Source(), Policy: p.Key()}] {
				a.addViolation(j, c, gate, rule, objects, violation)
			}
		}
	}
}

func (a Asker) addViolation(j judge, c *candidate, gate state.Gate, rule policy.Rule, objects []stored, violation dryrun.Violation) {
	var doubt string
	unread := a.Snapshot.Problems(state.Exceptions, "")
	for _, object := range objects {
		found := j.Judge(gate.Policy, &rule, object.Object)
		if found.Outcome != evaluate.Fail && found.Outcome != evaluate.Unknown {
			continue
		}
		switch verdict := gate.Lets(rule, object.Request); {
		case verdict.Answer == reach.No && (gate.Policy.Admission || verdict.Step != reach.NoWebhook):
		case found.Outcome == evaluate.Unknown:
			doubt = cmp.Or(doubt, found.Reason)
		case verdict.Answer == reach.Maybe, verdict.Step == reach.Exception:
			doubt = cmp.Or(doubt, verdict.Reason)
		case len(unread) > 0:
			doubt = cmp.Or(doubt, "an exception may cover it: "+unread[0].String())
		default:
			violation.Message, violation.Reason, violation.Fields = found.Message, found.Reason, j.Fields(gate.Policy, &rule, object.Object)
			c.Violations = append(c.Violations, violation)
			return
		}
	}
	// What enforces has let the request through, so only Audit can leave it in doubt.
	if violation.Reason = doubt; doubt != "" && violation.Mode != policy.Enforce {
		c.Unjudged = append(c.Unjudged, violation)
	}
}

// addDeniedFields goes by the object as it was sent, as the server does not say what admission had made of it.
func (a Asker) addDeniedFields(j judge, c *candidate, request reach.Request) {
	object := j.asStored(request, c.Sent)
	for _, denial := range c.Denials {
		for _, p := range a.Snapshot.Policies {
			rule, exists := p.Rule(p.Authored(denial.Rule, c.Object.Kind))
			isNamed := p.Name == denial.Policy || p.Key() == denial.Policy
			if !isNamed || !exists || p.Legacy() == (denial.Rule == "") && !p.Native || !rule.Judges() {
				continue
			}
			var fields []field.Field
			if outcome := j.Judge(p, &rule, object.Object).Outcome; outcome == evaluate.Fail || outcome == evaluate.Unknown {
				fields = j.Fields(p, &rule, object.Object)
			}
			isKnown := func(known dryrun.Violation) bool { return known.Policy == p.Key() && known.Rule == rule.Name }
			if (p.Namespace == "" || p.Namespace == c.Object.Namespace) && !slices.ContainsFunc(c.Violations, isKnown) {
				c.Violations = append(c.Violations,
					dryrun.Violation{Policy: p.Key(), Rule: rule.Name, Mode: policy.Enforce, Message: denial.Message, Fields: fields, Denies: true})
			}
		}
	}
}
