//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

const namespaces, reportsAPI = 200, "/apis/wgpolicyk8s.io/v1alpha2"

func (b *bench) create(format string, args ...any) error {
	var object unstructured.Unstructured
	err := object.UnmarshalJSON(fmt.Appendf(nil, format, args...))
	if err == nil {
		_, err = b.server.Create(&object)
	}
	return err
}

func (b *bench) each(from, to int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(8)
	for i := from; i < to && ctx.Err() == nil; i++ {
		group.Go(func() error { return work(i) })
	}
	return cmp.Or(group.Wait(), b.ctx.Err())
}

func (b *bench) install() error {
	objects, err := testcluster.DemoObjects()
	if err == nil {
		err = b.server.Load(objects)
	}
	if err != nil {
		return err
	}
	return b.each(0, namespaces, func(i int) error {
		return b.create(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"load-%03d"}}`, i)
	})
}

func place(i int) (namespace, name string) {
	return fmt.Sprintf("load-%03d", i%namespaces), fmt.Sprintf("00000000-0000-0000-0000-%012x", i+1)
}

// report makes a report of ten results, two of them failures, as Kyverno would write it for a Deployment.
func (b *bench) report(i int) error {
	results := make([]string, 10)
	for j := range results {
		policy, outcome, ending := (i+4*j)%40, "pass", "passed."
		if j < 2 {
			outcome, ending = "fail", "failed at path /spec/template/spec/containers/0/resources/limits/"
		}
		results[j] = fmt.Sprintf(`{"source":"kyverno","policy":"policy-%02d","rule":"autogen-check","result":%q,"severity":%q,`+
			`"category":"Baseline","scored":true,`+
			`"message":"validation rule 'autogen-check' of policy-%02[1]d %[4]s","timestamp":{"seconds":%d,`+
			`"nanos":0},"properties":{"process":"background scan"}}`,
			policy, outcome, []string{"critical", "high", "medium", "low"}[policy/10], ending, time.Now().Unix())
	}
	namespace, name := place(i)
	return b.create(`{"apiVersion":"wgpolicyk8s.io/v1alpha2","kind":"PolicyReport",`+
		`"metadata":{"name":%q,"namespace":%q,"labels":{"app.kubernetes.io/managed-by":"kyverno"}},`+
		`"scope":{"apiVersion":"apps/v1","kind":"Deployment","namespace":%[2]q,"name":"service-%d","uid":%[1]q},"summary":{"pass":8,`+
		`"fail":2},"results":[%[4]s]}`,
		name, namespace, i, strings.Join(results, ","))
}

// fill also makes a ConfigMap with a TTL for every tenth report.
func (b *bench) fill(from, to int) error {
	return b.each(from, to, func(i int) error {
		if err := b.report(i); err != nil || i%10 != 0 {
			return err
		}
		namespace, _ := place(i / 10)
		return b.create(`{"apiVersion":"v1","kind":"ConfigMap",`+
			`"metadata":{"name":"scratch-%d","namespace":%q,"labels":{"cleanup.kyverno.io/ttl":"%dm"}},"data":{"payload":%q}}`,
			i, namespace, 30+i/10%2880, strings.Repeat("x", 2000))
	})
}

// churn rewrites failing results at a steady rate until it is stopped, and then gives the rate it reached.
func (b *bench) churn(perSecond, among int) (stop func() float64) {
	ctx, cancel := context.WithCancel(b.ctx)
	var writers errgroup.Group
	var written atomic.Int64
	writers.SetLimit(16)
	began, done := time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(time.Second / time.Duration(perSecond))
		defer ticker.Stop()
		for i := 0; ctx.Err() == nil; i++ {
			for ; time.Since(began) < time.Duration(i)*time.Second/time.Duration(perSecond); <-ticker.C {
			}
			writers.Go(func() error {
				namespace, name := place(i * 7919 % among)
				patch := fmt.Appendf(nil, `[{"op":"replace","path":"/results/0/message","value":"failed at %d"}]`, time.Now().UnixNano())
				if b.server.Raw.Patch(types.JSONPatchType).AbsPath(reportsAPI, "namespaces", namespace, "policyreports", name).Body(patch).
					Do(ctx).Error() == nil {
					written.Add(1)
				}
				return nil
			})
		}
	}()
	return func() float64 {
		rate := float64(written.Load()) / time.Since(began).Seconds()
		cancel()
		<-done
		_ = writers.Wait()
		return rate
	}
}
