package e2e

import (
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kytop/kytop/cmd/internal/testcluster"
	"github.com/kytop/kytop/kube/plan"
)

// withPlugin authenticates through a script, and the proxy takes only the token that is current.
func (c *cluster) withPlugin(script string) (*cluster, *atomic.Pointer[string]) {
	_, p := c.proxied()
	var accepted atomic.Pointer[string]
	accepted.Store(new("111"))
	p.authorizes.Store(new(func(header string) bool { return header == "Bearer token-"+*accepted.Load() }))
	config := rest.CopyConfig(p.config)
	config.BearerToken, config.ExecProvider = "", &clientcmdapi.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1",
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		Command:         c.write("plugin", "#!/bin/sh\necho run >>runs\n"+script),
	}
	return c.using(config, ""), &accepted
}

const asksForCode = `printf 'MFA code %s: ' "$(wc -l <runs)" >&2; read -r code
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"token-%s"%s}}' "$code" "$EXPIRY"`

func TestCredentialPromptGetsTheTerminalAndGivesItBack(t *testing.T) {
	c, accepted := kyverno(t).raced().withPlugin(asksForCode)
	s := c.terminal("").see("MFA code 1:")
	if s.FullScreen() {
		t.Error("the screen was taken before the first prompt")
	}
	s.press("111", "enter").see("AUDITING live")
	accepted.Store(new("222"))
	s.see("MFA code 2:").press("222", "enter").see("AUDITING live").press("2").see("ready, leader")
	accepted.Store(new("333"))
	s.see("MFA code 3:").press("ctrl+c").exits(0)
	if strings.Contains(s.Raw(), "token-") {
		t.Error("a token reached the screen")
	}
}

func TestExpiredCredentialIsRenewedAndAFailingPluginIsNotHammered(t *testing.T) {
	c, _ := kyverno(t).raced().withPlugin(`[ "$(wc -l <runs)" -gt 1 ] && exit 7
EXPIRY=",\"expirationTimestamp\":\"$(date -u -d +8sec +%FT%TZ)\""
` + asksForCode)
	s := c.terminal("").see("MFA code 1:").press("111", "enter").see("exit status 7").match(`stale \d+s`)
	if runs := strings.Count(c.read("runs"), "run"); runs > 3 {
		t.Errorf("the plugin ran %d times", runs)
	}
	s.press("q").exits(0)
	c.run("get health").exits(1, "credential plugin", "exit status 7")
}

func TestCredentialPluginMayGiveAClientCertificate(t *testing.T) {
	c := kyverno(t).raced()
	config := rest.AnonymousClientConfig(c.server.Config)
	c.write("credential", string(plan.Value(map[string]map[string]string{
		"status": {"clientCertificateData": string(c.server.Config.CertData), "clientKeyData": string(c.server.Config.KeyData)},
	})))
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1",
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command:         c.write("plugin", "#!/bin/sh\ncat credential"),
	}
	c.using(config, "").json("get health").says("verdict=auditing").exits(0)
	c.write("credential", `{"status":{"clientCertificateData":"x","clientKeyData":"hunter2"}}`)
	c.using(config, "").run("get health").exits(1, "certificate or key does not parse").omits("hunter2")
}

func TestSignalsLeaveTheTerminalSane(t *testing.T) {
	c := nowhere(t).raced()
	s := c.dashboard("--demo")
	check(t, s.Process.Process.Signal(syscall.SIGTERM))
	s.exits(0)
	c.dashboard("--demo").press("/", "ctrl+c").exits(0)

	// Suspending needs a shell with job control.
	kytop := c.command()
	shell := exec.Command("bash", "--norc", "-i")
	shell.Env = append(kytop.Env, "PS1=prompt> ")
	terminal, err := testcluster.Open(shell, 120, 36)
	check(t, err)
	t.Cleanup(terminal.Close)
	s = screen{t, terminal}.see("prompt>").press(kytop.Path+" --demo", "enter").loaded().press("ctrl+z").see("Stopped")
	s.press("stty -a | grep -o ' icanon'; echo seen-$?", "enter").see("seen-0").press("fg", "enter").see("1 Overview").press("q").
		lose("1 Overview")
	s.press("exit", "enter").exits(0)
}
