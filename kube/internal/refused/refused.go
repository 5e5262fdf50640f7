// Package refused reads the denials in workload controllers' FailedCreate Events.
//
// Kyverno writes no Event about an object without a name, which a controller's Pod still is in the mutating webhooks.
// It writes none for a mutate rule that errors either, and never sees what a native policy refuses.
package refused

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// Creation is an object that a controller could not create, because of a policy.
type Creation struct {
	Event, Maker plan.Ref
	// Object has the name "MAKER-*" if the message gives none.
	Object plan.Ref
	At     time.Time
	// Count is a lower bound, since a controller drops Events that come too fast.
	Count int
	// Native means that an admission policy of the API server's refused, which Kyverno may or may not have generated.
	Native bool
	// Family is the prefix of the webhook's name, such as "vpol". It is empty for ClusterPolicy and Policy.
	Family string
	// Namespaced is known only with a Family.
	Namespaced bool
	Reasons    []Reason
}

// Reason is one rule's part in a refusal. The policy has only its name.
type Reason struct {
	Policy, Rule, Message string
	Errored               bool
}

var (
	blockedObject = regexp.MustCompile(`resource (\w+)/[^/\s]*/(\S*) was blocked`)
	namedBySet    = regexp.MustCompile(`[Cc]reate (Pod|Claim) (\S+) (?:for Pod \S+ )?in StatefulSet`)
	failedRule    = regexp.MustCompile(`(?s)^failed to apply policy \S+ rules \[(.*?): (.*)\]$`)
	celWebhook    = regexp.MustCompile(`^(n?)(\w+pol)\.`)
)

// Decode returns nil for an Event about anything else.
func Decode(kind plan.Ref, raw []byte) (*Creation, error) {
	var event corev1.Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return nil, err
	}
	said := errors.New(event.Message)
	refusal := dryrun.RefusalOf(said)
	// A StatefulSet tells of a refused claim twice: once for the claim, and once for its Pod.
	if refusal.By != dryrun.ByKyverno && refusal.By != dryrun.ByNativePolicy || strings.Contains(event.Message, "error: failed to create PVC") {
		return nil, nil
	}
	maker := event.InvolvedObject
	creation := &Creation{
		Event:  plan.MetaOf(kind, &event.ObjectMeta).Ref,
		Maker:  plan.Ref{APIVersion: maker.APIVersion, Kind: maker.Kind, Namespace: maker.Namespace, Name: maker.Name},
		Native: refusal.By == dryrun.ByNativePolicy,
	}
	creation.At, creation.Count = report.LastSeen(&event)
	creation.Object = objectOf(creation.Maker, event.Message)
	denied, _ := api.DeniedBy(said)
	if found := celWebhook.FindStringSubmatch(denied.Webhook); found != nil {
		creation.Namespaced, creation.Family = found[1] != "", found[2]
	}
	for _, denial := range refusal.Denials {
		reason := Reason{Policy: denial.Policy, Rule: denial.Rule, Message: strings.TrimSpace(denial.Message)}
		reason.Errored = creation.Family == "mpol" || strings.Contains(denied.Detail, "olicy "+denial.Policy+" error: ")
		if found := failedRule.FindStringSubmatch(reason.Message); found != nil {
			reason.Rule, reason.Message = found[1], found[2]
		}
		creation.Reasons = append(creation.Reasons, reason)
	}
	return creation, nil
}

var apiVersions = map[string]string{"Pod": "v1", "PersistentVolumeClaim": "v1", "Job": "batch/v1"}

func objectOf(maker plan.Ref, message string) plan.Ref {
	kind, name := "Pod", ""
	if maker.Kind == "CronJob" {
		kind = "Job"
	}
	if found := namedBySet.FindStringSubmatch(message); found != nil {
		kind, name = strings.Replace(found[1], "Claim", "PersistentVolumeClaim", 1), found[2]
	} else if found := blockedObject.FindStringSubmatch(message); found != nil {
		kind, name = found[1], found[2]
	}
	return plan.Ref{APIVersion: apiVersions[kind], Kind: kind, Namespace: maker.Namespace, Name: cmp.Or(name, maker.Name+"-*")}
}

// keptOfPrefix is how much of a generateName the API server keeps.
const keptOfPrefix = 58

// madeUpEnding is a random suffix, with an indexed Job's index before it, or else an ordinal or a CronJob's minute.
var madeUpEnding = regexp.MustCompile(`^((\d+-)?[bcdfghj-np-tv-xz24-9]{5}|\d+)$`)

// Covers reports whether an object is this one, or another attempt of the same controller.
func (c *Creation) Covers(object plan.Ref) bool {
	if object.Kind != c.Object.Kind || object.Namespace != c.Object.Namespace {
		return false
	}
	prefix := c.Maker.Name + "-"
	if object.Kind == "Pod" {
		prefix = prefix[:min(len(prefix), keptOfPrefix)]
	}
	ending, prefixed := strings.CutPrefix(object.Name, prefix)
	return object.Name == c.Object.Name || prefixed && madeUpEnding.MatchString(ending)
}
