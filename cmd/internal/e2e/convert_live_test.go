package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// trial sends the same requests under some old policies, and then under their exact successors.
type trial struct {
	policies map[string]livePolicy
	requests []liveRequest
	// together makes each successor warn where it would deny. Each has a webhook of its own, and the API server shows one refusal only.
	together bool

	// successors has the manifests of each exact rule, and converted counts the rules of any status.
	successors map[ruleName][]string
	converted  int
	before     []map[ruleName]bool
	after      []map[ruleName]bool
}

// stage is a part of a test, at whose end all that it installed is removed.
func (c *cluster) stage(name string, run func(c *cluster)) {
	finished := false
	c.t.Run(name, func(t *testing.T) {
		inner := *c
		inner.t = t
		run(&inner)
		finished = true
	})
	if !finished {
		c.t.FailNow()
	}
}

func (tr *trial) run(c *cluster) {
	c.stage("before", tr.underOld)
	c.stage("after", tr.underNew)
}

func (tr *trial) underOld(c *cluster) {
	var switched []*unstructured.Unstructured
	for _, name := range slices.Sorted(maps.Keys(tr.policies)) {
		policy := tr.policies[name]
		if policy.switched {
			policy.manifest = strings.ReplaceAll(policy.manifest, "Action: Enforce", "Action: Audit")
		}
		for _, manifest := range append(policy.exceptions, policy.manifest) {
			if err := c.install(manifest); err != nil {
				c.t.Logf("Kyverno refuses a part of %s: %.300v", name, err)
			} else if policy.switched && manifest == policy.manifest {
				switched = append(switched, parsed(c.t, tr.policies[name].manifest))
			}
		}
	}
	tr.successors = map[ruleName][]string{}
	for _, item := range c.json("policy convert --all").items {
		name := strings.TrimPrefix(item["policy"].(string), "gen-dev/")
		if _, ours := tr.policies[name]; !ours || item["rule"] == "" {
			continue
		}
		if tr.converted++; strings.Contains(item["reason"].(string), "does not compile") {
			c.t.Errorf("%s\n%s", item["reason"], tr.policies[name].manifest)
		}
		if item["status"] != "exact" {
			continue
		}
		// The exceptions go first.
		for _, object := range slices.Backward(item["objects"].([]any)) {
			rule, manifest := ruleNamed(name, item["rule"].(string)), asJSON(object)
			if tr.policies[name].switched {
				manifest = strings.Replace(manifest, `"validationActions":["Audit"]`, `"validationActions":["Deny"]`, 1)
			}
			tr.successors[rule] = append(tr.successors[rule], manifest)
		}
	}
	for _, enforcing := range switched {
		c.patch(addressOf(enforcing), "{spec: %s}", asJSON(enforcing.Object["spec"]))
	}
	c.awaitOld()
	for i, said := range c.sendAll(tr.requests) {
		failed, err := failedOld(said, tr.policies)
		if fault := cmp.Or(said.fault, complaintOf(err)); fault != "" {
			c.t.Errorf("under the old policies: %s\n%s", fault, tr.requests[i])
		}
		tr.before = append(tr.before, failed)
	}
}

func (tr *trial) underNew(c *cluster) {
	origins := map[string]ruleName{}
	for _, rule := range slices.Sorted(maps.Keys(tr.successors)) {
		for _, manifest := range tr.successors[rule] {
			if tr.together {
				manifest = strings.Replace(manifest, `"validationActions":["Deny"]`, `"validationActions":["Warn"]`, 1)
			}
			if err := c.install(manifest); err != nil {
				c.t.Errorf("Kyverno refuses the successor of %s: %v\n%s", rule, err, manifest)
			}
			origins[parsed(c.t, manifest).GetName()] = rule
		}
	}
	c.awaitNew()
	if tr.together {
		findings := c.json("doctor")
		for _, finding := range slices.Concat(findings.matching("check=condition-errors"), findings.matching("check=exception-errors")) {
			c.t.Errorf("the doctor finds fault with a conversion: %v", finding)
		}
	}
	for i, said := range c.sendAll(tr.requests) {
		if said.fault != "" {
			c.t.Errorf("under the new policies: %s\n%s", said.fault, tr.requests[i])
		}
		tr.after = append(tr.after, failedNew(said, origins))
	}
}

// disputed lists the requests that a rule and its successors answered differently.
func (tr *trial) disputed(rule ruleName) (indexes []int) {
	name, _, _ := strings.Cut(string(rule), "/")
	for i, request := range tr.requests {
		// A successor that audits does not warn of an update that it would let through if it enforced.
		spared := tr.policies[name].warns && request.method == http.MethodPatch && !tr.after[i][rule]
		if tr.before[i][rule] != tr.after[i][rule] && !spared {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// confirm takes a disputed rule's policy by itself, with its successors as they are. That settles what the others may have blurred.
func (tr *trial) confirm(c *cluster, rule ruleName) {
	name, _, _ := strings.Cut(string(rule), "/")
	policy := tr.policies[name]
	alone := trial{policies: map[string]livePolicy{name: policy}}
	for _, i := range tr.disputed(rule) {
		alone.requests = append(alone.requests, tr.requests[i])
	}
	c.t.Logf("Beside the others, %s is disputed on %d requests, such as %.200s\n%s", rule, len(alone.requests), alone.requests[0], policy.manifest)
	c.stage("before", alone.underOld)
	alone.successors = map[ruleName][]string{rule: alone.successors[rule]}
	c.stage("after", alone.underNew)
	if disputed := alone.disputed(rule); disputed != nil {
		var successors []string
		for _, manifest := range alone.successors[rule] {
			successors = append(successors, readable(manifest))
		}
		c.t.Errorf("%s is exact, and answers %d requests differently. The old rule fails this one: %t\n%s\n%s\n%s\n%s", rule, len(disputed),
			alone.before[disputed[0]][rule], alone.requests[disputed[0]], policy.manifest, strings.Join(policy.exceptions, "\n"), strings.Join(successors, "\n"))
	}
}

func TestExactConversionsAnswerEveryRequestAlikeOnLiveKyverno(t *testing.T) {
	// The API server drops warnings beyond 4,096 characters.
	const policiesInRound = 24
	g := seeded()
	compareInRounds(t, policiesInRound, func(c *cluster, round int) ([]liveRequest, func(string) livePolicy) {
		return c.populate(g), func(name string) livePolicy { return g.livePolicy(name, round%3 == 1) }
	})
}

// compareInRounds goes on until KYTOP_RULES exact rules have been compared. Each round has its own requests, and a maker of policies.
func compareInRounds(t *testing.T, policiesInRound int, prepare func(c *cluster, round int) ([]liveRequest, func(name string) livePolicy)) {
	c := live(t)
	if c.servedCEL() == "" {
		t.Skip("this Kyverno has no CEL kinds")
	}
	c.create(liveWorld)
	wanted, err := strconv.Atoi(os.Getenv("KYTOP_RULES"))
	if err != nil {
		wanted = 50
	}
	var sum agreement
	exact, converted, sent := 0, 0, 0
	for round := 0; exact < wanted; round++ {
		c.stage(fmt.Sprint("round ", round), func(c *cluster) {
			requests, policyNamed := prepare(c, round)
			all := trial{policies: map[string]livePolicy{}, requests: requests, together: true}
			for i := range policiesInRound {
				policy := policyNamed(fmt.Sprint("g", round*policiesInRound+i))
				all.policies[policy.name] = policy
			}
			if all.run(c); len(all.successors)*3 < all.converted || all.converted < policiesInRound/2 {
				c.t.Fatalf("only %d of %d rules are exact", len(all.successors), all.converted)
			}
			for _, rule := range slices.Sorted(maps.Keys(all.successors)) {
				if all.disputed(rule) != nil {
					c.stage(string(rule), func(c *cluster) { all.confirm(c, rule) })
				}
				for _, failed := range all.before {
					sum.add(failed[rule])
				}
			}
			// A webhook that has outlived its policy would refuse the removal of the objects.
			c.awaitOld()
			exact, converted, sent = exact+len(all.successors), converted+all.converted, sent+len(all.requests)
		})
	}
	t.Logf("%d of %d rules were exact, and %d requests were sent before and after. The rules failed %d and passed %d.",
		exact, converted, sent, sum.failed, sum.passed)
	if sum.failed < exact {
		t.Error("too few requests fail for that to show anything")
	}
}
