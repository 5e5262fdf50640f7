package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/strict"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Proposal is some files' policies and exceptions, as they would stand in the cluster.
type Proposal struct {
	// Policies has those of the files, and then the installed ones whose exceptions the files change.
	Policies []*policy.Policy
	// Snapshot has the files' exceptions in place of those of the same name.
	Snapshot *Snapshot
	// Ignored says of each exception that Kyverno would not apply why that is.
	Ignored []string
	// Others is how many objects are neither.
	Others int
	// touched are the files' exceptions, and those that they replace.
	touched []*exception.Exception
}

// ErrNothingProposed means that the input has nothing whose impact could be worked out.
var ErrNothingProposed = errors.New("there is no policy or PolicyException to judge. For a cleanup policy, use kytop cleanup preview -f FILE")

// Propose reads manifests as the API server would take them.
func Propose(s *Snapshot, entries []backup.Entry) (Proposal, error) {
	proposal := Proposal{Snapshot: new(*s)}
	seen := map[string]bool{}
	for _, entry := range entries {
		ref, manifest, err := s.placed(entry)
		switch {
		case err != nil:
		case ref.Kind == "":
			proposal.Others++
		case seen[ref.Group()+ref.String()]:
			err = errors.New("the input has it twice")
		case api.IsException(ref):
			err = proposal.addException(ref, manifest)
		default:
			err = proposal.addPolicy(ref, manifest)
		}
		if err != nil {
			return Proposal{}, fmt.Errorf("%s: %w", entry.Ref, err)
		}
		seen[ref.Group()+ref.String()] = true
	}
	if len(entries) == proposal.Others {
		return Proposal{}, ErrNothingProposed
	}
	for _, p := range s.Policies {
		if proposal.ChangesExceptions(p) && !seen[p.Group()+p.String()] {
			proposal.Policies = append(proposal.Policies, p)
		}
	}
	return proposal, nil
}

// ChangesExceptions reports whether the files add, change or narrow an exception to a policy.
func (p *Proposal) ChangesExceptions(to *policy.Policy) bool {
	return slices.ContainsFunc(p.touched, func(e *exception.Exception) bool {
		_, exempts := e.Exempts(to)
		return exempts
	})
}

// SameRule reports whether a policy would judge by a rule just as the installed one does, whatever its mode.
func SameRule(installed, p *policy.Policy, rule policy.Rule) bool {
	old, exists := installed.Rule(rule.Name)
	sameKind := sameObject(installed.Ref, p.Ref) && installed.Native == p.Native && installed.FailurePolicy == p.FailurePolicy
	return exists && sameKind && !rule.Scope.Check.UnlessEarlier && reflect.DeepEqual(old.Scope, rule.Scope) &&
		slices.EqualFunc(checkOf(installed, rule.Name), checkOf(p, rule.Name), plan.Same)
}

// checkOf leaves out the modes, and the fields to which the API server gives a default.
func checkOf(p *policy.Policy, rule string) []json.RawMessage {
	if !p.Legacy() {
		return lists.Map([]string{"variables", "validations", "attestors", "attestations", "matchImageReferences"},
			func(name string) json.RawMessage { return p.Field("/spec/" + name) })
	}
	written := p.Field("/spec/rules/" + strconv.Itoa(slices.IndexFunc(p.Rules, func(each policy.Rule) bool { return each.Name == rule })))
	parts := []string{"pattern", "anyPattern", "deny", "foreach", "podSecurity", "cel", "manifests", "assert"}
	return append(lists.Map(parts, func(name string) json.RawMessage { return plan.Lookup(written, "/validate/"+name) }),
		plan.Lookup(written, "/verifyImages"))
}

func sameObject(a, b plan.Ref) bool { return a.Group() == b.Group() && a.String() == b.String() }

// placed gives a policy or an exception its type and its namespace. It gives nothing for another object.
func (s *Snapshot) placed(entry backup.Entry) (ref plan.Ref, manifest []byte, err error) {
	if err := cmp.Or(strict.CheckKind(entry.Ref), strict.Check(entry.Ref, entry.Manifest)); err != nil {
		return plan.Ref{}, nil, err
	}
	if !api.IsPolicyKind(entry.Ref) {
		return plan.Ref{}, nil, nil
	}
	resource, served := s.basis.Catalog.Exactly(entry.APIVersion, entry.Kind, "")
	switch {
	case !served:
		return plan.Ref{}, nil, fmt.Errorf("the cluster does not serve the kind %s in %s, so it would refuse it", entry.Kind, entry.APIVersion)
	case entry.Name == "":
		return plan.Ref{}, nil, errors.New("it has no name")
	}
	ref = resource.In(cmp.Or(entry.Namespace, s.Cluster.Home), entry.Name)
	authored, err := backup.Authored(entry.Manifest)
	if err != nil {
		return plan.Ref{}, nil, err
	}
	var step plan.Step
	step.Set(authored, "/metadata/namespace", plan.Value(ref.Namespace))
	manifest, err = step.Preview(authored)
	return ref, manifest, err
}

func (p *Proposal) addPolicy(ref plan.Ref, manifest []byte) error {
	decoded, err := policy.Decode(ref, manifest)
	switch {
	case err != nil:
		return err
	case len(decoded.Rules) == 0:
		return errors.New("it has no rules")
	}
	// Kyverno makes no native policy of one that has autogen.
	asksNative := plan.Same(decoded.Field("/spec/autogen/validatingAdmissionPolicy/enabled"), plan.Value(true))
	decoded.Native = asksNative && len(decoded.Rules[0].Scope.Controllers) == 0
	p.Policies = append(p.Policies, decoded.Under(ReleaseOf(p.Snapshot, admission.Admission)))
	return nil
}

func (p *Proposal) addException(ref plan.Ref, manifest []byte) error {
	e, err := exception.Decode(ref, manifest)
	if err != nil {
		return err
	}
	s := p.Snapshot
	isReplaced := func(old *exception.Exception) bool { return sameObject(old.Ref, ref) }
	p.touched = append(append(p.touched, e), lists.Filter(s.Exceptions, isReplaced)...)
	s.Exceptions = append(lists.Without(s.Exceptions, isReplaced), e)
	if controller := s.Install.Controller(admission.Admission); controller != nil {
		if reason := exception.Ignored(e.Legacy(), e.Namespace, controller); reason != "" {
			p.Ignored = append(p.Ignored, fmt.Sprintf("Kyverno would not apply %s: %s", ref, reason))
		}
	}
	return nil
}

// Predecessor is the installed policy that another would replace: the one of its name, or else the one that it was converted from.
// The rules are those of it that count.
func Predecessor(s *Snapshot, p *policy.Policy) (*policy.Policy, []policy.Rule) {
	if installed := lists.Find(s.Policies, func(old *policy.Policy) bool { return sameObject(old.Ref, p.Ref) }); installed != nil {
		return installed, lists.Filter(installed.Rules, policy.Rule.Judges)
	}
	if original := lists.Find(s.Policies, p.Succeeds); original != nil {
		return original, lists.Filter(original.Rules, func(rule policy.Rule) bool { return rule.Judges() && rule.Name == p.Origin.Rule })
	}
	return nil, nil
}
