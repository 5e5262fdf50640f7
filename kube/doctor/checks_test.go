package doctor_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/lists"
)

// finding is a state and what one check says of it, in any of a finding's fields.
type finding struct {
	given f.Given
	says  string
}

const budget = "poddisruptionbudgets kyverno/kyverno-admission-controller"

func crd(name string) string { return "crd " + name }

// everyCheck has a state for each check, by the check's name.
var everyCheck = map[string]finding{
	"blocking":         {given: f.Given{f.Audits, f.Down}, says: "Policies behind it: team"},
	"orphaned-webhook": {given: f.Given{f.Uninstalled}, says: "webhooks prune"},
	"stuck-namespace": {
		given: f.Given{
			f.Down, f.Merge("namespaces payments", `{metadata: {deletionTimestamp: %q}, status: {phase: Terminating}}`, f.Ago(time.Hour)),
		},
		says: "payments is stuck in Terminating behind webhook",
	},
	"stuck-uninstall": {
		given: f.Given{f.Merge(f.Admission, `{metadata: {deletionTimestamp: %q, finalizers: [kyverno.io/webhooks]}}`, f.Ago(0))},
		says:  "kubectl patch",
	},
	"bypassed":        {given: f.Given{f.Enforces, f.Remove(f.ValidatingHooks)}, says: "NOT ENFORCING 1 policy"},
	"ca-expiry":       {given: f.Given{func(*f.Cluster) { time.Sleep(300 * 24 * time.Hour) }}, says: "expires"},
	"unreachable":     {given: f.Given{f.FailedCall("x509: certificate signed by unknown authority")}, says: "caBundle"},
	"stuck-rollout":   {given: f.Given{f.RollingOut}, says: "rollout undo"},
	"manual-webhooks": {given: f.Given{f.Flag(f.Admission, "--autoUpdateWebhooks=false")}, says: "never updates them"},
	"health-lease":    {given: f.Given{f.Silent}, says: "10m"},
	"webhook-fight": {
		given: f.Given{func(c *f.Cluster) {
			// The demo counts a generation only for a change of spec.
			for i := range 7 {
				time.AfterFunc(time.Duration(i)*200*time.Millisecond, func() { f.Merge(f.MutatingHooks, `{spec: {write: %d}}`, i)(c) })
			}
		}},
		says: "kyverno-resource-mutating-webhook-cfg",
	},
	"ungenerated": {given: f.Given{f.OldNamespace("lab"), f.DeniesByDefault}, says: "is newer than 1 of them"},
	"cold-start": {
		given: f.Given{f.Object("daemonsets payments/cni", ""),
			f.Merge("daemonsets payments/cni", `{spec: {template: {spec: {priorityClassName: system-node-critical}}}}`)},
		says: "payments/cni",
	},
	"inert-policy": {
		given: f.Given{f.Enforces, f.Set(f.Team, "/spec/rules/0/match/any/0/resources/namespaces", "[kube-system]")}, says: "is skipped",
	},
	"mutation-errors": {
		given: f.Given{f.Rule("Pod", "mutate: {patchStrategicMerge: {}}"), f.Result("pods payments/web", "check", "error", 0)},
		says:  `"failurePolicy":"Ignore"`,
	},
	"generate-rights": {
		given: f.Given{f.Rule("Pod", "generate: {apiVersion: v1, kind: Secret, name: pull}"), withoutRights(f.Background)},
		says:  "get, create on secrets",
	},
	"frozen-pods":     {given: f.Given{pinsNodes, stuckPod}, says: "payments/old"},
	"registry-access": {given: f.Given{verifies, registrySays("TOOMANYREQUESTS")}, says: "higher limit"},
	"clone-source":    {given: f.Given{sendsConfigMaps, clones("kube-system", true)}, says: "Move the source"},
	"lookup-rights":   {given: f.Given{calls("/api/v1/nodes"), f.Withhold("admission", "list", "nodes")}, says: "verbs: [list]"},
	"cleanup-trap":    {given: f.Given{f.Cleaner("0 4 1 1 *", "pods")}, says: "write v1/Pod"},
	"cleanup-sweep":   {given: f.Given{f.Cleaner("0 4 1 1 *", "Pod"), f.Object("pods payments/a", "")}, says: "cleanup pause"},
	"background-errors": {
		given: f.Given{f.Rule("Pod", "generate: {apiVersion: v1, kind: ConfigMap}"), f.UpdateRequest("a", "source resource not found")},
		says:  "source resource not found",
	},
	"condition-errors": {
		given: f.Given{
			f.CEL("labels", "Audit"), f.Merge("vpol labels", `{spec: {matchConditions: [{name: web, expression: "object.metadata.name == 'web'"}]}}`),
			f.Set(f.ValidatingHooks, "/webhooks/-", `{name: vpol.validate.kyverno.svc-fail-finegrained-labels, failurePolicy: Fail,
  clientConfig: {service: {namespace: kyverno, name: kyverno-svc, path: /vpol/labels}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, DELETE], resources: [pods]}],
  matchConditions: [{name: web, expression: "object.metadata.name == 'web'"}]}`),
		},
		says: "the DELETE of any Pod",
	},
	"recreated-objects": {
		given: f.Given{f.Create(`{apiVersion: policies.kyverno.io/v1, kind: GeneratingPolicy, metadata: {name: quota},
  spec: {evaluation: {synchronize: {enabled: true}}, generate: [{expression: "request.userInfo.username != ''"}]}}`)},
		says: "may not come back",
	},
	"exception-errors": {
		given: f.Given{f.CEL("labels", "Deny"), f.Create(`{apiVersion: policies.kyverno.io/v1, kind: PolicyException,
  metadata: {name: old, namespace: policy-exceptions}, spec: {policyRefs: [{kind: ValidatingPolicy, name: labels}],
  matchConditions: [{name: old, expression: "object != null && object.metadata.name == 'web'"}]}}`)},
		says: "has(object.metadata)",
	},
	"exception-outlived": {
		given: f.Given{f.CEL("payments/labels", "Deny"),
			f.Merge("nvpol payments/labels", `{metadata: {annotations: {kytop/reloaded: "1 policy-exceptions/gone"}}}`)},
		says: "policy-exceptions/gone",
	},
	"replicas": {
		given: f.Given{f.Merge(f.Cleanup, `{spec: {replicas: 0}, status: {readyReplicas: 0}}`)},
		says:  "kubectl scale --replicas=1",
	},
	"one-node": {
		given: f.Given{
			f.Set("pods kyverno/kyverno-admission-controller-6d5f7b-9wq7n", "/spec/nodeName", "node-0"),
			f.Set("pods kyverno/kyverno-admission-controller-6d5f7b-t5m8c", "/spec/nodeName", "node-0"),
		},
		says: "node-0",
	},
	"disruption-budget": {given: f.Given{f.Set(budget, "/spec/minAvailable", "0")}, says: "protects nothing"},
	"resource-requests": {
		given: f.Given{f.Unset(f.Reports, "/spec/template/spec/containers/0/resources")},
		says:  "requests no cpu or memory",
	},
	"version-skew":        {given: f.Given{f.Version(f.Reports, "v1.18.0")}, says: "v1.18.0"},
	"platform-namespaces": {given: f.Given{f.Object("namespaces gke-managed-cim", "")}, says: "- gke-managed-cim"},
	"selector-drift":      {given: f.Given{f.Merge(f.Config, `{data: {webhooks: "{}"}}`)}, says: "kube-system"},
	"ignored-selector": {
		given: f.Given{
			f.Version(f.Admission, "v1.13.0"),
			f.Merge(f.Config, `{data: {webhooks: '[{}, {"objectSelector": {"matchLabels": {"a": "b"}}}]'}}`),
		},
		says: "only the first entry",
	},
	"slow-admission": {
		given: f.Given{f.Enforces, f.Replicas(f.Evaluations("team", 10, 8))},
		says:  "team has a p99 of",
	},
	"failing-open": {
		given: f.Given{f.Enforces, f.Server(`apiserver_admission_webhook_fail_open_count{name="validate.kyverno.svc-fail"} 4`)},
		says:  "4 requests went past team unjudged",
	},
	"wildcard-load": {
		given: f.Given{f.Rule(`"*"`, "validate: {deny: {}}"), f.Replicas(f.Reviews("Lease", true, 900, 0.01))},
		says:  "The wildcard kinds of team draw 100%",
	},
	"outage-rehearsal": {says: "would stop"},
	"ttl-controller":   {given: f.Given{f.Expiring("pods payments/debug", "2h"), f.Remove(f.Cleanup)}, says: "cleanupController.enabled"},
	"ttl-refused": {
		given: f.Given{f.Protects, f.Expiring("pods payments/old", "2h"), f.Merge("pods payments/old", "{spec: {hostname: kept}}")},
		says:  "operations: [CREATE, UPDATE]",
	},
	"ttl-rights": {given: f.Given{f.Expiring("configmaps payments/notes", "2h")}, says: "rbac cleanup"},
	"ttl-value":  {given: f.Given{f.Expiring("pods payments/debug", "1month")}, says: `payments/debug's TTL "1month" is invalid`},
	"ttl-annotation": {
		given: f.Given{f.Object("pods payments/debug", "annotations: {cleanup.kyverno.io/ttl: 2h}")},
		says:  "must be a label",
	},
	"rbac-near-miss": {
		given: f.Given{f.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: sweep},
  roleRef: {kind: ClusterRole, name: sweep}, subjects: [{kind: ServiceAccount, name: kyverno-cleanup-controller, namespace: kyverno}]}`)},
		says: "ClusterRole sweep, which does not exist",
	},
	"cleanup-policy":  {given: f.Given{f.Cleaner("0 4 1 1 *", "Secret")}, says: "sweep does not work as written"},
	"reports-rights":  {given: f.Given{f.Rule("Service", "validate: {deny: {}}"), withoutRights(f.Reports)}, says: "extraResources"},
	"reports-stopped": {given: f.Given{f.Audits, f.Merge(f.Reports, `{status: {readyReplicas: 0}}`)}, says: "is not running"},
	"backlog": {
		given: f.Given{func(c *f.Cluster) {
			for i := range kube.LargeBacklog {
				f.Object(fmt.Sprint("updaterequests kyverno/ur-", i), "")(c)
			}
		}},
		says: "1000 updaterequests",
	},
	"crd-versions": {
		given: f.Given{f.Remove(crd("namespacedmutatingpolicies.policies.kyverno.io"))},
		says:  "namespacedmutatingpolicies",
	},
	"stored-versions": {
		given: f.Given{f.Set(crd("policyexceptions.kyverno.io"), "/status/storedVersions", "[v2beta1, v2]")},
		says:  "v2beta1",
	},
	"crd-keep": {
		given: f.Given{f.Unset(crd("validatingpolicies.policies.kyverno.io"), "/metadata/annotations")},
		says:  "kyverno-api:",
	},
	"legacy-kinds": {given: f.Given{f.Audits}, says: "ClusterPolicy team"},
	"deprecated-action": {
		given: f.Given{f.Rule("Pod", "validate: {deny: {}}"), f.Set(f.Team, "/spec/validationFailureAction", "Enforce")},
		says:  "policy migrate",
	},
}

// withoutRights runs a controller as the one ServiceAccount that the demo holds back.
func withoutRights(deployment string) f.Change {
	return f.Set(deployment, "/spec/template/spec/serviceAccountName", "not-the-cleanup-controller")
}

func said(findings []doctor.Finding, check string) string {
	var text []string
	for _, found := range findings {
		if found.Check == check {
			text = append(text, found.Subject, found.Message, found.Evidence, found.Consequence, found.Fix)
		}
	}
	return strings.Join(text, "\n")
}

func TestEachCheckFindsItsFault(t *testing.T) {
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)`").FindAllStringSubmatch(doctor.Reference(), -1) {
		check := row[1]
		each, listed := everyCheck[check]
		if strings.HasPrefix(check, "remove-") {
			continue
		}
		if !listed {
			t.Errorf("there is no state for the check %s", check)
			continue
		}
		f.Run(t, check, each.given, func(t *testing.T, c *f.Cluster) {
			findings, problems := doctor.Examine(c.Snapshot(), time.Now())
			f.Says(t, said(findings, check), each.says)
			if len(problems) > 0 {
				t.Errorf("the answer is incomplete: %v", problems)
			}
		})
	}
}

func TestAHealthyInstallHasOnlyTheRehearsal(t *testing.T) {
	f.Run(t, "readable", nil, func(t *testing.T, c *f.Cluster) {
		if findings, _ := doctor.Examine(c.Snapshot(), time.Now()); len(findings) != 1 || findings[0].Check != "outage-rehearsal" {
			t.Errorf("the findings are %+v", findings)
		}
	})
}

func TestACheckThatCannotReadSaysSo(t *testing.T) {
	f.Run(t, "no endpoints", f.Given{f.Down, f.Forbid("endpointslices")}, func(t *testing.T, c *f.Cluster) {
		findings, problems := doctor.Examine(c.Snapshot(), time.Now())
		f.Says(t, said(findings, "blocking"), "could not run", "!BLOCKING NOW")
		f.Says(t, fmt.Sprint(problems), "endpointslices")
	})
}

func TestRemovalListsWhatRemains(t *testing.T) {
	for check, each := range map[string]finding{
		"remove-backup":      {given: f.Given{f.Audits}, says: "kytop backup"},
		"remove-controllers": {says: "kyverno-admission-controller"},
		"remove-webhooks":    {given: f.Given{f.Uninstalled}, says: "webhooks prune"},
		"remove-crds":        {says: "clusterpolicies.kyverno.io"},
		"remove-namespace":   {given: f.Given{f.Object("configmaps kyverno/someone-elses", "")}, says: "someone-elses"},
	} {
		f.Run(t, check, each.given, func(t *testing.T, c *f.Cluster) {
			session := c.Connect(kube.Options{Feeds: doctor.RemovalFeeds, Once: true})
			findings, _ := doctor.VerifyRemoval(session.Snapshot(), time.Now())
			f.Says(t, said(findings, check), each.says)
		})
	}
}

func TestTheBacklogWarnsBeforeKyvernoDropsRequests(t *testing.T) {
	for count, want := range map[int]string{1: "", 2: "warning", 4: "critical"} {
		given := f.Given{f.Merge(f.Config, `{data: {updateRequestThreshold: "4"}}`)}
		for i := range count {
			given = append(given, f.UpdateRequest(fmt.Sprint("ur-", i), ""))
		}
		f.Run(t, fmt.Sprint(count), given, func(t *testing.T, c *f.Cluster) {
			findings, _ := doctor.Examine(c.Snapshot(), time.Now())
			if got := lists.Find(findings, func(each doctor.Finding) bool { return each.Check == "backlog" }); got.Severity != want {
				t.Errorf("got %+v, want %q", got, want)
			}
		})
	}
}
