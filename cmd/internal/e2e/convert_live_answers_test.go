package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// reply is what the API server said to a request.
type reply struct {
	// refusal is a webhook's. fault is any other error that keeps the request from getting through admission.
	refusal, fault string
	warnings       []string
}

func (c *cluster) send(request liveRequest) reply {
	config := rest.CopyConfig(c.server.Config)
	config.Impersonate = liveUsers[request.user]
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return reply{fault: err.Error()}
	}
	address := config.Host + request.path
	if !strings.Contains(address, "/exec?") {
		address += "?dryRun=All"
	}
	message, err := http.NewRequestWithContext(c.t.Context(), request.method, address, strings.NewReader(request.body))
	if err != nil {
		return reply{fault: err.Error()}
	}
	message.Header.Set("Content-Type", map[bool]string{true: "application/json-patch+json", false: "application/json"}[request.method == http.MethodPatch])
	response, err := client.Do(message)
	if err != nil {
		return reply{fault: err.Error()}
	}
	defer response.Body.Close()
	var said reply
	warnings, _ := utilnet.ParseWarningHeaders(response.Header["Warning"])
	for _, warning := range warnings {
		said.warnings = append(said.warnings, warning.Text)
	}
	var status metav1.Status
	body, _ := io.ReadAll(response.Body)
	_ = json.Unmarshal(body, &status)
	switch {
	// These two are found out only after admission.
	case response.StatusCode < http.StatusBadRequest, status.Reason == metav1.StatusReasonAlreadyExists, status.Reason == metav1.StatusReasonNotFound:
	case strings.Contains(status.Message, "denied the request"):
		said.refusal = status.Message
	default:
		said.fault = string(body)
	}
	return said
}

// sendAll warms up and tries again after a fault. A first call of many webhooks at once can fail, and under Ignore that looks like a pass.
func (c *cluster) sendAll(requests []liveRequest) []reply {
	const senders, attempts, warmUp = 3, 3, 4
	for _, request := range requests[:min(warmUp, len(requests))] {
		c.send(request)
	}
	replies := make([]reply, len(requests))
	var next atomic.Int64
	var group sync.WaitGroup
	for range senders {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(requests); i = int(next.Add(1)) - 1 {
				for range attempts {
					if replies[i] = c.send(requests[i]); replies[i].fault == "" {
						break
					}
				}
			}
		})
	}
	group.Wait()
	return replies
}

var canaries atomic.Int64

const (
	onOwnWebhook = `matchConditions: [{name: own, expression: "true"}]`
	oldCanary    = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: NAME}, spec: {background: false, emitWarning: true,
  rules: [{name: r, match: {any: [{resources: {kinds: [LimitRange]}}]}, validate: {deny: {}}}], webhookConfiguration: {failurePolicy: Ignore, `
	newCanary = `{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: NAME}, spec: {validationActions: [Warn],
  failurePolicy: Ignore, evaluation: {background: {enabled: false}}, validations: [{expression: "false"}], ` + onOwnWebhook + `,
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [limitranges]}]}}}`
)

// awaitOld needs two canaries: one shows that the API server has the webhooks, and the other that Kyverno's cache has the policies.
func (c *cluster) awaitOld() {
	c.awaitCanary(oldCanary + onOwnWebhook + "}}}")
	c.awaitCanary(oldCanary + "}}}")
}

func (c *cluster) awaitNew() { c.awaitCanary(newCanary) }

// awaitCanary installs one more policy. Once that warns, those before it are in force.
func (c *cluster) awaitCanary(manifest string) {
	name := fmt.Sprintf("canary-%05d", canaries.Add(1))
	eventually(c.t, func() string { return complaintOf(c.install(strings.Replace(manifest, "NAME", name, 1))) })
	eventually(c.t, func() string {
		time.Sleep(200 * time.Millisecond)
		said := c.send(liveRequest{method: http.MethodPost, path: "/api/v1/namespaces/gen-other/limitranges", body: `{"metadata": {"name": "canary"}}`})
		if !strings.Contains(fmt.Sprint(said.warnings), name) {
			return fmt.Sprintf("%s is not in force: %+v", name, said)
		}
		return ""
	})
}

// ruleName is such as g12/r0.
type ruleName string

func ruleNamed(policy, rule string) ruleName {
	return ruleName(policy + "/" + strings.TrimPrefix(strings.TrimPrefix(rule, "autogen-"), "cronjob-"))
}

var (
	oldWarning = regexp.MustCompile(`^policy (g\d+)\.([\w-]+): `)
	newVerdict = regexp.MustCompile(`Policy ([\w-]+) (?:failed|error): `)
	// oldError tells an error from a failure. A refusal lists both, though under Ignore only a failure refuses.
	oldError = regexp.MustCompile(`failed to (check deny|evaluate|load context|process)|variable substitution failed|execution error`)
)

// failedOld lists the rules that refused a request, or that warned of it if their policy only audits.
func failedOld(said reply, policies map[string]livePolicy) (map[ruleName]bool, error) {
	failed := map[ruleName]bool{}
	for _, warning := range said.warnings {
		found := oldWarning.FindStringSubmatch(warning)
		if found != nil && policies[found[1]].warns && (!policies[found[1]].ignoresErrors || !oldError.MatchString(warning)) {
			failed[ruleNamed(found[1], found[2])] = true
		}
	}
	_, listed, isListed := strings.Cut(said.refusal, "due to the following policies")
	var messages map[string]map[string]string
	if err := yaml.Unmarshal([]byte(listed), &messages); err != nil || said.refusal != "" && !isListed {
		return nil, fmt.Errorf("cannot read the refusal %s", said.refusal)
	}
	for policy, rules := range messages {
		for rule, message := range rules {
			if !policies[policy].ignoresErrors || !oldError.MatchString(message) {
				failed[ruleNamed(policy, rule)] = true
			}
		}
	}
	return failed, nil
}

// failedNew is failedOld for the successors, whose rules it finds by their names.
func failedNew(said reply, origins map[string]ruleName) map[ruleName]bool {
	failed := map[ruleName]bool{}
	for _, found := range newVerdict.FindAllStringSubmatch(said.refusal+strings.Join(said.warnings, "\n"), -1) {
		failed[origins[found[1]]] = true
	}
	return failed
}
