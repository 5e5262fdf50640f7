package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// imageObjects has the manifest for each way of creating something with the image IMAGE.
var imageObjects = func() map[string]string {
	const (
		limits    = `resources: {limits: {memory: 64Mi}}`
		container = `{name: app, image: "IMAGE", ` + limits + `}`
		other     = `{name: other, image: "registry.invalid/other:v1", ` + limits + `}`
		template  = `template: {metadata: {labels: {app: a}}, spec: {containers: [` + container + `]}}`
		pod       = `{apiVersion: v1, kind: Pod, metadata: {name: NAME}, spec: {terminationGracePeriodSeconds: 0, `
	)
	return map[string]string{
		"pod":     pod + `containers: [` + container + `]}}`,
		"trusted": `{apiVersion: v1, kind: Pod, metadata: {name: NAME, labels: {trusted: "yes"}}, spec: {containers: [` + container + `]}}`,
		"second":  pod + `containers: [{name: first, image: "HOST/ab:v1", ` + limits + `}, ` + container + `]}}`,
		"secret":  pod + `imagePullSecrets: [{name: pull}], containers: [` + container + `]}}`,
		"init":    pod + `initContainers: [` + container + `], containers: [` + other + `]}}`,
		"deployment": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME},
			spec: {replicas: 0, selector: {matchLabels: {app: a}}, paused: true, ` + template + `}}`,
		"replicationcontroller": `{apiVersion: v1, kind: ReplicationController, metadata: {name: NAME}, spec: {` + template + `}}`,
		"cronjob": `{apiVersion: batch/v1, kind: CronJob, metadata: {name: NAME},
			spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [` + container + `]}}}}}}`,
		"podtemplate": `{apiVersion: v1, kind: PodTemplate, metadata: {name: NAME}, ` + template + `}`,
	}
}()

// imagePatches change the Pod kept, which the policy has admitted, or the Deployment earlier, which it has never seen.
var imagePatches = map[string]struct{ object, subresource, patch string }{
	"label":   {object: "pods kept", patch: `{"metadata": {"labels": {"changed": "yes"}}}`},
	"replace": {object: "pods kept", patch: `{"spec": {"containers": [{"name": "app", "image": "IMAGE"}]}}`},
	"debug": {object: "pods kept", subresource: "ephemeralcontainers",
		patch: `{"spec": {"ephemeralContainers": [{"name": "debug", "image": "IMAGE"}]}}`},
	"earlier": {object: "deployments earlier", patch: `{"metadata": {"labels": {"changed": "yes"}}}`},
}

// imageAnswer is refused, warned or admitted, and for the last two the images that would be stored.
type imageAnswer struct{ verdict, stored, said string }

func (a imageAnswer) String() string { return strings.TrimSpace(a.verdict + " " + a.stored) }

type warningList []string

func (w *warningList) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	// The old kind also warns of each image that it skips.
	if !strings.Contains(text, "skipping image reference") {
		*w = append(*w, text)
	}
}

var storedImage = regexp.MustCompile(`"image":"([^"]*)"`)

func (r *imageRegistry) object(how, name, namespace, image string) string {
	return strings.NewReplacer("NAME", name+", namespace: "+namespace, "IMAGE", r.address(image), "HOST", r.host).Replace(imageObjects[how])
}

// tryImage sends a request such as "init app:v1" as a dry run. The namespace has the name of its policy.
func (c *cluster) tryImage(registry *imageRegistry, namespace, request string) imageAnswer {
	var warnings warningList
	config := rest.CopyConfig(c.server.Config)
	config.WarningHandlerWithContext = &warnings
	client, dryRun := dynamic.NewForConfigOrDie(config), []string{metav1.DryRunAll}
	how, image, _ := strings.Cut(request, " ")
	var stored *unstructured.Unstructured
	var err error
	if change, isPatch := imagePatches[how]; isPatch {
		resource, name, _ := strings.Cut(change.object, " ")
		address := schema.GroupVersionResource{Group: map[string]string{"deployments": "apps"}[resource], Version: "v1", Resource: resource}
		patch := strings.Replace(change.patch, "IMAGE", registry.address(image), 1)
		stored, err = client.Resource(address).Namespace(namespace).Patch(c.t.Context(), name, types.StrategicMergePatchType, []byte(patch),
			metav1.PatchOptions{DryRun: dryRun}, strings.Fields(change.subresource)...)
	} else {
		object := parsed(c.t, registry.object(how, "tried", namespace, image))
		address := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(object.GetKind()) + "s")
		stored, err = client.Resource(address).Namespace(namespace).Create(c.t.Context(), object, metav1.CreateOptions{DryRun: dryRun})
	}
	answer := imageAnswer{verdict: "admitted", said: fmt.Sprint(err, warnings)}
	switch {
	case err != nil && strings.Contains(err.Error(), "denied the request") && strings.Contains(err.Error(), namespace):
		return imageAnswer{verdict: "refused", said: answer.said}
	case err != nil:
		return imageAnswer{verdict: "broken", said: answer.said}
	case strings.Contains(fmt.Sprint(warnings), namespace):
		answer.verdict = "warned"
	}
	delete(stored.Object, "status")
	for _, found := range storedImage.FindAllStringSubmatch(asJSON(stored), -1) {
		answer.stored += strings.TrimPrefix(found[1], registry.host+"/") + " "
	}
	return answer
}
