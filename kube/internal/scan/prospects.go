package scan

import (
	"context"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Outlook is what applying some files' policies and exceptions would do.
type Outlook struct {
	Prospects []state.Prospect
	Caveats   []string
	Problems  []state.Problem
}

// Propose judges the cluster's objects by the policies of some files, and by those that they would replace.
func Propose(ctx context.Context, client *api.Client, s *state.Snapshot, entries []backup.Entry, progress func(int, string)) (Outlook, error) {
	if err := state.Undiscovered(s); err != nil {
		return Outlook{}, err
	}
	proposal, err := state.Propose(s, entries)
	if err != nil {
		return Outlook{}, err
	}
	scan := New(ctx, client, s)
	scan.Progress = progress
	pairs := lists.Map(proposal.Policies, func(p *policy.Policy) pair { return scan.addPair(proposal, p) })
	unread, err := scan.Run(ctx)
	if err != nil {
		return Outlook{}, err
	}
	outlook := Outlook{Problems: append(s.Problems(state.GateFeeds, ""), unread...), Caveats: caveatsOf(scan, proposal)}
	for i := range pairs {
		outlook.Prospects = append(outlook.Prospects, state.ProspectOf(s, pairs[i].before, pairs[i].after))
	}
	return outlook, nil
}

// pair is a policy as it is installed, if it is, and as it would be.
type pair struct{ before, after state.Scanned }

// addPair judges both by the webhooks that Kyverno would make, so that only the policy tells them apart.
func (s *Scan) addPair(proposal state.Proposal, p *policy.Policy) pair {
	installed, rules := state.Predecessor(s.snapshot, p)
	both := pair{
		before: state.Scanned{Policy: installed, Rules: map[string]*state.Evaluation{}},
		after:  state.Scanned{Policy: p, Rules: map[string]*state.Evaluation{}},
	}
	for _, rule := range rules {
		both.before.Rules[rule.Name] = s.Add(state.PlannedGate(s.snapshot, installed, s.now), rule, installed)
	}
	for _, rule := range lists.Filter(p.Rules, policy.Rule.Judges) {
		var reported *policy.Policy
		if installed != nil && state.SameRule(installed, p, rule) {
			reported = installed
		}
		if reported != nil && !proposal.ChangesExceptions(p) {
			both.after.Rules[rule.Name] = both.before.Rules[rule.Name]
		} else {
			both.after.Rules[rule.Name] = s.Add(state.PlannedGate(proposal.Snapshot, p, s.now), rule, reported)
		}
	}
	return both
}

func caveatsOf(scan *Scan, proposal state.Proposal) []string {
	caveats := proposal.Ignored
	if proposal.Others > 0 {
		caveats = append(caveats, "kytop has passed over "+words.Count(proposal.Others, "object")+" of other kinds")
	}
	for _, p := range proposal.Policies {
		if !lists.All(p.Rules, policy.Rule.Judges) {
			caveats = append(caveats, "what "+p.Key()+" would mutate or generate is left out, and objects are judged as they are stored")
		}
	}
	if scan.ReadOthers() {
		caveats = append(caveats, "other objects were looked up with your rights. Kyverno uses its own, and a rule fails where those are lacking")
	}
	if frozen := scan.snapshot.WebhooksFrozen(); frozen != "" {
		caveats = append(caveats, "Kyverno may not give the policy a webhook: "+frozen)
	}
	return append(caveats, state.ReleaseCaveats(scan.snapshot)...)
}
