//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// measureTraffic takes as its floor for memory the same pane on replicas that have a few hundred series.
func (b *bench) measureTraffic() error {
	small, _, err := b.watchTraffic(500)
	if err != nil {
		return err
	}
	large, keys, err := b.watchTraffic(50_000)
	atMost("Memory that three replicas of 50,000 series add", "%.0f MB", large-small, 30, "")
	compareTimes("Key to frame, p99, while scraping them", keys, nil, 99, slowestKey)
	return err
}

// watchTraffic goes through a proxy that answers for the replicas, as the server has no Pods to reach.
func (b *bench) watchTraffic(series int) (megabytes float64, keys []time.Duration, err error) {
	upstream, err := url.Parse(b.server.Config.Host)
	if err != nil {
		return 0, nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(upstream)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	if forward.Transport, err = rest.TransportFor(b.server.Config); err != nil {
		return 0, nil, err
	}
	began := time.Now()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/proxy/metrics") {
			writeSeries(w, series, int(time.Since(began).Seconds()))
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()
	kubeconfig := filepath.Join(b.home, "proxied")
	if err := testcluster.WriteKubeconfig(kubeconfig, testcluster.Context{Name: "bench", Config: &rest.Config{Host: proxy.URL}}); err != nil {
		return 0, nil, err
	}
	p, err := b.start(b.kytop, "--kubeconfig", kubeconfig, "--pane", "traffic")
	if err != nil {
		return 0, nil, err
	}
	defer p.Close()
	p.sees(`(?s)` + loaded + `.*policy-00`)
	keys = p.keyToFrame(func(presses int) bool { return presses < 500 })
	return p.peakMegabytes(), keys, p.err
}

// writeSeries makes every counter grow with each scrape, which is the most that there can be to keep.
// A fifth of the series count senders, and the rest are the histograms of 100 policies.
func writeSeries(w io.Writer, series, count int) {
	const policies, name = 100, "kyverno_policy_execution_duration_seconds"
	bounds := strings.Fields("0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10 15 20 25 30 +Inf")
	page := bufio.NewWriter(w)
	defer page.Flush()
	fmt.Fprintln(page, "process_start_time_seconds 1")
	for i := range series / 5 {
		fmt.Fprintf(page, `kyverno_admission_requests_total{request_allowed="true",request_webhook="ValidatingWebhookConfiguration",`+
			`resource_kind="Kind%d",resource_namespace="load-%03d",resource_request_operation="create"} %d`+"\n", i/namespaces, i%namespaces, count)
	}
	for i := range series * 4 / 5 / (len(bounds) + 2) {
		labels := fmt.Sprintf(`dry_run="false",policy_background_mode="true",policy_name="policy-%02d",policy_namespace="-",`+
			`policy_type="cluster",policy_validation_mode="audit",resource_kind="Kind%d",rule_execution_cause="admission_request",`+
			`rule_name="check",rule_result="pass",rule_type="validate"`, i%policies, i/policies)
		for _, bound := range bounds {
			fmt.Fprintf(page, "%s_bucket{%s,le=%q} %d\n", name, labels, bound, count)
		}
		fmt.Fprintf(page, "%[1]s_sum{%[2]s} %[3]v\n%[1]s_count{%[2]s} %[4]d\n", name, labels, float64(count)/1000, count)
	}
}
