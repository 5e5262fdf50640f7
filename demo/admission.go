package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	wildcard "github.com/IGLOU-EU/go-wildcard"
	jsonpatch "github.com/evanphx/json-patch/v5"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// podSpecOf finds the Pod in an object, if it has one.
func podSpecOf(o *object) (pod corev1.PodTemplateSpec, has bool) {
	var wire struct {
		Spec struct {
			Template    corev1.PodTemplateSpec
			JobTemplate batchv1.JobTemplateSpec
		}
	}
	switch raw := o.json(); {
	case o.resource.Kind == "Pod":
		_ = json.Unmarshal(raw, &pod)
	case json.Unmarshal(raw, &wire) != nil:
	case o.resource.Kind == "CronJob":
		pod = wire.Spec.JobTemplate.Spec.Template
	default:
		pod = wire.Spec.Template
	}
	return pod, len(pod.Spec.Containers) > 0
}

// fails stands in for the policies' own checks.
func (k check) fails(pod corev1.PodTemplateSpec) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		return map[string]bool{
			"privileged": container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false),
			"registry":   !strings.HasPrefix(container.Image, "registry.example.com/"),
			"tag":        !strings.Contains(container.Image, ":"),
			"no-latest":  strings.HasSuffix(container.Image, ":latest"),
			"owner":      pod.Labels["owner"] == "",
			"limits":     container.Resources.Limits.Memory().IsZero(),
		}[k.id]
	})
}

type override struct {
	Action     string
	Namespaces []string
}

// actions reads from the stored policy what a check does in a namespace: Deny, Warn, both or neither.
func (c *Cluster) actions(k check, namespace string) []string {
	if k.original != nil {
		return c.convertedActions(*k.original, namespace)
	}
	return actionsOf(c.policyOf(k), k.Rule, namespace)
}

func actionsOf(stored *object, ruleName, namespace string) []string {
	var spec struct {
		ValidationActions                []string
		ValidationFailureAction          string
		ValidationFailureActionOverrides []override
		Rules                            []struct {
			Name     string
			Validate struct {
				FailureAction          string
				FailureActionOverrides []override
			}
		}
	}
	if stored == nil || json.Unmarshal(stored.fields["spec"], &spec) != nil {
		return nil
	}
	action, overrides := spec.ValidationFailureAction, spec.ValidationFailureActionOverrides
	for _, rule := range spec.Rules {
		if rule.Name == ruleName {
			action, overrides = cmp.Or(rule.Validate.FailureAction, action), append(overrides, rule.Validate.FailureActionOverrides...)
		}
	}
	for _, each := range overrides {
		if slices.ContainsFunc(each.Namespaces, func(pattern string) bool { return wildcard.Match(pattern, namespace) }) {
			action = each.Action
		}
	}
	if action == "Enforce" {
		return []string{"Deny"}
	}
	return spec.ValidationActions
}

var unjudgedNamespaces = []string{"kube-system", "kube-public", "kube-node-lease", "kyverno", "flux-system", "monitoring"}

// admit does Kyverno's work on a dry run, and then lets the store answer. A violation that the old object has too is let be.
func (c *Cluster) admit(o, old *object, store func(*object) *http.Response) *http.Response {
	pod, has := podSpecOf(o)
	if !has || slices.Contains(unjudgedNamespaces, o.namespace) {
		return store(o)
	}
	if c.down {
		return refuse(http.StatusInternalServerError, `Internal error occurred: failed calling webhook "mutate.kyverno.svc-fail": `+
			`failed to call webhook: no endpoints available for service "kyverno-svc"`)
	}
	before, _ := podSpecOf(cmp.Or(old, &object{key: o.key}))
	subject := part{workload: workload{Namespace: o.namespace, Name: cmp.Or(pod.Labels["app"], o.name)}, Kind: o.resource.Kind}
	var warnings []string
	blocked := map[string]map[string]string{}
	for _, each := range c.currentChecks() {
		if !each.fails(pod) || each.fails(before) || c.excepts(subject, each.Policy) != "" {
			continue
		}
		failure := each.failureOn(o.resource.Kind)
		switch actions := c.actions(each, o.namespace); {
		case slices.Contains(actions, "Deny") && each.Rule == "":
			return deniedBy("vpol.validate.kyverno.svc-fail", "Policy "+each.Policy+" failed: "+each.Message)
		case slices.Contains(actions, "Deny"):
			blocked[each.Policy] = map[string]string{failure.Rule: failure.Message}
		case slices.Contains(actions, "Warn"):
			warnings = append(warnings, fmt.Sprintf(`299 - "Policy %s failed: %s"`, each.Policy, each.Message))
		}
	}
	if len(blocked) > 0 {
		return deniedBy("validate.kyverno.svc-fail", fmt.Sprintf("\n\nresource %s/%s/%s was blocked due to the following policies \n\n%s",
			o.resource.Kind, o.namespace, o.name, must(yaml.Marshal(blocked))))
	}
	response := store(c.mutated(o))
	response.Header["Warning"] = warnings
	return response
}

func deniedBy(webhook, message string) *http.Response {
	return refuse(http.StatusBadRequest, fmt.Sprintf("admission webhook %q denied the request: %s", webhook, message))
}

// mutated applies the policy default-labels.
func (c *Cluster) mutated(o *object) *object {
	pod, _ := podSpecOf(o)
	if !c.labelsPods() || pod.Labels["cluster"] != "" {
		return o
	}
	patch := `{"metadata":{"labels":{"cluster":"demo"}}}`
	if o.resource.Kind != "Pod" {
		patch = `{"spec":{"template":` + patch + `}}`
	}
	if o.resource.Kind == "CronJob" {
		patch = `{"spec":{"jobTemplate":` + patch + `}}`
	}
	return must(decode(must(jsonpatch.MergePatch(o.json(), []byte(patch)))))
}
