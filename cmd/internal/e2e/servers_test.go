package e2e

import (
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// A test takes the cheapest cluster that shows what it is about: simulated if kytop only judges a state, and else a real server.

var (
	plainServer     = testcluster.Options{}
	callingWebhooks = testcluster.Options{CallWebhooks: true}
)

// pooled is a real server that tests hand on, since starting one takes seconds.
type pooled struct {
	*testcluster.Server
	hasCRDs bool
}

var idle = map[testcluster.Options]chan *pooled{plainServer: make(chan *pooled, 64), callingWebhooks: make(chan *pooled, 64)}

func stopIdleServers() {
	var stopping sync.WaitGroup
	for _, servers := range idle {
		for len(servers) > 0 {
			server := <-servers
			stopping.Go(func() { _ = server.Stop() })
		}
	}
	stopping.Wait()
}

// borrow gives a test a server with no objects, and with Kyverno's CRDs or none. A test that starts without them may change them.
func borrow(t *testing.T, options testcluster.Options, withCRDs bool) *cluster {
	tool(t, "KUBEBUILDER_ASSETS")
	c := nowhere(t)
	var server *pooled
	select {
	case server = <-idle[options]:
	default:
		started, err := testcluster.Start(options)
		check(t, err)
		server = &pooled{Server: started}
	}
	c.server = server.Server
	t.Cleanup(func() { giveBack(t, server, idle[options], withCRDs) })
	switch {
	case withCRDs && !server.hasCRDs:
		c.load(isCRD)
	case !withCRDs && server.hasCRDs:
		check(t, server.RemoveCRDs())
	}
	return c.using(server.Config, "")
}

func giveBack(t *testing.T, server *pooled, to chan<- *pooled, keepsCRDs bool) {
	if to == nil || t.Failed() {
		check(t, server.Stop())
		return
	}
	err := server.Wipe()
	if server.hasCRDs = keepsCRDs; err == nil && !keepsCRDs {
		err = server.RemoveCRDs()
	}
	if err != nil {
		t.Errorf("wiping the server: %v, stopping it: %v", err, server.Stop())
		return
	}
	to <- server
}

// empty has not even CRDs.
func empty(t *testing.T, options testcluster.Options) *cluster { return borrow(t, options, false) }

// bare has Kyverno's CRDs and nothing else.
func bare(t *testing.T) *cluster { return borrow(t, plainServer, true) }

// sandbox has everything that the demo has.
func sandbox(t *testing.T) *cluster {
	return bare(t).load(func(object *unstructured.Unstructured) bool { return !isCRD(object) })
}

// kyverno has a healthy installation, with no policies, workloads or TTLs.
func kyverno(t *testing.T) *cluster { return bare(t).load(isInstall) }

// simulatedSandbox is sandbox on the demo's server, which the unit tests' fixture runs on too. It checks no schema and no right.
func simulatedSandbox(t *testing.T) *cluster {
	c := nowhere(t)
	server, stop, err := testcluster.Simulate()
	check(t, err)
	t.Cleanup(stop)
	c.server = server
	c.keepLeasesFresh()
	return c.using(server.Config, "")
}

// demoObjects is for their names alone, as their times grow old.
var demoObjects = sync.OnceValues(testcluster.DemoObjects)

// simulated is kyverno on that server.
func simulated(t *testing.T) *cluster {
	c := simulatedSandbox(t)
	objects, err := demoObjects()
	check(t, err)
	for _, object := range objects {
		if !isCRD(&object) && !isInstall(&object) && !slices.Contains([]string{"default", "kube-system"}, object.GetName()) && object.GetKind() != "PodMetrics" {
			c.remove(addressOf(&object))
		}
	}
	return c
}

// keepLeasesFresh keeps a test from depending on finishing before a lease runs out.
func (c *cluster) keepLeasesFresh() {
	leases, _ := c.find("leases.coordination.k8s.io kyverno/")
	list, err := leases.List(c.t.Context(), metav1.ListOptions{})
	check(c.t, err)
	for _, lease := range list.Items {
		c.patch(addressOf(&lease), `{metadata: {annotations: {kyverno.io/last-request-time: %q}}, spec: {leaseDurationSeconds: 3600}}`,
			time.Now().Add(time.Hour).Format(time.RFC3339))
	}
}

// raced makes kytop run with the race detector, for a test of what happens at once.
func (c *cluster) raced() *cluster {
	c.race = true
	return c
}
