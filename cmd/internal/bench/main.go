//go:build linux

// Command bench fills a real API server with generated reports, and measures kytop, its last release,
// the raw paged read and k9s on it in one run. It prints a Markdown table.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

type bench struct {
	ctx                     context.Context
	server                  *testcluster.Server
	home, kubeconfig        string
	kytop, lastRelease, k9s string
	reports, rounds         int
	// only names the one part to measure, if not all are wanted.
	only string
	// tenth is what loading took with a tenth of the reports, if that was measured.
	tenth cost
}

func main() {
	b := &bench{}
	flag.StringVar(&b.kytop, "kytop", "", "the kytop binary")
	flag.StringVar(&b.lastRelease, "last-release", "", "the binary of the release to compare with")
	flag.IntVar(&b.rounds, "rounds", 3, "how often each build's dashboard is measured; loading is measured three times as often")
	flag.StringVar(&b.k9s, "k9s", "", "the k9s binary; without it k9s is not measured")
	flag.IntVar(&b.reports, "reports", 50_000, "how many reports to generate")
	flag.StringVar(&b.kubeconfig, "cluster", "", "the kubeconfig of a filled loopback cluster to measure on, instead of starting one")
	soak := flag.Duration("soak", 0, "instead of measuring, run the dashboard under churn for this long")
	flag.StringVar(&b.only, "only", "", "measure only traffic or impact, which need no reports")
	flag.Parse()
	klog.SetLogger(logr.Discard())
	if *soak == 0 {
		fmt.Print(tableHead)
	}
	// The plan of policies gets a server of its own, so that its Pods and the others' reports weigh on neither.
	planning := &bench{kytop: b.kytop, only: "impact"}
	isWhole := *soak == 0 && b.only == "" && b.kubeconfig == ""
	err := b.run(*soak)
	if err == nil && isWhole {
		err = planning.run(0)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(soak time.Duration) (err error) {
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.home, err = os.MkdirTemp("", "kytop-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.home)
	if b.kubeconfig != "" {
		if err := b.attach(); err != nil {
			return err
		}
		return b.measureAll()
	}
	if b.server, err = testcluster.Start(testcluster.Options{Stock: true, Etcd: os.Getenv("KYTOP_NEW_ETCD")}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.server.Stop()) }()
	b.kubeconfig = filepath.Join(b.home, "kubeconfig")
	steps := []func() error{
		func() error {
			return testcluster.WriteKubeconfig(b.kubeconfig, testcluster.Context{Name: "bench", Config: b.server.Config})
		},
		b.install,
	}
	if b.only != "" {
		part := map[string]func() error{"traffic": b.measureTraffic, "impact": b.measureImpact}[b.only]
		if part == nil {
			return errors.New("-only takes traffic or impact")
		}
		return inTurn(append(steps, part)...)
	}
	fillTenth := func() error { return b.fill(0, b.reports/10) }
	fillRest := func() error { return b.fill(b.reports/10, b.reports) }
	if soak > 0 {
		return inTurn(append(steps, fillTenth, func() error { return b.soak(soak) })...)
	}
	return inTurn(append(steps, b.measureFleet, b.measureGrowth("none of the"), fillTenth, b.measureTenth, b.measureGrowth("a tenth of the"),
		fillRest, b.measureAll, b.measureGrowth("all the"), b.measureManyCRDs)...)
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// attach refuses any cluster but a local one, since the benchmark writes to it.
func (b *bench) attach() error {
	config, err := clientcmd.BuildConfigFromFlags("", b.kubeconfig)
	if err != nil {
		return err
	}
	if server, err := url.Parse(config.Host); err != nil || !net.ParseIP(server.Hostname()).IsLoopback() {
		return cmp.Or(err, errors.New("the cluster is not on loopback"))
	}
	b.server, err = testcluster.Attach(config)
	return err
}
