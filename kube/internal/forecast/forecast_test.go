package forecast_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
)

// Both policies next run at 18:00, six hours after the test starts.
func legacy(kinds, spec string) f.Change {
	return f.Create(`{apiVersion: kyverno.io/v2, kind: ClusterCleanupPolicy, metadata: {name: sweep},
  spec: {schedule: "0 18 * * *", match: {any: [{resources: {kinds: [%s], namespaces: [payments, monitoring]}}]}, %s}}`, kinds, spec)
}

func deleting(constraints, expression string) f.Change {
	return f.Create(`{apiVersion: policies.kyverno.io/v1, kind: DeletingPolicy, metadata: {name: sweep},
  spec: {schedule: "0 18 * * *", matchConstraints: {%s}, conditions: [{name: mine, expression: %q}]}}`, constraints, expression)
}

func when(key, operator, value string) string {
	return fmt.Sprintf(`conditions: {all: [{key: %q, operator: %s, value: %s}]}`, key, operator, value)
}

func owned(object, kind, owner string) f.Change {
	return func(c *f.Cluster) {
		c.Change(f.Object(object, fmt.Sprintf(`ownerReferences: [{apiVersion: apps/v1, kind: %s, name: %s, uid: %s, controller: true}]`,
			kind, c.Ref(owner).Name, c.Field(owner, "/metadata/uid"))))
	}
}

func running(name, container, image string) f.Change {
	return f.Create(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: payments}, spec: {containers: [{name: %s, image: %q}]}}`,
		name, container, image)
}

// describe has a line for the run, for each object and for each trap.
func describe(t *testing.T, c *f.Cluster) string {
	session := c.Read()
	answer, err := session.PreviewCleanup(t.Context(), kube.PreviewQuestion{Cleaners: session.Snapshot().Cleaners, Kept: true})
	if err != nil {
		t.Fatal(err)
	}
	run := answer.Runs[0]
	lines := []string{run.Summary(), fmt.Sprint(answer.Problems())}
	for _, verdict := range run.Verdicts {
		line := fmt.Sprintf("%s %s: %s", verdict.Name, verdict.Outcome, verdict.Reason)
		if verdict.Sequel != nil {
			line += fmt.Sprintf("; will=%s; %s", verdict.WillDelete, verdict.Consequences())
		}
		lines = append(lines, line)
	}
	for _, trap := range run.Traps() {
		lines = append(lines, fmt.Sprintf("trap %s: %s", trap.Kind, trap.Message))
	}
	return strings.Join(lines, "\n")
}

const (
	pods = `resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods]}]`
	age  = "{{ time_since('', target.metadata.creationTimestamp, '') }}"
)

var (
	pod        = f.Object("pods payments/a", "labels: {stage: done}")
	bare       = f.Object("pods payments/b", "")
	deployment = f.All(f.Object("deployments payments/web", ""),
		owned("replicasets payments/web-1", "Deployment", "deployments payments/web"),
		owned("pods payments/web-1-x", "ReplicaSet", "replicasets payments/web-1"))
	job = f.All(f.Object("jobs payments/import", ""), owned("pods payments/import-x", "Job", "jobs payments/import"))
)

func TestWhatARunDoes(t *testing.T) {
	for name, each := range map[string]struct {
		given f.Given
		says  []string
	}{
		"no conditions": {given: f.Given{pod, legacy("Pod", "")}, says: []string{"a deleted", "will=yes", "trap whole-kind"}},
		"age counts at the next run": {
			given: f.Given{pod, legacy("Pod", when(age, "GreaterThan", "6h30m"))}, says: []string{"a deleted"},
		},
		"too young by then": {given: f.Given{pod, legacy("Pod", when(age, "GreaterThan", "7h30m"))}, says: []string{"a kept", "!trap"}},
		"days":              {given: f.Given{pod, legacy("Pod", when(age, "GreaterThan", "7d"))}, says: []string{"a kept", "so write 168h"}},
		"days in CEL":       {given: f.Given{pod, deleting(pods, "duration('2w') > duration('1h')")}, says: []string{"a error", "so write 336h"}},
		"days as plain text": {
			given: f.Given{pod, legacy("Pod", when("{{ target.metadata.name }}", "Equals", "7d"))}, says: []string{"!trap"},
		},
		"forgotten braces": {
			given: f.Given{pod, legacy("Pod", when("target.status.phase", "NotEquals", "Running"))}, says: []string{"a deleted", "trap always-true"},
		},
		"request.object": {
			given: f.Given{pod, legacy("Pod", when("{{ request.object.kind }}", "Equals", "Pod"))}, says: []string{"a error", "write target"},
		},
		"an error on some": {
			given: f.Given{pod, bare, deleting(pods, "object.metadata.labels.stage == 'done'")},
			says:  []string{"a deleted", "b error", "no field labels", "It still deletes 1 other"},
		},
		"an empty exclude": {given: f.Given{pod, legacy("Pod", "exclude: {}")}, says: []string{"a kept", "trap lists-nothing"}},
		"an exclusion without operations": {
			given: f.Given{pod, deleting(pods+`, excludeResourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods]}]`, "true")},
			says:  []string{"a deleted", "trap excludes-nothing"},
		},
		"a wildcard version": {
			given: f.Given{pod, deleting(strings.Replace(pods, "v1", `"*"`, 1), "true")}, says: []string{"!a deleted", "takes literally"},
		},
		"a version without its group": {
			given: f.Given{deployment, legacy("v1/Deployment", "")}, says: []string{"!web deleted", "write apps/v1/Deployment"},
		},
		"any version":      {given: f.Given{pod, legacy(`"*/Pod"`, "")}, says: []string{"a deleted"}},
		"an unserved kind": {given: f.Given{legacy("Gadget", "")}, says: []string{"deletes nothing", "does not serve"}},
		"a resource filter": {
			given: f.Given{f.Object("pods monitoring/a", ""), legacy("Pod", "")}, says: []string{"a kept: resourceFilters [*/*,monitoring,*]"},
		},
		"unreadable filters": {given: f.Given{pod, legacy("Pod", ""), f.Forbid("configmaps")}, says: []string{"a unknown", "will=unknown"}},
		"unreadable objects": {
			given: f.Given{legacy("Secret", ""), f.Forbid("secrets")}, says: []string{"an unknown number", "secrets: forbidden"},
		},
		"what Kyverno protects": {
			given: f.Given{
				f.Object("pods payments/a", "labels: {app.kubernetes.io/managed-by: kyverno}"),
				f.Flag(f.Cleanup, "--protectManagedResources=true"), legacy("Pod", ""),
			},
			says: []string{"a kept: Kyverno manages it"},
		},
		"an API call": {
			given: f.Given{pod, legacy("Pod", `context: [{name: all, apiCall: {urlPath: /api}}], `+when("{{ all }}", "Equals", "1"))},
			says:  []string{"a unknown", "an API call"},
		},
		"a variable of the first object": {
			given: f.Given{pod, legacy("Pod", `context: [{name: own, variable: {jmesPath: target.metadata.name}}], `+when("{{ own }}", "Equals", "a"))},
			says:  []string{"a unknown", "trap first-object"},
		},
		"images that are left over": {
			given: f.Given{
				running("a", "main", "web:latest"), running("b", "other", "web:1"), running("c", "main", "web:1"),
				legacy("Pod", when("{{ images.containers.main.tag }}", "Equals", "latest")),
			},
			says: []string{"a deleted", "b unknown", "c kept"},
		},
		"the Namespace": {
			given: f.Given{pod, f.Object("pods storefront/b", ""), deleting(pods, "namespaceObject.metadata.name == 'payments' && !has(namespaceObject.kind)")},
			says:  []string{"a deleted", "b kept"},
		},
		"no rights": {
			given: f.Given{deployment, legacy("Deployment", "")},
			says:  []string{"web deleted", "will=no", "RBAC", "dependents with it: 1 Pod, 1 ReplicaSet", "cannot delete 1"},
		},
		"no access reviews": {
			given: f.Given{pod, legacy("Pod", ""), f.Refuse(http.MethodPost, "/subjectaccessreviews", http.StatusForbidden, "no")},
			says:  []string{"a deleted", "will=unknown"},
		},
		"a controller's Pod": {given: f.Given{deployment, legacy("Pod", "")}, says: []string{"ReplicaSet web-1 replaces it"}},
		"an evicted Pod": {
			given: f.Given{deployment, f.Merge("pods payments/web-1-x", "{status: {phase: Failed}}"), legacy("Pod", "")},
			says:  []string{"web-1-x deleted", "!replaces"},
		},
		"a Job's Pods stay": {given: f.Given{job, legacy("Job", "")}, says: []string{"leaves 1 Pod behind"}},
		"unless the policy propagates": {
			given: f.Given{job, legacy("Job", "deletionPropagationPolicy: Background")}, says: []string{"dependents with it: 1 Pod"},
		},
		"a Namespace in use": {
			given: f.Given{pod, legacy("Namespace", "")}, says: []string{"payments deleted", "contents with it: 1 Pod", "trap namespace-in-use"},
		},
		"a claim": {
			given: f.Given{f.Object("persistentvolumeclaims payments/data", ""), legacy("PersistentVolumeClaim", "")},
			says:  []string{"is not bound"},
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) { f.Says(t, describe(t, c), each.says...) })
	}
}

func pause(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
	return session.PlanPause(ctx, session.Snapshot().Cleaners[0].Ref)
}

func TestResumeAndUndoShowThePreviewFirst(t *testing.T) {
	f.Run(t, "a paused policy", f.Given{pod, legacy("Namespace", ""), f.Do(pause)}, func(t *testing.T, c *f.Cluster) {
		f.Says(t, describe(t, c), "payments kept: the policy is paused", "!trap")
		f.Says(t, f.Describe(f.Undo(t.Context(), c.Read())), "Its next run, in", "Namespace payments: it takes", "type: payments")
		time.Sleep(7 * time.Hour)
		session := c.Read()
		f.Says(t, f.Describe(session.PlanResume(t.Context(), session.Snapshot().Cleaners[0].Ref)), "it runs at once", "type: payments")
	})
}

func TestTimelineCountsEachObjectOnceAndAtTheRunThatTakesIt(t *testing.T) {
	given := f.Given{
		f.Expiring("pods payments/a", "90m"), bare, f.Expiring("configmaps payments/no-rights", "90m"),
		legacy("Pod", when(age, "GreaterThan", "10h")), f.Set("clustercleanuppolicies sweep", "/spec/schedule", `"*/10 * * * *"`),
	}
	f.Run(t, "a TTL and a policy on age", given, func(t *testing.T, c *f.Cluster) {
		outlooks := c.Snapshot().Timeline("", time.Now())
		if hour, day := outlooks[0], outlooks[1]; hour.ByTTL != 1 || hour.ByPolicy != 0 || day.ByTTL != 1 || day.ByPolicy != 1 {
			t.Errorf("the timeline is %+v", outlooks)
		}
		c.Change(f.Do(pause))
		if day := c.Snapshot().Timeline("", time.Now())[1]; day.ByPolicy+day.Uncounted != 0 {
			t.Errorf("a paused policy counts: %+v", day)
		}
	})
}
