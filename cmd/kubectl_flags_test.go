package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEveryConnectionFlagOfKubectlTakesEffect(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	const kubeconfig = `{current-context: a, contexts: [{name: a, context: {}}, {name: b, context: {namespace: home}}],
clusters: [{name: c, cluster: {server: "https://c.invalid"}}], users: [{name: u, user: {token: stored}}]}`
	if err := os.WriteFile(file, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"--context b": "https://c.invalid in home with stored",
		"-s https://d.invalid -n shop --token given":                         "https://d.invalid in shop with given",
		"--as ana --as-uid 7 --as-group x --as-group y --as-user-extra k=v=": "as {ana 7 [x y] map[k:[v=]]}",
		"--request-timeout 3s --disable-compression --cache-dir x":           "for 3s, plain true",
		"--insecure-skip-tls-verify --tls-server-name n":                     "unverified true n",
		"--proxy-url http://p.invalid":                                       "proxied true",
		"--certificate-authority F --client-certificate F --client-key F":    "files FFF",
	} {
		var kubectl kubectlFlags
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		kubectl.bind(flags)
		if err := flags.Parse(strings.Fields(strings.ReplaceAll("--kubeconfig F --cluster c --user u "+line, "F", file))); err != nil {
			t.Fatal(err)
		}
		c, err := kubectl.loader().ClientConfig()
		if err != nil {
			t.Fatal(err)
		}
		home, _, _ := kubectl.loader().Namespace()
		got := fmt.Sprintf("%s in %s with %s as %v for %v, plain %t, unverified %t %s, proxied %t, files %s", c.Host, home, c.BearerToken,
			c.Impersonate, c.Timeout, c.DisableCompression, c.Insecure, c.ServerName, c.Proxy != nil, c.CAFile+c.CertFile+c.KeyFile)
		if !strings.Contains(strings.ReplaceAll(got, file, "F"), want) {
			t.Errorf("%s gives %s", line, got)
		}
	}
}
