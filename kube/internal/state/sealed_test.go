package state_test

import (
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestWhatIsRememberedOfAPolicyFollowsTheCluster(t *testing.T) {
	inPayments := f.All(f.Enforces, f.Set(f.Team, "/spec/rules/0/match/any/0/resources/namespaces", "[payments]"))
	f.Run(t, "a filter that comes and goes", f.Given{inPayments}, func(t *testing.T, c *f.Cluster) {
		session := c.Connect(kube.Options{Feeds: kube.Watched})
		for _, filters := range []string{"[*,other,*]", "[*,payments,*]", "[*,other,*]"} {
			c.Change(f.Merge("configmaps kyverno/kyverno", "{data: {resourceFilters: %q}}", filters))
			time.Sleep(6 * time.Second)
			s := session.Snapshot()
			if inert := s.Inert(s.Policies[0]); (inert != "") != (filters == "[*,payments,*]") {
				t.Errorf("with %s it is inert because %q", filters, inert)
			}
			if unjudged := s.Unjudged(s.Policies[0], c.Ref("pods payments/web")); unjudged != (filters == "[*,payments,*]") {
				t.Errorf("with %s its Pod is unjudged: %t", filters, unjudged)
			}
		}
	})
}
