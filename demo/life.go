package demo

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

// Run lets time pass in the cluster until the context ends.
func (c *Cluster) Run(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for second := 1; ; second++ {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			c.tick(second, now.UTC())
		}
	}
}

// The schedule, in seconds since the start. The crash and the denials repeat in each cycle.
const (
	renewEvery  = 3
	rescanEvery = 600

	cycle          = 90
	crashAt        = 12
	recoverAt      = 32
	firstDenialAt  = 24
	secondDenialAt = 69

	experimentEvery = 25
	experimentAt    = 8
)

// flakyReplica is the admission Pod that crashes.
const flakyReplica = 2

func (c *Cluster) tick(second int, now time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.reap(now)
	c.register()
	c.rescan(second%rescanEvery == 0)
	if second%renewEvery == 0 {
		c.renew(now)
		c.sample(now)
	}
	if c.frozen {
		return
	}
	restarts := second/cycle + 1
	switch second % cycle {
	case crashAt:
		c.setReplica(flakyReplica, false, restarts)
	case recoverAt:
		c.setReplica(flakyReplica, true, restarts)
		c.revived = now
	case firstDenialAt, secondDenialAt:
		c.deny(second)
	}
	if second%experimentEvery == experimentAt {
		number := second / experimentEvery
		faults := []string{"owner", "privileged", "no-latest limits", "registry"}
		c.deploy(workload{
			Kind:      "Pod",
			Namespace: "sandbox-blue",
			Name:      fmt.Sprintf("experiment-%d", number+1),
			breaks:    faults[number%len(faults)],
			TTL:       "70s",
		})
	}
}

// reap does the cleanup controller's work. What was overdue at the start is left for the user to try deleting.
func (c *Cluster) reap(now time.Time) {
	for _, o := range c.all(func(o *object) bool { return slices.Contains(cleanable, o.resource.Plural) }) {
		value := o.meta.Labels[ttlLabel]
		deadline, _ := time.Parse(ttlLayout, value)
		if length, err := strfmt.ParseDuration(value); err == nil {
			deadline = o.meta.CreationTimestamp.Add(length)
		}
		if c.objects[named("Deployment", "kyverno", "kyverno-cleanup-controller")] != nil && deadline.After(c.started) &&
			now.After(deadline) {
			c.remove(o.key)
		}
	}
	c.parts = slices.DeleteFunc(c.parts, func(p part) bool { return c.objects[named(p.Kind, p.Namespace, p.Name)] == nil })
}

// rescan rewrites the reports on schedule, and when the policies or the exceptions have changed.
func (c *Cluster) rescan(due bool) {
	var now []string
	for _, o := range c.all(func(o *object) bool { return slices.Contains(scannedKinds, o.resource.Kind) }) {
		now = append(now, fmt.Sprint(o.meta.UID, o.meta.Generation))
	}
	slices.Sort(now)
	if due || !slices.Equal(now, c.scannedFor) {
		for _, p := range c.parts {
			c.scan(p)
		}
	}
	c.scannedFor = now
}

var scannedKinds = []string{"ClusterPolicy", "ValidatingPolicy", "PolicyException"}

func (c *Cluster) renew(now time.Time) {
	for _, each := range controllers {
		if !c.down || each.Component != "admission" {
			c.merge(named("Lease", "kyverno", each.Lease), `{"spec":{"renewTime":%q}}`, now.Format(metav1.RFC3339Micro))
		}
	}
	if !c.down {
		c.merge(named("Lease", "kyverno", "kyverno-health"), `{"metadata":{"annotations":{"kyverno.io/last-request-time":%q}}}`,
			now.Format(time.RFC3339))
	}
	ran := func(policy key, every time.Duration) {
		c.merge(policy, `{"status":{"lastExecutionTime":%q}}`, now.Truncate(every).Format(time.RFC3339))
	}
	ran(named("ClusterCleanupPolicy", "", "completed-pods"), 10*time.Minute)
	ran(named("DeletingPolicy", "", "old-sandboxes"), 24*time.Hour)
	ran(named("CleanupPolicy", "preview-118", "unused-claims"), 24*time.Hour)
}

func (c *Cluster) sample(now time.Time) {
	for i, each := range controllers {
		for j, suffix := range each.Pods {
			wave := (1 + math.Sin(now.Sub(c.started).Seconds()/(5+float64(i))+float64(2*j+i))) / 2
			load(c, "sample", struct {
				controller
				Pod         string
				CPU, Memory int
			}{controller: each, Pod: suffix, CPU: 3 + int(wave*float64(60/(1+i))), Memory: 110 - 20*i + int(wave*25)})
		}
	}
}

// setReplica crashes or revives one admission replica.
func (c *Cluster) setReplica(index int, ready bool, restarts int) {
	admission := controllerFor("admission")
	state, condition, count := `{"waiting":{"reason":"CrashLoopBackOff"}}`, "False", 0
	if ready {
		state, condition = `{"running":{}}`, "True"
	}
	pod := func(suffix string) key { return named("Pod", "kyverno", admission.Name()+"-6d5f7b-"+suffix) }
	c.merge(pod(admission.Pods[index]),
		`{"status":{"conditions":[{"type":"Ready","status":%q}],"containerStatuses":[{"name":"kyverno","ready":%t,`+
			`"restartCount":%d,"state":%s,"lastState":{"terminated":{"reason":"OOMKilled","exitCode":137}}}]}}`, condition, ready, restarts,
		state)
	for _, suffix := range admission.Pods {
		if o := c.objects[pod(suffix)]; o != nil && strings.Contains(o.text("status"), `"True"`) {
			count++
		}
	}
	c.down = count == 0
	c.merge(named("Deployment", "kyverno", admission.Name()), `{"status":{"readyReplicas":%d}}`, count)
	c.merge(named("PodDisruptionBudget", "kyverno", admission.Name()), `{"status":{"disruptionsAllowed":%d}}`, max(0, count-1))
	c.merge(named("EndpointSlice", "kyverno", "kyverno-svc-1"), `{"endpoints":[{"addresses":["192.0.2.1"],"conditions":{"ready":%t}}]}`,
		!c.down)
}

func (c *Cluster) deny(second int) {
	const kept = 5 * cycle
	load(c, "denial", second)
	c.remove(named("Event", "default", fmt.Sprintf("pinned-images.%d", second-kept)))
}
