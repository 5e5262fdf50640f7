package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
)

// Comparison is how the reports of an old policy and of those converted from it agree, object by object.
type Comparison struct {
	Successors []*policy.Policy
	// Agree and Differ count objects. They prove nothing while Unknown says why the scans are not whole.
	Agree, Differ int
	Differences   []Difference
	Unknown       string
	// Incomparable means that it stays unknown, as all the rules work in the background.
	Incomparable bool
	// LeftBehind are the rules that have no successor.
	LeftBehind []string
	// Caveats limit what their agreeing proves.
	Caveats []string
}

// Difference is an object that only one of the two policies fails, or that they store otherwise.
type Difference struct {
	Object plan.Ref
	Rule   string
	// Old and New are the results, or "none". For a mutation they are a field with its values.
	Old, New string
}

const noResult = "none"

// Headline is the comparison in a few words.
func (c Comparison) Headline() string {
	if c.Incomparable {
		return "not compared: " + c.Unknown
	}
	if c.Unknown != "" {
		return "unknown: " + c.Unknown
	}
	return fmt.Sprintf("agree on %d, differ on %d", c.Agree, c.Differ)
}

// Successors lists the policies that were converted from an old one.
func Successors(s *Snapshot, old *policy.Policy) []*policy.Policy {
	return lists.Filter(s.Policies, func(p *policy.Policy) bool { return p.Succeeds(old) })
}

// Compare is surer on a snapshot that has the old policy's objects, since then one that neither scan has reached is missed too.
func (s *Snapshot) Compare(old *policy.Policy, now time.Time) Comparison {
	untried := Mutations{Unknown: "reports do not show what its rules mutate, and kytop policy compare tries that"}
	return CompareWith(s, old, now, &untried)
}

// CompareWith joins the reports with what is known of the mutate rules.
func CompareWith(s *Snapshot, old *policy.Policy, now time.Time, mutations *Mutations) Comparison {
	result := Comparison{Successors: Successors(s, old)}
	if len(result.Successors) == 0 {
		result.Unknown = "no policy has been converted from it"
		return result
	}
	agreed := map[ObjectKey]bool{}
	var judges, mutates bool
	for _, rule := range old.Rules {
		pair := pairing{snapshot: s, old: old, rule: rule, now: now}
		pair.successors = lists.Filter(result.Successors, func(p *policy.Policy) bool { return notation.NamesRule(p.Origin.Rule, rule.Name) })
		switch {
		case len(pair.successors) == 0:
			result.LeftBehind = append(result.LeftBehind, rule.Name)
		case rule.Judges():
			differences, waiting := pair.compare(agreed)
			result.Differences = append(result.Differences, differences...)
			result.Unknown, judges = cmp.Or(s.reportsUnread(now), result.Unknown, pair.blind(), waiting), true
		case MutatesRequests(rule):
			mutates = true
		default:
			caveat := fmt.Sprintf("rule %s %s in the background, so it is not compared with %s", rule.Name, rule.Job, pair.successors[0])
			result.Caveats = append(result.Caveats, caveat)
		}
	}
	if mutates {
		for key, agrees := range mutations.Agreed {
			before, seen := agreed[key]
			agreed[key] = agrees && (before || !seen)
		}
		result.Differences, result.Caveats = append(result.Differences, mutations.Differences...), append(result.Caveats, mutations.Caveats...)
		result.Unknown = cmp.Or(result.Unknown, mutations.Unknown)
	}
	for _, agrees := range agreed {
		if agrees {
			result.Agree++
		} else {
			result.Differ++
		}
	}
	if result.Incomparable = !judges && !mutates && len(result.Caveats) > 0; result.Incomparable {
		result.Unknown = "its rules work in the background, where neither reports nor dry runs show them"
	}
	if len(agreed) == 0 {
		result.Unknown = cmp.Or(result.Unknown, "reports have no object that they judge")
	}
	slices.SortStableFunc(result.Differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Object.Key(), b.Object.Key()), cmp.Compare(a.Object.Kind, b.Object.Kind), cmp.Compare(a.Rule, b.Rule))
	})
	return result
}

func (s *Snapshot) reportsUnread(now time.Time) string {
	if problems := s.Problems(Reports|Policies, ""); len(problems) > 0 {
		return problems[0].String()
	}
	if !s.basis.Whole {
		return "only one namespace's reports were read"
	}
	return s.ReportingStopped(now)
}

// pairing is one old rule beside its successors.
type pairing struct {
	snapshot   *Snapshot
	old        *policy.Policy
	rule       policy.Rule
	successors []*policy.Policy
	now        time.Time
}

// blind says why scans can never show that the two agree, or is empty.
func (p pairing) blind() string {
	for _, each := range append([]*policy.Policy{p.old}, p.successors...) {
		if reason := p.snapshot.whyUnscanned(each); reason != "" {
			return fmt.Sprintf("%s is not scanned: %s", each, reason)
		}
	}
	if reason := p.old.ScanFit(p.rule).Blind; reason != "" {
		return fmt.Sprintf("scans cannot try rule %s: %s", p.rule.Name, reason)
	}
	for _, resource := range JudgedTypes(p.snapshot, p.rule) {
		if inventory := p.snapshot.basis.Inventory; inventory != nil && inventory.Unread[resource.GroupResource()] != "" {
			return "it cannot be told whether the scans are whole: " + inventory.Unread[resource.GroupResource()]
		}
	}
	return ""
}

// results is what the two sides report of one object.
type results struct {
	object   plan.Ref
	old, new string
	// outdated means that one of them is from before its policy last changed.
	outdated bool
	// since is when the object was created or, where that is not known, when it was last judged.
	since time.Time
}

func violates(outcome string) bool {
	return outcome == "fail" || outcome == "warn" || outcome == "error"
}

func (p pairing) gather() map[ObjectKey]*results {
	all, inventory := map[ObjectKey]*results{}, p.snapshot.basis.Inventory
	of := func(object *plan.Ref) *results {
		if all[KeyOf(object)] == nil {
			all[KeyOf(object)] = &results{object: *object, old: noResult, new: noResult}
		}
		return all[KeyOf(object)]
	}
	for _, each := range append([]*policy.Policy{p.old}, p.successors...) {
		for seen := range p.snapshot.Reports.Sightings(report.PolicyKey{Source: each.Source(), Policy: each.Key()}) {
			if each == p.old && each.Authored(seen.Rule, seen.Subject.Kind) != p.rule.Name {
				continue
			}
			found := of(seen.Subject)
			found.since = time.Unix(seen.At, 0)
			found.outdated = found.outdated || seen.At < max(each.Writes.Checks.Unix(), each.Created.Unix())
			if each == p.old {
				found.old = seen.Outcome
			} else if !violates(found.new) {
				found.new = seen.Outcome
			}
		}
	}
	if inventory == nil {
		return all
	}
	// A report can outlive its object.
	listed := JudgedTypes(p.snapshot, p.rule)
	maps.DeleteFunc(all, func(key ObjectKey, _ *results) bool {
		return inventory.Objects[key] == nil && slices.ContainsFunc(listed, func(resource api.Resource) bool { return resource.Kind == key.kind })
	})
	for _, object := range inventory.Objects {
		of(&object.Ref).since = object.Created
	}
	return all
}

// compare notes for each object whether the two agree on it. It also says which objects a scan has yet to reach, if any.
func (p pairing) compare(agreed map[ObjectKey]bool) (differences []Difference, unknown string) {
	var waiting, unsure []string
	for key, found := range p.gather() {
		if p.awaited(found) {
			if !p.isNewcomer(found) {
				waiting = append(waiting, found.object.String())
			}
			continue
		}
		if found.old == noResult && found.new == noResult {
			continue
		}
		oldFails := violates(found.old)
		if found.old == "error" && p.old.FailurePolicy == "Ignore" && p.old.RuleModeIn(p.rule, p.snapshot.Place(found.object.Namespace)) == policy.Enforce {
			oldFails = false
		}
		agrees := oldFails == violates(found.new)
		if !agrees && !oldFails {
			switch p.exceptedUnseen(found.object) {
			case reach.Yes:
				agrees = true
			case reach.Maybe:
				unsure = append(unsure, found.object.String())
				continue
			case reach.No:
			}
		}
		before, seen := agreed[key]
		agreed[key] = agrees && (before || !seen)
		if !agrees {
			differences = append(differences, Difference{Object: found.object, Rule: p.rule.Name, Old: found.old, New: found.new})
		}
	}
	if len(waiting) > 0 {
		unknown = fmt.Sprintf("the scans are not whole: %s still without a current result, such as %s",
			words.Count(len(waiting), "object"), slices.Min(waiting))
	}
	if len(unsure) > 0 && unknown == "" {
		unknown = fmt.Sprintf("an exception may cover %s, and %s", slices.Min(unsure), ReleaseOf(p.snapshot, admission.Reports).Says(release.ScansMissExceptions))
	}
	return differences, unknown
}

// exceptedUnseen decides whether admission spares an object from the successors by an exception that scans do not read.
func (p pairing) exceptedUnseen(object plan.Ref) reach.Answer {
	s, all := p.snapshot, reach.Yes
	request := RequestAbout(s, object, p.now).With(match.Create)
	for _, successor := range p.successors {
		best := reach.No
		for _, e := range s.exceptionsInForce(successor, p.now) {
			if covers := reach.Covers(e, successor, "", request); ScansMiss(s, e.Ref, object.Namespace) != "" && !covers.Errors && !e.Partial {
				best = max(best, covers.Answer)
			}
		}
		all = min(all, best)
	}
	return all
}

// changed is when a successor was last given other checks.
func (p pairing) changed() (last time.Time) {
	for _, successor := range p.successors {
		last = slices.MaxFunc([]time.Time{last, successor.Created, successor.Writes.Checks}, time.Time.Compare)
	}
	return last
}

// isNewcomer reports an object that has just been made. A busy cluster always has some without results, and they say nothing of the scans.
func (p pairing) isNewcomer(found *results) bool {
	since := p.changed()
	// A fresh result may also be that of the first scan itself.
	if p.snapshot.basis.Inventory == nil {
		since = since.Add(firstScanTakes)
	}
	return !found.outdated && found.since.After(since) && p.now.Sub(found.since) < firstScanTakes
}

// awaited reports whether one side may yet give a result that it has not given.
func (p pairing) awaited(found *results) bool {
	if found.outdated || found.old != noResult && found.new != noResult {
		return found.outdated
	}
	s := p.snapshot
	request := s.request(found.object).With(match.Create)
	// Scans may leave out what admission does, and then neither side has a result.
	if found.old == found.new && s.reaches(p.old, p.rule, request).Answer == reach.No {
		return false
	}
	reportsAll := s.reportsOutcome("pass") && s.reportsOutcome("skip")
	if found.old == noResult && reportsAll && !p.old.ScanFit(p.rule).Sparse && reach.Selects(p.old, p.rule, request).Answer == reach.Yes {
		return true
	}
	return found.new == noResult && slices.ContainsFunc(p.successors, func(successor *policy.Policy) bool {
		selected := reach.SelectsInScan(successor, request).Answer
		// Where no result is promised, only time can tell that the scan has passed by.
		return selected == reach.Yes && reportsAll || selected != reach.No && p.now.Sub(p.changed()) < firstScanTakes
	})
}
