package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// liveTurn keeps the live tests apart, since they share one Kyverno.
var liveTurn sync.Mutex

// live is the cluster with a running Kyverno, with the generated namespaces and the user ana.
func live(t *testing.T) *cluster {
	kubeconfig := tool(t, "KYTOP_LIVE_KUBECONFIG")
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	check(t, err)
	config.QPS = -1
	c := nowhere(t)
	liveTurn.Lock()
	t.Cleanup(liveTurn.Unlock)
	c.kubeconfig = kubeconfig
	c.server, err = testcluster.Attach(config)
	check(t, err)
	c.create(generatedNamespaces)
	c.grant("ana", "ana", "", `{apiGroups: ["", apps, batch], resources: [pods, configmaps, deployments, cronjobs], verbs: ["*"]}`)
	return c
}

// servedCEL is the best version of the CEL kinds, or is empty.
func (c *cluster) servedCEL() string {
	groups, err := discovery.NewDiscoveryClientForConfigOrDie(c.server.Config).ServerGroups()
	check(c.t, err)
	for _, group := range groups.Groups {
		if group.Name == "policies.kyverno.io" {
			return group.PreferredVersion.GroupVersion
		}
	}
	return ""
}

// install creates an object for as long as the test runs.
func (c *cluster) install(manifest string) error {
	object := parsed(c.t, manifest)
	if object.GroupVersionKind().Group == "policies.kyverno.io" {
		if object.SetAPIVersion(c.servedCEL()); object.GetAPIVersion() == "" {
			return errors.New("it has no CEL kinds")
		}
	}
	_, err := c.server.Create(object)
	if err == nil {
		c.t.Cleanup(func() { c.remove(addressOf(object)) })
	}
	return err
}

// settle waits until Kyverno has loaded every policy, and then a moment, since nothing tells when the API server has the webhooks.
func (c *cluster) settle() {
	eventually(c.t, func() string {
		if policies := c.json("get policies"); len(policies.matching("ready=<nil>")) > 0 {
			return "some policy is not loaded: " + policies.String()
		}
		return ""
	})
	time.Sleep(12 * time.Second)
}

func (g generator) overrides() string {
	one := func() string {
		return "{action: " + g.pick("Audit", "Enforce") + g.pick(", namespaces: [gen-prod]", ", namespaces: [gen-dev]", "",
			", namespaceSelector: {matchLabels: {tier: prod}}", ", namespaceSelector: {matchLabels: {tier: dev}}",
			", namespaces: [gen-dev], namespaceSelector: {matchLabels: {tier: prod}}") + "}"
	}
	return g.list(2, one)
}

// policyWithModes has two rules, each of which refuses or audits a ConfigMap with the rule's own name.
func (g generator) policyWithModes(name string) string {
	var rules []string
	for _, rule := range []string{"a", "b"} {
		mode := g.some(0.6, "failureAction: Audit | failureAction: Enforce") + ", " + g.some(0.4, "failureActionOverrides: "+g.overrides())
		rules = append(rules, fmt.Sprintf(`{name: %s, match: {any: [{resources: {kinds: [ConfigMap], names: [%s-%[1]s], operations: [CREATE]}}]},
  validate: {deny: {}, %[3]s}}`, rule, name, strings.Trim(mode, ", ")))
	}
	const ownWebhook = `webhookConfiguration: {matchConditions: [{name: all, expression: "true"}]}`
	spec := g.some(0.4, "validationFailureActionOverrides: "+g.overrides(), ownWebhook)
	return fmt.Sprintf(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s},
  spec: {background: false, validationFailureAction: %s, rules: [%s], %s}}`, name, g.pick("Audit", "Enforce"), strings.Join(rules, ", "), spec)
}

func TestModesAgreeWithLiveKyverno(t *testing.T) {
	c, g := live(t), seeded()
	policies := map[string]string{}
	for i := range 60 {
		name := fmt.Sprintf("m%02d", i)
		if manifest := g.policyWithModes(name); c.install(manifest) == nil {
			policies[name] = manifest
		}
	}
	c.settle()
	counts := map[string]int{}
	for _, namespace := range []string{"gen-prod", "gen-dev"} {
		configMaps, _ := c.find("configmaps " + namespace + "/")
		refused := func(name string) bool {
			object := parsed(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}")
			var err error
			// A call of a webhook may fail when many are first made at once.
			eventually(t, func() string {
				_, err = configMaps.Create(t.Context(), object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				if err != nil && !strings.Contains(err.Error(), "was blocked due to") {
					return err.Error()
				}
				return ""
			})
			return err != nil
		}
		for _, item := range c.json("get policies --effective-in " + namespace).items {
			name, mode := item["name"].(string), item["mode"].(string)
			if policies[name] == "" {
				continue
			}
			counts[mode]++
			observed := map[[2]bool]string{{true, true}: "Enforce", {false, false}: "Audit"}[[2]bool{refused(name + "-a"), refused(name + "-b")}]
			if observed = cmp.Or(observed, "Mixed"); mode != "Uncertain" && mode != observed {
				t.Errorf("in %s kytop says %s, and Kyverno does %s:\n%s", namespace, mode, observed, policies[name])
			}
		}
	}
	t.Logf("the answers were %v", counts)
	if min(counts["Audit"], counts["Enforce"], counts["Mixed"]) < 5 {
		t.Errorf("too few answers are decided: %v", counts)
	}
}

// TestRefusedDeletesAgreeWithLiveKyverno compares willDelete with what the cleanup controller then does.
func TestRefusedDeletesAgreeWithLiveKyverno(t *testing.T) {
	c := live(t)
	c.grant("cleans-configmaps", "kyverno-cleanup-controller", "", `{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, delete]}`)
	const keep = `{any: [{key: "{{ request.object.data.keep }}", operator: Equals, value: always}]}`
	rules := map[string]string{
		"any":     `validate: {failureAction: Enforce, deny: {}}`,
		"data":    `validate: {failureAction: Enforce, deny: {conditions: ` + keep + `}}`,
		"before":  `preconditions: ` + keep + `, validate: {failureAction: Enforce, deny: {}}`,
		"new":     `validate: {failureAction: Enforce, cel: {expressions: [{expression: "object.data.keep != 'always'"}]}}`,
		"old":     `validate: {failureAction: Enforce, cel: {expressions: [{expression: "oldObject.data.keep != 'always'"}]}}`,
		"each":    `validate: {failureAction: Enforce, foreach: [{list: request.object.metadata.managedFields, deny: {}}]}`,
		"pattern": `validate: {failureAction: Enforce, pattern: {data: {other: x}}}`,
		"audit":   `validate: {failureAction: Audit, deny: {}}`,
		"empty":   `exclude: {any: [{resources: {namespaces: []}}]}, validate: {failureAction: Enforce, deny: {}}`,
		"user": `exclude: {any: [{subjects: [{kind: ServiceAccount, namespace: kyverno, name: kyverno-cleanup-controller}]}]},
  validate: {failureAction: Enforce, deny: {}}`,
	}
	policies := map[string]string{}
	for name, rule := range rules {
		policies[name] = fmt.Sprintf(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: keeps-%s}, spec: {background: false,
  rules: [{name: r, match: {any: [{resources: {kinds: [ConfigMap], names: [%[1]s-*], operations: [DELETE]}}]}, %s}]}}`, name, rule)
	}
	for name, subject := range map[string]string{"cel": "oldObject", "celnew": "object"} {
		if c.servedCEL() != "" {
			policies[name] = fmt.Sprintf(`{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: keeps-%s}, spec: {
  validationActions: [Deny], failurePolicy: Ignore, matchConditions: [{name: own, expression: "request.name.startsWith('%[1]s-')"}],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps]}]},
  validations: [{expression: "%s.data.keep != 'always'"}]}}`, name, subject)
		}
	}
	for name := range policies {
		for ending, data := range map[string]string{"always": "{keep: always}", "never": "{keep: never}", "bare": "null"} {
			check(t, c.install(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, data: %s,
  metadata: {name: %s-%s, namespace: gen-dev, labels: {%s: 1h}}}`, data, name, ending, ttlLabel)))
		}
	}
	for _, manifest := range policies {
		check(t, c.install(manifest))
	}
	c.settle()
	foreseen := c.json("get ttl -n gen-dev").count(0, "willDelete=unknown")
	for _, item := range foreseen.items {
		c.patch("configmaps gen-dev/"+item["name"].(string), `{metadata: {labels: {%s: 1s}}}`, ttlLabel)
	}
	exists := func(item map[string]any) bool {
		return c.field("configmaps gen-dev/"+item["name"].(string), "/metadata/uid") != ""
	}
	eventually(t, func() string {
		if i := slices.IndexFunc(foreseen.matching("willDelete=yes"), exists); i >= 0 {
			return fmt.Sprint("Kyverno has not deleted ", foreseen.matching("willDelete=yes")[i])
		}
		return ""
	})
	time.Sleep(3 * time.Second)
	for _, item := range foreseen.matching("willDelete=no") {
		if !exists(item) {
			t.Errorf("Kyverno has deleted %v", item)
		}
	}
	t.Logf("%d objects went and %d stayed, as foreseen.", len(foreseen.matching("willDelete=yes")), len(foreseen.matching("willDelete=no")))
}

func TestDryRunsChangeNothingOnLiveKyverno(t *testing.T) {
	c := live(t)
	if c.servedCEL() == "" {
		t.Skip("this Kyverno has no CEL kinds")
	}
	check(t, c.install(`{apiVersion: policies.kyverno.io/v1, kind: GeneratingPolicy, metadata: {name: companion}, spec: {
  evaluation: {synchronize: {enabled: true}},
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]},
  generate: [{expression: "generator.Apply('gen-dev', [{'apiVersion': dyn('v1'), 'kind': dyn('ConfigMap'), 'metadata': dyn({'name': object.metadata.name})}])"}]}}`))
	c.settle()
	account := func(name string) string {
		return `{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: gen-dev, name: ` + name + `, labels: {` + ttlLabel + `: 1s}}}`
	}
	generated := func(name string) {
		check(t, c.install(account(name)))
		eventually(t, func() string {
			if c.field("configmaps gen-dev/"+name, "/metadata/uid") == "" {
				return "nothing was generated for " + name
			}
			return ""
		})
	}
	generated("real")
	before := c.field("configmaps gen-dev/real", "/metadata/uid")
	time.Sleep(2 * time.Second)
	c.run("try --readonly -f " + c.write("account.yaml", account("tried"))).omits("denied  ")
	c.run("ttl prune -n gen-dev --kind serviceaccount --dry-run").exits(0, "ServiceAccount gen-dev/real")
	// Kyverno has got past the dry runs once it has acted on a later request.
	generated("later")
	time.Sleep(3 * time.Second)
	c.expect("configmaps gen-dev/real", "/metadata/uid", before)
	c.alive(false, "configmaps gen-dev/tried")
}
