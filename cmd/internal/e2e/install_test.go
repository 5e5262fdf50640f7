package e2e

import (
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

func TestShellCompletesNamesFromTheCluster(t *testing.T) {
	c := simulatedSandbox(t)
	c.run("__complete --context", "").exits(0, "test\n")
	c.run("__complete get ttl -n", "").exits(0, "sandbox-blue\n")
	c.run("__complete policy enforce", "").exits(0, "require-owner\n")
	c.run("__complete except pod/a --policy", "").exits(0, "deny-privileged\n")
	c.run("completion bash").exits(0, "__start_kytop")
	c.run("version").exits(0, "kytop ")
}

func TestWorksAsAKubectlPluginAndFromTheK9sPluginFile(t *testing.T) {
	c := simulatedSandbox(t)
	if err := os.Symlink(c.command().Path, filepath.Join(c.home, "kubectl-kytop")); err != nil {
		t.Fatal(err)
	}
	c.env = []string{"PATH=" + c.home}
	if out := c.kubectl("kytop", "get", "health", "--context", "test") +
		c.kubectl("kytop", "--help"); !strings.Contains(out, "ENFORCING") || !strings.Contains(out, "kubectl kytop [command]") {
		t.Errorf("as a plugin it printed:\n%s", out)
	}
	var file struct {
		Plugins map[string]struct{ Args []string }
	}
	check(t, yaml.Unmarshal(must(os.ReadFile("../../../docs/k9s-plugin.yaml")), &file))
	for namespace, want := range map[string]string{
		"data": "test · data ·",
		"":     "all namespaces",
		"all":  "all namespaces",
		"-":    "all namespaces",
	} {
		args := strings.Join(file.Plugins["kytop"].Args, "\x00")
		command := exec.Command("sh", strings.Split(strings.NewReplacer("$CONTEXT", "test", "$NAMESPACE", namespace, "$KUBECONFIG",
			c.kubeconfig).Replace(args), "\x00")...)
		command.Env = append(c.command().Env, "PATH="+filepath.Dir(c.command().Path))
		terminal, err := testcluster.Open(command, 120, 36)
		check(t, err)
		screen{t, terminal}.see(want, "ENFORCING").press("q").exits(0)
		terminal.Close()
	}
}

func TestThemeFollowsTheTerminalTheConfigAndNoColor(t *testing.T) {
	c := nowhere(t)
	c.env = []string{"COLORTERM=truecolor"}
	shows := func(background color.Color, sequence string) screen {
		terminal, err := testcluster.OpenOn(background, c.command("--demo"), 120, 36)
		check(t, err)
		t.Cleanup(terminal.Close)
		s := screen{t, terminal}.loaded()
		return s.until(sequence, func(string) bool { return strings.Contains(s.Raw(), sequence) })
	}
	shows(color.Black, "38;2;127;208;138")
	shows(color.White, "38;2;23;116;47")
	c.write("config/kytop/config.yaml", "theme: colorblind\ncolors: {accent: '#010203'}\nttlPresets: [45m]\nkeys: {extend: E}\n")
	shows(color.Black, "38;2;86;180;233")
	shows(color.Black, "38;2;1;2;3").press("7", "E").see("› 45m")
	c.env = append(c.env, "NO_COLOR=1")
	if raw := shows(color.Black, "ENFORCING").Raw(); strings.Contains(raw, "38;") || strings.Contains(raw, "48;") {
		t.Error("NO_COLOR was not honoured")
	}
	c.write("config/kytop/config.yaml", "version: 1\nkeys:\n  extend: m\n")
	c.run("keys").exits(1, `line 3: keys.extend: "m" clashes with the key of mode`)
}

func TestRehearsalScenarios(t *testing.T) {
	c := nowhere(t)
	c.json("--demo=lockout doctor --fail-on critical").has("check=blocking").has("check=stuck-namespace").exits(2)
	c.run("--demo=lockout webhooks prune --outage --yes").exits(0, "2 of 2")
	c.json("--demo=upgrade doctor").has("subject=missing CRDs").has("check=stored-versions").has("check=orphaned-webhook").
		has("check=version-skew").exits(0)
	c.run("--demo=upgrade webhooks prune --yes").exits(0, "ttl-validating-webhook-cfg deleted")
	c.json("--demo doctor").count(0, "severity=critical").exits(0)
}
