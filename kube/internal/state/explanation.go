package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// ExplainFeeds are what an explanation is worked out from.
const ExplainFeeds = Policies | Controllers | Exclusions | Exceptions | Reports

// Applicability is whether one rule reaches a request.
type Applicability struct {
	Policy *policy.Policy
	Rule   policy.Rule
	// Applies is "yes", "no" or "unknown". A plain yes has no reason.
	Applies, Reason string
	// OtherKind means that the rule is not about this kind of object at all.
	OtherKind bool
	Mode      policy.Mode
	// Result is the latest in the reports. It is empty if there is none, and "unknown" if they cannot be read.
	Result   string
	ResultAt time.Time
	// Fields are those that make the object fail, and Remark is what else there is to say of its standing.
	Standing Standing
	Fields   []field.Field
	Remark   string
	// Offspring is what a generate rule makes for the object.
	Offspring []Offspring
}

var answers = map[reach.Answer]string{reach.Yes: Yes, reach.No: No, reach.Maybe: Unknown}

// RequestAbout is a request about an object, with what the snapshot knows of its namespace.
func RequestAbout(s *Snapshot, object plan.Ref, now time.Time) reach.Request {
	request := s.request(object)
	request.Now = now
	return request
}

// Explain judges every rule against a request. Those that apply come first, and among them those that can refuse.
func Explain(s *Snapshot, request reach.Request) []Applicability {
	e := explainer{snapshot: s, gates: Gates(s), request: request, blind: s.blindToGates()}
	place, results := s.Place(request.Namespace), ResultsOn(s, request.Ref)
	noResult := report.Sighting{}
	if len(s.Problems(Reports, request.Namespace)) > 0 {
		noResult.Outcome = Unknown
	}
	var all []Applicability
	for _, p := range s.Policies {
		exemptions := s.exemptions(p, request.Now)
		for _, rule := range p.Rules {
			verdict, result := e.judge(p, rule, exemptions), cmp.Or(results[RuleKey{Policy: p, Rule: rule.Name}], noResult)
			row := Applicability{
				Policy: p, Rule: rule, Applies: answers[verdict.Answer], Reason: verdict.Reason, OtherKind: verdict.OtherKind,
				Mode: p.RuleModeIn(rule, place), Result: result.Outcome,
			}
			if result.At > 0 {
				row.ResultAt = time.Unix(result.At, 0).UTC()
			}
			all = append(all, row)
		}
	}
	slices.SortStableFunc(all, func(a, b Applicability) int { return a.rank() - b.rank() })
	return all
}

func (a Applicability) rank() int {
	modes := []policy.Mode{policy.Enforce, policy.Uncertain, policy.Audit, policy.None}
	switch {
	case a.OtherKind:
		return 3 * len(modes)
	case a.Applies == No:
		return 2 * len(modes)
	}
	return slices.Index([]string{Yes, Unknown}, a.Applies)*len(modes) + slices.Index(modes, a.Mode)
}

// explainer adds to the matcher's answer what the state of Kyverno and of kytop's sources makes of it.
type explainer struct {
	snapshot *Snapshot
	gates    reach.Admission
	request  reach.Request
	// blind is why no request can be known to get through to a rule, or empty.
	blind string
}

func (s *Snapshot) blindToGates() string {
	if problems := s.Problems(Webhooks|Config|Exceptions, ""); len(problems) > 0 {
		return "its own terms select the object, and what else decides cannot be read: " + problems[0].Reason
	}
	return ""
}

func (e explainer) judge(p *policy.Policy, rule policy.Rule, exemptions []reach.Exemption) reach.Verdict {
	s := e.snapshot
	route := s.route(p, rule, e.request)
	route.Exemptions = exemptions
	verdict := e.gates.Reaches(p, rule, route, e.request)
	switch inert := cmp.Or(p.Inert(), s.unloaded(p)); {
	case verdict.Answer == reach.No && (inert == "" || verdict.Step == reach.PolicyScope):
		return verdict
	case inert != "":
		return reach.Verdict{Answer: reach.No, Reason: inert}
	case p.Native && s.Live(Exceptions):
		return verdict
	case e.blind != "":
		return reach.Verdict{Answer: reach.Maybe, Reason: e.blind}
	case len(s.Webhooks) == 0:
		return reach.Verdict{Answer: reach.No, Reason: "no webhook sends Kyverno its requests"}
	case s.pending(p):
		return reach.Verdict{Answer: reach.Maybe, Reason: "Kyverno has yet to load the policy"}
	}
	carriers := route.Carriers()
	if len(carriers) > 0 && lists.All(carriers, func(hook admission.Webhook) bool { return hook.Broken(e.request.Now) != "" }) {
		return reach.Verdict{Answer: reach.Maybe, Reason: "its webhook cannot be called now: " + carriers[0].Broken(e.request.Now)}
	}
	return verdict
}

// exemptions lists the exceptions to a policy that admission may apply now.
func (s *Snapshot) exemptions(p *policy.Policy, now time.Time) []reach.Exemption {
	var all []reach.Exemption
	for _, e := range s.Exceptions {
		if _, exempts := e.Exempts(p); !exempts {
			continue
		}
		switch controller := s.Install.Controller(admission.Admission); {
		case !p.Native && controller == nil:
			all = append(all, reach.Exemption{Exception: e, Doubt: "Kyverno's flags cannot be read"})
		case p.Native || exception.Ignored(e.Legacy(), e.Namespace, controller) == "":
			all = append(all, reach.Exemption{Exception: e, Doubt: unnoticed(e, p, now)})
		case s.mayApplyAnywhere(e):
			all = append(all, reach.Exemption{Exception: e, Doubt: ReleaseOf(s, admission.Admission).Says(release.CELExceptionsAnywhere)})
		}
	}
	return all
}

// RuleKey names a rule of an installed policy, as its author wrote it.
type RuleKey struct {
	Policy *policy.Policy
	Rule   string
}

// ResultsOn has the worst result of each rule on an object.
func ResultsOn(s *Snapshot, object plan.Ref) map[RuleKey]report.Sighting {
	bestFirst := []string{"", "skip", "pass", "warn", "error", "fail"}
	results := map[RuleKey]report.Sighting{}
	for sighting := range s.Reports.SightingsOf(object) {
		p := s.PolicyOf(sighting.Check)
		if p == nil || len(p.Rules) == 0 {
			continue
		}
		key := RuleKey{Policy: p, Rule: p.Authored(sighting.Rule, object.Kind)}
		if p.Native {
			key.Rule = p.Rules[0].Name
		}
		if slices.Index(bestFirst, sighting.Outcome) > slices.Index(bestFirst, results[key].Outcome) {
			results[key] = sighting
		}
	}
	return results
}

// ReadsRoles reports whether some answer may depend on the user's roles.
func ReadsRoles(s *Snapshot) bool {
	byRole := func(p *policy.Policy) bool {
		return slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool { return rule.Scope.ReadsRoles() })
	}
	return s.Config.Exempt().ByRole() || s.Config.Included.ByRole() || slices.ContainsFunc(s.Policies, byRole) ||
		slices.ContainsFunc(s.Exceptions, func(e *exception.Exception) bool { return e.Scope.ReadsRoles() })
}
