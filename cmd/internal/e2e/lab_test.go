package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// lab starts the lab that KYTOP_LAB names, which has Kyverno's real CRDs and a cluster captured from a running Kyverno.
func lab(t *testing.T, contents ...string) *cluster {
	folder, data := tool(t, "KYTOP_LAB"), t.TempDir()
	c := nowhere(t)
	script := func(name string, args ...string) {
		t.Helper()
		command := exec.Command(filepath.Join(folder, name), args...)
		command.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(data, "kubeconfig"))
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s %v: %v\n%s", name, args, err, output)
		}
	}
	t.Cleanup(func() { script("cluster", "down", data) })
	script("cluster", "up", data)
	script("load", append([]string{data}, contents...)...)
	c.kubeconfig = filepath.Join(data, "kubeconfig")
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	check(t, err)
	c.server, err = testcluster.Attach(config)
	check(t, err)
	return c
}

func TestLabSandbox(t *testing.T) {
	c := lab(t, "sandbox")
	c.json("get health").says("verdict=enforcing").has("component=admission", "ready=3", "desired=3").exits(0)
	c.json("get webhooks").count(13)
	c.json("get violations").count(75)
	c.json("get policies").count(11).has("name=image-hygiene", "mode=Mixed").has("name=no-nodeport", "mode=Enforce")
	exclusions := c.json("get exclusions").count(4, "status=skipped").count(4, "status=filtered")
	for status, names := range map[string][]string{
		"skipped":  {"kube-system", "kyverno", "flux-system", "ingress"},
		"filtered": {"monitoring", "legacy-erp", "kube-public", "kube-node-lease"},
	} {
		for _, name := range names {
			exclusions.has("namespace="+name, "status="+status)
		}
	}
	c.json("get ttl").has("name=load-test", "state=expired", "willDelete=no", "reason~RBAC").has("name=sandbox-43", "state=invalid")
}
