package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func writes(r *http.Request) bool {
	return r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun")
}

func TestMigrateWhoseReplyWasLostIsUndoneDespiteTheServersDefault(t *testing.T) {
	c, p := kyverno(t).raced().proxied()
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !writes(r) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		// Kyverno's CRD puts this in the removed field's place.
		c.patch(teamPolicy, `{spec: {validationFailureAction: Audit}}`)
		panic(http.ErrAbortHandler)
	})
	c.run("policy migrate team --yes").exits(1)
	p.heal()
	c.run("undo --yes").exits(0)
	c.expect(teamPolicy, "/spec/validationFailureAction", "Enforce")
	c.expect(teamPolicy, "/spec/rules/0/validate/failureAction", "")
}

func TestStepThatWasNeverSentDoesNotBlockTheNextUndo(t *testing.T) {
	c, p := kyverno(t).raced().proxied()
	c.expiring("default", "first", "2130-01-01")
	c.expiring("default", "second", "2130-01-01")
	c.run("ttl extend cm/first --by 1h --yes").exits(0)
	command := c.command(strings.Fields("ttl extend cm/second --by 1h --yes")...)
	held := make(chan struct{})
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !writes(r) {
			next.ServeHTTP(w, r)
			return
		}
		close(held)
		<-r.Context().Done()
	})
	check(t, command.Start())
	<-held
	check(t, command.Process.Kill())
	_ = command.Wait()
	p.heal()
	c.run("undo --yes").exits(0, "default/first")
	c.expect("configmaps default/first", ttlPath, "2130-01-01")
}

func TestInterruptedBulkDeleteSaysWhatWasDeleted(t *testing.T) {
	c, s, release := heldBulkDelete(t)
	s.press("y").see("2/5").press("ctrl+c").until("the dashboard to close", func(string) bool { return !s.FullScreen() })
	close(release)
	s.exits(1).see("old-0 deleted", "old-2 deleted", "old-4: cancelled")
	c.alive(true, "configmaps default/old-3", "configmaps default/old-4")
}

// heldBulkDelete asks to delete five objects. The third request waits until the channel is closed.
func heldBulkDelete(t *testing.T) (*cluster, screen, chan struct{}) {
	c, p := kyverno(t).raced().proxied()
	for i := range 5 {
		c.expiring("default", fmt.Sprint("old-", i), "2020-01-01")
	}
	s := c.dashboard("--pane cleanup").press("D").see("Delete 5 objects", "Apply?")
	release := make(chan struct{})
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "old-2") {
			<-release
		}
		next.ServeHTTP(w, r)
	})
	return c, s, release
}
