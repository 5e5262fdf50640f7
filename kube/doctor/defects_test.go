package doctor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/unstable"
)

var (
	pinsNodes = f.Rule("Pod", "mutate: {patchStrategicMerge: {spec: {nodeSelector: {pool: a}}}}")
	stuckPod  = f.Object("pods payments/old", fmt.Sprintf("deletionTimestamp: %q, finalizers: [example.com/a]", f.Ago(time.Minute)))
	verifies  = f.Rule("Pod", `verifyImages: [{imageReferences: ["*"], failureAction: Enforce}]`)
)

const terms = "/spec/rules/0/match/any/0/resources/"

func registrySays(answer string) f.Change {
	return f.Told("replicasets payments/web-7f9c4d", "FailedCreate", 9, `Error creating: admission webhook "mutate.kyverno.svc-fail" denied the request: `+
		"\n\nresource Pod/payments/ was blocked due to the following policies \n\nteam:\n  check: 'failed to update digest:\n"+
		"    GET https://registry.example.com/v2/a/manifests/1: "+answer+"'\n")
}

func clones(from string, synchronize bool) f.Change {
	return f.Rule("Pod", fmt.Sprintf(
		"generate: {apiVersion: v1, kind: ConfigMap, name: a, synchronize: %t, clone: {namespace: %s, name: bundle}}", synchronize, from))
}

// sendsConfigMaps does what Kyverno does for the kind that a rule generates.
var sendsConfigMaps = f.Set(f.ValidatingHooks, "/webhooks/0/rules/-", `{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}`)

func calls(path string) f.Change {
	return f.Rule("Pod", fmt.Sprintf(`context: [{name: s, apiCall: {urlPath: %q}}], validate: {failureAction: Enforce, message: "{{s}}", deny: {}}`, path))
}

func TestARegistryThatCannotBeRead(t *testing.T) {
	const check = "registry-access"
	play(t, map[string]scene{
		"no credentials": {
			given: f.Given{verifies, registrySays("UNAUTHORIZED")}, check: check,
			says: []string{"no credentials", "imageRegistryCredentials", "existingImagePullSecrets", "Good images are refused"},
		},
		"an image that does not exist":  {given: f.Given{verifies, registrySays("MANIFEST_UNKNOWN")}, check: check},
		"a rule that reads no registry": {given: f.Given{f.Enforces, registrySays("UNAUTHORIZED")}, check: check},
		"a policy that is newer than the error": {
			given: f.Given{registrySays("UNAUTHORIZED"), f.Create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team},
  spec: {rules: [{name: check, verifyImages: [{imageReferences: ["*"]}]}]}}`)},
			check: check,
		},
	})
}

func TestAMutationThatFreezesPods(t *testing.T) {
	const check = "frozen-pods"
	mutated := f.All(f.Object("pods payments/new", ""), f.Merge("pods payments/new", `{spec: {nodeSelector: {pool: a}}}`))
	play(t, map[string]scene{
		"older Pods": {
			given: f.Given{pinsNodes, stuckPod, mutated, f.Object("pods storefront/web", ""), f.Object("pods monitoring/filtered", "")}, check: check,
			says: []string{"Stuck in deletion: payments/old\n", "Frozen: storefront/web\n", "operations: [CREATE]"},
		},
		"every Pod has it": {given: f.Given{pinsNodes, mutated}, check: check, says: []string{"could freeze", "No Pod is known"}},
		"a Pod that it does not select": {
			given: f.Given{pinsNodes, stuckPod, f.Set(f.Team, terms+"selector", "{matchLabels: {a: b}}")}, check: check, says: []string{"!payments/old"},
		},
		"Pods that cannot be read": {
			given: f.Given{pinsNodes, f.Forbid("api/v1/pods")}, check: check, says: []string{"It is unknown which", "!No Pod is known"},
		},
		"CREATE only": {given: f.Given{pinsNodes, stuckPod, f.Set(f.Team, terms+"operations", "[CREATE]")}, check: check},
		"a precondition on the operation": {
			given: f.Given{pinsNodes, stuckPod,
				f.Set(f.Team, "/spec/rules/0/preconditions", `{all: [{key: "{{request.operation}}", operator: Equals, value: CREATE}]}`)},
			check: check,
		},
		"a precondition on the old object": {
			given: f.Given{pinsNodes,
				f.Set(f.Team, "/spec/rules/0/preconditions", `{all: [{key: "{{request.oldObject.kind || ''}}", operator: Equals, value: ""}]}`)},
			check: check,
		},
		"another kind": {given: f.Given{pinsNodes, stuckPod, f.Set(f.Team, terms+"kinds", "[Service]")}, check: check},
	})
}

func TestExplainSaysThatAnUpdateIsRefused(t *testing.T) {
	f.Run(t, "a stuck Pod", f.Given{pinsNodes, stuckPod}, func(t *testing.T, c *f.Cluster) {
		for operation, want := range map[string]string{"UPDATE": "refuses every UPDATE", "CREATE": "!refuses"} {
			answer, err := c.Read().Explain(t.Context(), kube.Question{Object: c.Ref("pods payments/old"), Operation: operation})
			if err != nil {
				t.Fatal(err)
			}
			f.Says(t, answer.Rules[0].Reason, want)
		}
	})
}

func TestASourceThatIsNeverSeen(t *testing.T) {
	const check = "clone-source"
	play(t, map[string]scene{
		"skipped":          {given: f.Given{sendsConfigMaps, clones("kube-system", true)}, check: check, says: []string{"kube-system/bundle", "never sent"}},
		"filtered":         {given: f.Given{sendsConfigMaps, clones("monitoring", true)}, check: check, says: []string{"resourceFilters has"}},
		"judged":           {given: f.Given{sendsConfigMaps, clones("payments", true)}, check: check},
		"not synchronized": {given: f.Given{sendsConfigMaps, clones("kube-system", false)}, check: check},
	})
}

func TestALookupWithoutItsRight(t *testing.T) {
	const check, own = "lookup-rights", "/api/v1/namespaces/{{request.namespace}}/secrets"
	onlyPayments := f.Set(f.Team, terms+"namespaces", "[payments]")
	refers := f.Rule("Pod", `context: [{name: s, globalReference: {name: all}}], validate: {message: "{{s}}", deny: {}}`)
	entry := f.Create(`{apiVersion: kyverno.io/v2, kind: GlobalContextEntry, metadata: {name: all}, spec: {kubernetesResource: {resource: secrets}}}`)
	patches := func(target string) f.Change {
		return f.Rule("Pod", "mutate: {targets: [{apiVersion: v1, kind: ConfigMap, "+target+"}]}")
	}
	inPayments := f.Withhold("background", "get list update", "configmaps", "payments")
	play(t, map[string]scene{
		"at admission": {
			given: f.Given{calls(own), onlyPayments, f.Withhold("admission", "list", "secrets")}, check: check,
			says: []string{"admission controller has no list on secrets in payments.", "request is refused", "admissionController:", "!reports controller"},
		},
		"a Role where the rule applies": {given: f.Given{calls(own), onlyPayments, f.Withhold("admission", "list", "secrets", "payments")}, check: check},
		"in a scan":                     {given: f.Given{calls(own), f.Withhold("reports", "list", "secrets")}, check: check, says: []string{"Background scans"}},
		"no scan":                       {given: f.Given{calls(own), f.Set(f.Team, "/spec/background", "false"), f.Withhold("reports", "list", "secrets")}, check: check},
		"no scan of an UPDATE": {
			given: f.Given{calls(own), f.Set(f.Team, terms+"operations", "[UPDATE]"), f.Withhold("reports", "list", "secrets")}, check: check,
		},
		"reviews that are forbidden": {
			given: f.Given{calls(own), f.Refuse("POST", "subjectaccessreviews", 403, "forbidden")}, check: check,
			says: []string{"could not see everything", "!cannot do its work"},
		},
		"an entry": {given: f.Given{refers, entry, f.Withhold("admission", "watch", "secrets")}, check: check, says: []string{"no watch on secrets"}},
		"no entry": {given: f.Given{refers}, check: check, says: []string{"GlobalContextEntry all does not exist"}},
		"entries that cannot be read": {
			given: f.Given{refers, f.Forbid("globalcontextentries")}, check: check, says: []string{"globalcontextentries.kyverno.io: ", "!all does not exist"},
		},
		"finding clones": {
			given: f.Given{clones("payments", true), f.Withhold("admission", "list", "configmaps")}, check: check, says: []string{"go stale"},
		},
		"targets without a name":      {given: f.Given{patches("namespace: payments"), inPayments}, check: check, says: []string{"no list on configmaps."}},
		"a target in reach of a Role": {given: f.Given{patches("namespace: payments, name: a"), inPayments}, check: "generate-rights"},
		"a target out of a Role's reach": {
			given: f.Given{patches("namespace: storefront, name: a"), inPayments}, check: "generate-rights", says: []string{"no get, update"},
		},
	})
}

func TestTheBackgroundRolesCoverLookups(t *testing.T) {
	rule := f.Rule("Pod", `context: [{name: s, apiCall: {urlPath: /api/v1/namespaces/default/secrets/a}}], generate: {kind: ConfigMap, name: "{{s}}"}`)
	refusal := f.UpdateRequest("a", `cannot get resource "secrets" in API group ""`)
	f.Run(t, "a Secret that is only read", f.Given{rule, refusal}, func(t *testing.T, c *f.Cluster) {
		roles, _ := c.Snapshot().BackgroundRoles()
		f.Says(t, roles, "secrets", "get", "!create")
	})
}

func TestAPolicysDefects(t *testing.T) {
	for want, given := range map[string]f.Given{
		"freezes Pods":        {pinsNodes},
		"clones go stale":     {sendsConfigMaps, clones("kube-system", true)},
		"cannot judge images": {verifies, registrySays("DENIED")},
		"cannot read":         {calls("/api/v1/nodes"), f.Withhold("admission", "list", "nodes")},
	} {
		f.Run(t, want, given, func(t *testing.T, c *f.Cluster) {
			s := c.Snapshot()
			f.Says(t, strings.Join(unstable.Defects(s, s.Policies[0]), "\n"), want)
		})
	}
}
