package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type workload struct {
	Kind, Namespace, Name string
	replicas              int
	// breaks names the rules that it fails, and oldBroke those that its previous revision did.
	breaks, oldBroke string
	TTL              string
	// stuck means that a policy refuses its Pods.
	stuck bool
}

func startingWorkloads() []workload {
	return []workload{
		{Kind: "Deployment", Namespace: "storefront", Name: "web", replicas: 3, breaks: "owner no-latest"},
		{Kind: "Deployment", Namespace: "storefront", Name: "web-admin", replicas: 1, breaks: "owner"},
		{Kind: "Deployment", Namespace: "storefront", Name: "search", replicas: 2, oldBroke: "privileged"},
		{Kind: "Deployment", Namespace: "storefront", Name: "checkout", replicas: 2, breaks: "limits", stuck: true},
		{Kind: "Deployment", Namespace: "payments", Name: "ledger", replicas: 2, breaks: "registry"},
		{Kind: "Deployment", Namespace: "payments", Name: "fraud-check", replicas: 1},
		{Kind: "Deployment", Namespace: "data", Name: "ingest", replicas: 2, breaks: "privileged registry"},
		{Kind: "CronJob", Namespace: "data", Name: "nightly-export", breaks: "owner", TTL: overdueBy("9h")},
		{Kind: "Deployment", Namespace: "monitoring", Name: "node-probe", replicas: 1, breaks: "privileged owner"},
		{Kind: "DaemonSet", Namespace: "gke-managed-system", Name: "disk-agent", breaks: "privileged registry"},
		{Kind: "Deployment", Namespace: "sandbox-blue", Name: "prototype", replicas: 1, breaks: "limits no-latest"},
		{Kind: "Pod", Namespace: "sandbox-blue", Name: "shell", breaks: "privileged limits", TTL: "90m"},
		{Kind: "Pod", Namespace: "sandbox-green", Name: "smoke-test", TTL: "45s"},
	}
}

type check struct {
	id, Source, Policy, Rule, Severity, Category, Message, Path string
	// original is the check of the rule that its policy was converted from, if it was.
	original *check
}

var checks = []check{
	{
		id:       "privileged",
		Source:   celSource,
		Policy:   "deny-privileged",
		Severity: "critical",
		Category: "Pod security",
		Message:  "Containers must not run privileged.",
	},
	{
		id:       "registry",
		Source:   celSource,
		Policy:   "trusted-registry",
		Severity: "high",
		Category: "Supply chain",
		Message:  "Pull images from registry.example.com.",
	},
	{
		id:       "tag",
		Source:   "kyverno",
		Policy:   "pinned-images",
		Rule:     "require-tag",
		Severity: "high",
		Category: "Supply chain",
		Message:  "Every image needs a tag.",
		Path:     "spec/containers/0/image/",
	},
	{
		id:       "no-latest",
		Source:   "kyverno",
		Policy:   "pinned-images",
		Rule:     "forbid-latest",
		Severity: "high",
		Category: "Supply chain",
		Message:  "Pin a version instead of latest.",
		Path:     "spec/containers/0/image/",
	},
	{
		id:       "owner",
		Source:   "kyverno",
		Policy:   "require-owner",
		Rule:     "owner-label",
		Severity: "medium",
		Category: "Ownership",
		Message:  "Say who owns this with an owner label.",
		Path:     "metadata/labels/owner/",
	},
	{
		id:       "limits",
		Source:   "kyverno",
		Policy:   "memory-limits",
		Rule:     "has-limit",
		Severity: "low",
		Category: "Capacity",
		Message:  "Set a memory limit.",
		Path:     "spec/containers/0/resources/limits/",
	},
}

// failureOn gives the check the rule name and the message that Kyverno has for a kind.
func (k check) failureOn(kind string) check {
	if k.Rule == "" {
		return k
	}
	prefix, template := "autogen-", "spec/template/"
	switch kind {
	case "Pod":
		prefix, template = "", ""
	case "CronJob":
		prefix, template = "autogen-cronjob-", "spec/jobTemplate/spec/template/"
	}
	k.Rule = prefix + k.Rule
	k.Message = fmt.Sprintf("validation error: %s rule %s failed at path /%s%s", k.Message, k.Rule, template, k.Path)
	return k
}

// part is one object of a workload.
type part struct {
	workload
	Kind, Name string
	Replicas   int
	Owner      *metav1.OwnerReference
}

func (p part) App() string             { return p.workload.Name }
func (p part) Stuck() bool             { return p.stuck && p.Kind == "ReplicaSet" }
func (p part) Breaks(rule string) bool { return slices.Contains(strings.Fields(p.breaks), rule) }
func (p part) APIVersion() string      { return typeOf("", p.Kind).APIVersion }

func (c *Cluster) deploy(w workload) {
	if c.objects[named("Namespace", "", w.Namespace)] == nil {
		return
	}
	add := func(p part) *metav1.OwnerReference {
		o := load(c, "workload.yaml", p)
		c.parts = append(c.parts, p)
		c.scan(p)
		return &metav1.OwnerReference{APIVersion: p.APIVersion(), Kind: p.Kind, Name: p.Name, UID: o.meta.UID}
	}
	top := add(part{workload: w, Kind: w.Kind, Name: w.Name, Replicas: w.replicas, Owner: nil})
	if w.Kind != "Deployment" {
		return
	}
	current := add(part{workload: w, Kind: "ReplicaSet", Name: w.Name + "-7f9c4d", Replicas: w.replicas, Owner: top})
	if w.stuck {
		load(c, "stuck", current.Name)
		return
	}
	for i := range w.replicas {
		add(part{workload: w, Kind: "Pod", Name: fmt.Sprintf("%s-%c2v%dq", current.Name, 'k'+i, 5+i), Replicas: 0, Owner: current})
	}
	w.breaks = w.oldBroke
	if w.breaks != "" {
		add(part{workload: w, Kind: "ReplicaSet", Name: w.Name + "-5b8d21", Replicas: 0, Owner: top})
	}
}

type result struct {
	check
	Outcome, Exception string
}

// scan writes an object's report, as the reports controller would.
func (c *Cluster) scan(p part) {
	o := c.objects[named(p.Kind, p.Namespace, p.Name)]
	if o == nil {
		return
	}
	var results []result
	for _, each := range c.currentChecks() {
		r := result{check: each.failureOn(p.Kind), Outcome: "pass"}
		r.Exception = c.excepts(p, each.Policy)
		switch {
		case r.Exception != "":
			r.Outcome = "skip"
		case p.Breaks(each.id):
			r.Outcome = "fail"
		default:
			r.Message = "passed"
		}
		results = append(results, r)
	}
	load(c, "report.yaml", struct {
		part
		UID     string
		Seconds int64
		Results []result
	}{part: p, UID: string(o.meta.UID), Seconds: time.Now().Unix(), Results: results})
}

// excepts names an exception that mentions the policy, the namespace and the workload. That is as much of Kyverno as the demo needs.
func (c *Cluster) excepts(p part, policy string) string {
	for _, o := range c.all(func(o *object) bool {
		return o.resource.Kind == "PolicyException" && o.namespace == "policy-exceptions"
	}) {
		spec := strings.NewReplacer(`\"`, `"`, "'", `"`).Replace(o.text("spec"))
		mentions := func(name string) bool { return strings.Contains(spec, `"`+name+`"`) }
		if mentions(policy) && mentions(p.Namespace) && mentions(p.App()) {
			return o.name
		}
	}
	return ""
}
