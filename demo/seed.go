package demo

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"embed"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"k8s.io/utils/lru"
	"sigs.k8s.io/yaml"
)

//go:embed seed
var seedFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"ago": func(length string) string {
			return time.Now().Add(-must(time.ParseDuration(length))).UTC().Format(time.RFC3339)
		},
		"overdueBy": overdueBy,
		"words":     strings.Fields,
		"json":      func(list []string) string { return string(must(json.Marshal(list))) },
	}
	return must(template.New("").Funcs(functions).ParseFS(seedFiles, "seed/*.yaml"))
})

// parsed spares the next cluster most of its cost, since the clusters of a fleet share nearly all their documents.
var parsed = lru.New(1000)

func asJSON(document []byte) []byte {
	if raw, known := parsed.Get(string(document)); known {
		return raw.([]byte)
	}
	raw := must(yaml.YAMLToJSON(document))
	parsed.Add(string(document), raw)
	return raw
}

// load stores the YAML documents that a template yields, and returns the last.
func load[T any](c *Cluster, name string, data T) (last *object) {
	var text bytes.Buffer
	must(0, templates().ExecuteTemplate(&text, name, data))
	for document := range bytes.SplitSeq(text.Bytes(), []byte("\n---")) {
		if raw := asJSON(document); string(raw) != "null" {
			last = c.put(must(decode(raw)))
		}
	}
	return last
}

type controller struct {
	Component, Image, Lease string
	Pods                    []string
	Args                    []string
}

func (c controller) Name() string { return "kyverno-" + c.Component + "-controller" }

var (
	exceptionFlags = []string{"--enablePolicyException=true", "--exceptionNamespace=policy-exceptions"}
	controllers    = []controller{
		{Component: "admission", Image: "kyverno", Lease: "kyverno", Pods: []string{"4xk2p", "9wq7n", "t5m8c"}, Args: exceptionFlags},
		{
			Component: "background",
			Image:     "background-controller",
			Lease:     "kyverno-background-controller",
			Pods:      []string{"h6r2d"},
			Args:      exceptionFlags,
		},
		{
			Component: "reports",
			Image:     "reports-controller",
			Lease:     "kyverno-reports-controller",
			Pods:      []string{"b8n4v"},
			Args:      append([]string{"--backgroundScanInterval=1h"}, exceptionFlags...),
		},
		{
			Component: "cleanup",
			Image:     "cleanup-controller",
			Lease:     "kyverno-cleanup-controller",
			Pods:      []string{"z3j9f"},
			Args:      []string{"--ttlReconciliationInterval=1m"},
		},
	}
)

func (c *Cluster) seed() {
	for _, r := range resources {
		if r.custom() {
			load(c, "crd.yaml", r)
		}
	}
	load(c, "sandbox.yaml", cleanable)
	for _, each := range controllers {
		load(c, "controller.yaml", each)
	}
	load(c, "kyverno.yaml", caBundle(c.started.AddDate(0, 0, 311)))
	load(c, "policies.yaml", "")
	for _, w := range startingWorkloads() {
		c.deploy(w)
	}
	c.deny(0)
	c.renew(c.started)
	c.sample(c.started)
}

func caBundle(expires time.Time) string {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	authority := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		NotBefore:             expires.AddDate(-1, 0, 0),
		NotAfter:              expires,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der := must(x509.CreateCertificate(nil, authority, authority, private.Public(), private))
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func controllerFor(component string) controller {
	return controllers[slices.IndexFunc(controllers, func(each controller) bool { return each.Component == component })]
}

const (
	ttlLabel  = "cleanup.kyverno.io/ttl"
	ttlLayout = "2006-01-02T150405Z"
)

// overdueBy is a TTL that ran out some time ago.
func overdueBy(length string) string {
	return time.Now().Add(-must(time.ParseDuration(length))).UTC().Format(ttlLayout)
}
