// Package admission describes Kyverno's installation: its controllers, its
// webhooks, and which namespaces they leave alone.
package admission

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// Component is one of Kyverno's four controllers.
type Component string

// The components, as the chart labels them less "-controller".
const (
	Admission  Component = "admission"
	Background Component = "background"
	Reports    Component = "reports"
	Cleanup    Component = "cleanup"
)

// Components lists the controllers in the order they are shown.
func Components() []Component { return []Component{Admission, Background, Reports, Cleanup} }

const (
	componentLabel = "app.kubernetes.io/component"
	// Selector finds Kyverno's Deployments and Pods under any release name. Up to 1.9 the admission component was "kyverno".
	Selector = componentLabel + " in (admission-controller,background-controller,reports-controller,cleanup-controller,kyverno)"
)

// Controller is one of Kyverno's Deployments.
type Controller struct {
	plan.Meta
	Component      Component
	Desired, Ready int
	Version        string
	Container      string
	ServiceAccount string
	ConfigMap      string
	// MetricsConfigMap says what its metrics leave out.
	MetricsConfigMap string
	Requests         corev1.ResourceList
	PodLabels        map[string]string
	// Autopilot means that GKE Autopilot has admitted it, and Marketplace that a marketplace installed it.
	Autopilot, Marketplace bool
	// RollingOut means that it has more Pods than it wants, which is how Kyverno itself tells a rollout.
	RollingOut bool
	Finalizers []string
	// Trouble is why its Pods are not created.
	Trouble  cause.Trouble
	selector labels.Selector
	args     []string
	env      map[string]string
}

// DecodeController returns nil for another product's Deployment with the same component label.
func DecodeController(kind plan.Ref, raw []byte) (*Controller, error) {
	var wire appsv1.Deployment
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	pod := wire.Spec.Template
	container := kyvernoContainer(pod.Spec.Containers)
	component := Component(strings.TrimSuffix(wire.Labels[componentLabel], "-controller"))
	if component == "kyverno" {
		component = Admission
	}
	if container == nil || !slices.Contains(Components(), component) {
		return nil, nil
	}
	env := map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	return &Controller{
		Meta:             plan.MetaOf(kind, &wire.ObjectMeta),
		Component:        component,
		Desired:          int(ptr.Deref(wire.Spec.Replicas, 1)),
		Ready:            int(wire.Status.ReadyReplicas),
		RollingOut:       wire.Status.Replicas > ptr.Deref(wire.Spec.Replicas, 1),
		Finalizers:       wire.Finalizers,
		Trouble:          cause.OfDeployment(wire.Status.Conditions),
		Version:          imageTag(container.Image),
		Container:        container.Name,
		ServiceAccount:   cmp.Or(pod.Spec.ServiceAccountName, "default"),
		ConfigMap:        cmp.Or(env["INIT_CONFIG"], "kyverno"),
		MetricsConfigMap: cmp.Or(env["METRICS_CONFIG"], "kyverno-metrics"),
		Requests:         container.Resources.Requests,
		PodLabels:        pod.Labels,
		Autopilot:        wire.Annotations["autopilot.gke.io/warden-version"]+wire.Annotations["autopilot.gke.io/resource-adjustment"] != "",
		Marketplace: wire.Labels["olm.owner"] != "" ||
			slices.ContainsFunc(wire.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Application" }),
		selector: match.Compile(wire.Spec.Selector),
		args:     container.Args,
		env:      map[string]string{"forceFailurePolicyIgnore": env["FLAG_FORCE_FAILURE_POLICY_IGNORE"]},
	}, nil
}

// kyvernoContainer looks at the environment first: mirrors rename images, and sidecars come before Kyverno.
func kyvernoContainer(containers []corev1.Container) *corev1.Container {
	i := slices.IndexFunc(containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == "KYVERNO_NAMESPACE" })
	})
	if i < 0 {
		i = slices.IndexFunc(containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "kyverno") })
	}
	if i < 0 {
		return nil
	}
	return &containers[i]
}

// imageTag is Kyverno's version. The version label holds the chart's.
func imageTag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return tag
}

// Minor is N in Kyverno 1.N, or 0 when the controller is absent or its tag is no version.
func (c *Controller) Minor() int { return c.release().Minor() }

func (c *Controller) release() release.Release {
	if c == nil {
		return release.Release{}
	}
	return release.Parse(c.Version)
}

// Flag is the value of a command-line flag, or fallback. As in Go's flag package the last one wins.
func (c *Controller) Flag(name, fallback string) string {
	if c == nil {
		return fallback
	}
	return flagIn(c.args, name, cmp.Or(c.env[name], fallback))
}

func flagIn(args []string, name, fallback string) string {
	value := fallback
	for i, arg := range args {
		key, given, assigned := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case key != name || !strings.HasPrefix(arg, "-"):
		case assigned:
			value = given
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			value = args[i+1]
		default:
			value = "true"
		}
	}
	return value
}

// Enabled reads a boolean flag.
func (c *Controller) Enabled(name string, fallback bool) bool {
	on, err := strconv.ParseBool(c.Flag(name, ""))
	return on || err != nil && fallback
}

// ExceptionsOn reports whether the controller reads PolicyExceptions.
func (c *Controller) ExceptionsOn() bool {
	return c.Enabled("enablePolicyException", c.release().Does(release.ExceptionsOnByDefault))
}

// User is the name under which the controller calls the API server.
func (c *Controller) User() string {
	return "system:serviceaccount:" + c.Namespace + ":" + c.ServiceAccount
}
