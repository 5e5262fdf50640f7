package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const journalFile = "state/kytop/journal.jsonl"

func TestSetRemoveAndUndoWalkBackExactly(t *testing.T) {
	c := kyverno(t)
	const notes = "configmaps default/notes"
	c.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: notes, namespace: default}}`)
	for typed, advice := range map[string]string{
		"1M":         "1m for minutes",
		"1month":     "30d",
		"999999d":    "overflow",
		"2020-01-01": "in the past",
		"30":         "30m",
	} {
		c.run("ttl set cm/notes --yes "+typed).exits(1, advice)
	}
	c.run("ttl set ns/kyverno 1h --yes").exits(1, "never deletes")
	c.run("ttl extend cm/notes --by 1h --yes").exits(1, "set one instead")
	c.run("ttl set cm/notes 2130-01-31T18:00+01:00 --yes").exits(0, "Kyverno will not act on this deadline")
	c.expect(notes, ttlPath, "2130-01-31T170000Z")
	c.run("ttl remove cm/notes --yes").exits(0)
	c.expect(notes, "/metadata/labels", "")
	c.run("undo --yes").exits(0)
	c.expect(notes, ttlPath, "2130-01-31T170000Z")
	c.run("undo --yes").exits(0)
	c.expect(notes, "/metadata/labels", "")
	c.json("history").count(4, "user=admin", "context=test", "outcome=done", "name=notes").count(2, "undone=true")
	if info, err := os.Stat(filepath.Join(c.home, journalFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the journal is %v, %v, want mode 0600", info, err)
	}
}

func TestUndoRefusesWhatWouldSurprise(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.run("policy audit team --yes").exits(0)
	switched := c.json("history").items[0]["id"].(string)
	c.expiring("default", "overdue", "2020-01-01")
	c.run("ttl extend cm/overdue --by 1h --yes").exits(0)
	c.run("undo --yes").exits(1, "would delete the object", "kytop undo "+switched)
	c.patch("configmaps default/overdue", `{metadata: {labels: {%s: "2021-01-01"}}}`, ttlLabel)
	c.run("undo --yes").exits(1, "has changed since")
	c.run("ttl prune -A --yes").exits(0)
	c.run("undo --yes").exits(1, "cannot be undone")

	other, _ := c.proxied()
	other.run("undo --yes").exits(1, "nothing to undo on this cluster")
	c.patch(teamPolicy, `{spec: {background: false}}`)
	c.run("undo --yes "+switched).exits(0, "Impact unknown")
	c.expect(teamPolicy, "/spec/validationFailureAction", "Enforce")
	c.expect(teamPolicy, "/spec/background", "false")
}

func TestIntentIsOnDiskBeforeTheRequestSoACrashCanBeUndone(t *testing.T) {
	c, p := kyverno(t).proxied()
	c.expiring("default", "notes", "2130-01-01")
	command := c.command(strings.Fields("ttl extend cm/notes --by 1h --yes")...)
	written, killed := make(chan struct{}), make(chan struct{})
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPatch || r.URL.Query().Has("dryRun") {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		close(written)
		<-killed
	})
	check(t, command.Start())
	<-written
	check(t, command.Process.Kill())
	_ = command.Wait()
	close(killed)
	p.heal()
	c.write(journalFile, c.read(journalFile)+`{"version":1,"plan":"torn","ti`)
	c.json("history").has("outcome=pending").exits(0, "damaged line")
	c.run("undo --yes").exits(0)
	c.expect("configmaps default/notes", ttlPath, "2130-01-01")
	c.json("history").count(2)
}

func TestNothingIsSentWhenTheJournalCannotBeWritten(t *testing.T) {
	c := kyverno(t)
	c.expiring("default", "old", "2020-01-01")
	c.write("state/kytop", "a file in the folder's place")
	c.run("ttl prune -A --yes").exits(1, "journal cannot be written")
	c.alive(true, "configmaps default/old")
}

func TestJournalsKubectlCommandDoesTheSame(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.run("policy audit team --in payments --yes").exits(0)
	after, line := c.field(teamPolicy, "/spec"), c.json("history").items[0]["command"].(string)
	c.run("undo --yes").exits(0)
	shell := exec.Command("sh", "-c", line)
	shell.Env = append(c.command().Env, "PATH="+os.Getenv("KUBEBUILDER_ASSETS")+":"+os.Getenv("PATH"))
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", line, err, output)
	}
	c.expect(teamPolicy, "/spec", after)
}

func TestExtendWarnsOfWhatExpiresSoonerAndOffersANamespacesContents(t *testing.T) {
	c := sandbox(t)
	c.run("ttl extend pod/shell -n sandbox-blue --by 1d --dry-run").exits(0, "Namespace sandbox-blue expires sooner", "will not save it")
	c.patch("deployments.apps storefront/web", `{metadata: {labels: {%s: 1h}}}`, ttlLabel)
	c.run("ttl set pod/web-7f9c4d-k2v5q -n storefront 2h --dry-run").exits(0, "Deployment storefront/web expires sooner")

	s := c.dashboard("--pane cleanup").filter("kind:Namespace blue").press("e", "enter").see("1 object will still expire sooner")
	s.press("a").see("and its contents", "Apply?").press("y").see("2 of 2 changes done")
	c.expect("pods sandbox-blue/shell", ttlPath, c.field("namespaces sandbox-blue", ttlPath))
	s.press("enter", ":", "history", "enter").see("Pod sandbox-blue/shell done").press("u").
		see("Undo: Extend", "takes its contents with it").press("sandbox-blue", "enter").see("2 of 2 changes done")
	c.expect("pods sandbox-blue/shell", ttlPath, "90m")
	s.press("enter").see("undone").press("7").filter("sandbox-red").press("t", "2h", "enter").see("as it is empty").
		press("sandbox-red", "enter").see("sandbox-red changed").lose("1month")
	s.press("T").see("no TTL", "Apply?").press("y").see("Nothing matches")
	c.expect("namespaces sandbox-red", ttlPath, "")
}

func TestBulkWorkShowsProgressAndCanBeCancelled(t *testing.T) {
	c, s, release := heldBulkDelete(t)
	s.press("y").see("2/5").press("esc").see("Stopping")
	close(release)
	s.see("3 of 5 changes done", "old-4: cancelled")
	c.alive(true, "configmaps default/old-3", "configmaps default/old-4")
}

func TestConfigMakesContextsReadOnlyAndABrokenOneStopsEverything(t *testing.T) {
	c := kyverno(t)
	c.expiring("default", "old", "2020-01-01")
	c.write("config/kytop/config.yaml", "version: 1\nreadOnlyContexts: [prod, te*]\n")
	c.run("ttl prune -A --yes").exits(1, "read-only (te* in the config)")
	c.dashboard("--pane cleanup").see("disabled: read-only (te* in the config)")
	c.write("config/kytop/config.yaml", "version: 1\nreadOnlyContext: [te*]\n")
	c.run("ttl prune -A --yes").exits(1, "line 2: readOnlyContext: there is no such key")
	c.run("ttl prune -A --yes --config missing.yaml").exits(1, "cannot read the config")
	c.alive(true, "configmaps default/old")
	c.run("ttl prune -A --yes --config", c.write("other.yaml", "readOnlyContexts: prod-*")).exits(0, "deleted")
}

func TestKeyWithoutTheRightIsDisabledWithTheReason(t *testing.T) {
	c := sandbox(t)
	c.grant("viewer", "ada", "", `{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}`)
	c.grant("blue", "ada", "sandbox-blue", `{apiGroups: [""], resources: [pods], verbs: [patch]}`)
	ada := c.as("ada", "")
	ada.soon("get ttl", "name=shell")
	s := ada.dashboard("--pane cleanup").filter("stress").see("disabled: forbidden: cannot patch configmaps (API group core) in storefront")
	s.press("e").see("e is unavailable").filter("shell").see("e extend")
}

func TestCommandLineAsksOnATerminalAndDefaultsToNo(t *testing.T) {
	c := kyverno(t)
	c.expiring("default", "notes", "2130-01-01")
	c.expiring("", "trial", "2020-01-01")
	c.terminal("ttl extend cm/notes --by 1d").see("Apply? [y/N]").press("enter").exits(1)
	c.expect("configmaps default/notes", ttlPath, "2130-01-01")
	c.terminal("ttl extend cm/notes --by 1d").see("Apply? [y/N]").press("Y", "enter").exits(0)
	c.expect("configmaps default/notes", ttlPath, "2130-01-02T000000Z")
	c.terminal("ttl prune -A").see("Type trial to confirm").press("y", "enter").exits(1)
	c.alive(true, "namespaces trial")
	c.terminal("ttl prune -A").see("Type trial to confirm").press("trial", "enter").exits(0)
	c.alive(false, "namespaces trial")
}
