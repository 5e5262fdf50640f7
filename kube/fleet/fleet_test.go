package fleet

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/demo"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/report"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

// inDemo connects to the scenario that a context's name starts with. One named dead never answers, and one named slow takes its time.
func inDemo(ctx context.Context, name string, options kube.Options) (*kube.Session, error) {
	scenario, _, _ := strings.Cut(name, " ")
	cluster, err := demo.New(strings.Replace(scenario, "dead", "slow", 1))
	if err != nil {
		return nil, err
	}
	options.Config = &rest.Config{Host: "https://demo.invalid", Transport: transport(func(request *http.Request) (*http.Response, error) {
		delay := map[string]time.Duration{"dead": time.Hour}[scenario]
		if scenario == "slow" && strings.HasSuffix(request.URL.Path, "/policyreports") {
			delay = 20 * time.Second
		}
		select {
		case <-time.After(delay):
			return cluster.RoundTrip(request)
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	})}
	return kube.Connect(ctx, options)
}

func inBubble(t *testing.T, test func(t *testing.T)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(t)
		// Timers that wake a session must have run out before the fake clock's bubble ends.
		time.Sleep(time.Hour)
	})
}

func TestARowAgreesWithTheClustersOwnSnapshot(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		f := New([]string{"sandbox", "upgrade", "lockout", "edge"}, inDemo)
		f.Read(t.Context())
		var order []string
		for _, row := range f.Rows() {
			if order = append(order, row.Context); row.State != Read {
				continue
			}
			session, _ := inDemo(t.Context(), row.Context, kube.Options{Feeds: kube.Watched | doctor.Feeds(), Once: true})
			session.Start(nil)
			whole, err := session.Settled()
			session.Close()
			findings, _ := doctor.Examine(whole, session.Now())
			critical := len(slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Severity != "critical" }))
			live := len(slices.DeleteFunc(whole.Reports.Raw(), func(f *report.Finding) bool { return f.Old }))
			if err != nil || row.Health.Verdict != whole.Health(session.Now()).Verdict || row.Violations != (Count{N: live, Whole: true}) ||
				row.Critical != (Count{N: critical, Whole: true}) {
				t.Errorf("%+v, against %d critical findings and %d violations (%v)", row, critical, live, err)
			}
		}
		if !slices.Equal(order, []string{"lockout", "edge", "upgrade", "sandbox"}) {
			t.Errorf("the order is %v", order)
		}
	})
}

func TestDeadAndSlowClustersHoldUpNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		var names []string
		for i := range mostBusy + 1 {
			names = append(names, fmt.Sprint("dead ", i), fmt.Sprint("slow ", i))
		}
		var opened atomic.Int64
		f := New(append(names, "upgrade"), func(ctx context.Context, name string, options kube.Options) (*kube.Session, error) {
			if opened.Add(1); options.ReadOnly == "" {
				t.Error("a session may write")
			}
			return inDemo(ctx, name, options)
		})
		ctx, stop := context.WithCancel(t.Context())
		go f.Follow(ctx)
		defer stop()
		states := func(after time.Duration) map[State]int {
			time.Sleep(after)
			counts := map[State]int{}
			for _, row := range f.Rows() {
				counts[row.State]++
			}
			return counts
		}
		if time.Sleep(silentAfter / 2); opened.Load() > mostBusy+1 {
			t.Errorf("%d clusters were opened at once", opened.Load())
		}
		if got := states(7 * time.Second); got[Read] != 1 || got[Reading] != mostBusy+1 {
			t.Errorf("the healthy one is not read, or the slow ones have no verdict: %v", got)
		}
		if got := states(25 * time.Second); got[Read] != mostBusy+2 || got[Unreachable] != mostBusy+1 {
			t.Errorf("in the end: %v", got)
		}
	})
}

func TestAServerThatIsOnlyBusyIsNotUnreachable(t *testing.T) {
	silent := func(request *http.Request) (*http.Response, error) {
		httptrace.ContextClientTrace(request.Context()).GotConn(httptrace.GotConnInfo{Conn: &tls.Conn{}})
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	turnsAway := func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusTooManyRequests, Body: http.NoBody}, nil
	}
	hangs := func(request *http.Request) (*http.Response, error) {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	for name, each := range map[string]struct {
		version, others transport
		state           State
		verdict         string
	}{
		"late with one request":  {version: silent, state: Read, verdict: kube.Enforcing},
		"late with all":          {version: silent, others: hangs, state: Busy, verdict: kube.Unknown},
		"turns one request away": {version: turnsAway, state: Read, verdict: kube.Enforcing},
		"turns all away":         {version: turnsAway, others: turnsAway, state: Read, verdict: kube.Unknown},
		"takes no connection":    {version: hangs, others: hangs, state: Unreachable, verdict: kube.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				cluster, _ := demo.New("sandbox")
				f := New([]string{name}, func(ctx context.Context, _ string, options kube.Options) (*kube.Session, error) {
					options.Config = &rest.Config{Host: "https://demo.invalid", Transport: transport(func(request *http.Request) (*http.Response, error) {
						switch {
						case request.URL.Path == "/version":
							return each.version(request)
						case each.others != nil:
							return each.others(request)
						}
						return cluster.RoundTrip(request)
					})}
					return kube.Connect(ctx, options)
				})
				if f.Read(t.Context()); f.Rows()[0].State != each.state || f.Rows()[0].Health.Verdict != each.verdict {
					t.Errorf("the row is %+v", f.Rows()[0])
				}
			})
		})
	}
}

func TestSpreadsSayWhereAPolicyDiffers(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		f := New([]string{"prod-us-east", "prod-us-west", "prod-eu", "prod-ap", "prod-sa", "edge"}, inDemo)
		f.Read(t.Context())
		spreads := Spreads(f.Rows())
		for i, want := range []string{
			"Enforce in 3, Audit in prod-eu, missing in prod-ap, unknown in edge",
			"Audit in 5, different in prod-sa, unknown in edge",
			"present in 5, unknown in edge",
		} {
			if got := spreads[i].Summary(); got != want || spreads[i].Alike() != (i == 2) {
				t.Errorf("%s: %s", spreads[i].Policy, got)
			}
		}
		if diff := spreads[1].Diff(spreads[1].Variants[1]); !strings.Contains(diff, "+  message: Pull images from mirror.example.com.") {
			t.Error(diff)
		}
	})
}

func TestOnlyNamedContextsAreSelected(t *testing.T) {
	contexts := []string{"a,b", "arn:aws:eks/prod", "prod-ap", "prod-eu", "staging"}
	for patterns, want := range map[string]string{
		"prod-*":             "[prod-ap prod-eu]",
		" staging, prod-e?,": "[prod-eu staging]",
		"*prod*,prod-eu":     "[arn:aws:eks/prod prod-ap prod-eu]",
		"a,b":                "[a,b]",
		"staging,Prod-*":     `no context matches "Prod-*"`,
		",":                  "no context is named",
	} {
		if got, err := Select(contexts, []string{patterns}); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%q gives %v, %v", patterns, got, err)
		}
	}
}

// Each of these clusters is silent for two seconds, and then takes twenty to send its reports.
func TestClustersThatAnswerLateCountTowardsTheLimit(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		var names []string
		for i := range mostOpen + 2*mostBusy {
			names = append(names, fmt.Sprint("late ", i))
		}
		var sending atomic.Int64
		f := New(names, func(ctx context.Context, _ string, options kube.Options) (*kube.Session, error) {
			cluster, err := demo.New("sandbox")
			if err != nil {
				return nil, err
			}
			wakes := time.Now().Add(2 * silentAfter)
			options.Config = &rest.Config{Host: "https://demo.invalid", Transport: transport(func(request *http.Request) (*http.Response, error) {
				answers := feed.Sleep(request.Context(), time.Until(wakes))
				if answers && strings.HasSuffix(request.URL.Path, "/policyreports") {
					sending.Add(1)
					defer sending.Add(-1)
					answers = feed.Sleep(request.Context(), 20*time.Second)
				}
				if !answers {
					return nil, request.Context().Err()
				}
				return cluster.RoundTrip(request)
			})}
			return kube.Connect(ctx, options)
		})
		go f.Read(t.Context())

		var most int64
		// A late cluster is found out within a moment, which these samples fall outside of.
		for time.Sleep(silentAfter / 2); slices.ContainsFunc(f.Rows(), func(row Row) bool { return row.State == Waiting || row.State == Reading }); {
			most = max(most, sending.Load())
			time.Sleep(silentAfter)
		}
		if most != mostOpen || slices.ContainsFunc(f.Rows(), func(row Row) bool { return row.State != Read }) {
			t.Errorf("%d clusters sent reports at once, want %d, and the rows are %+v", most, mostOpen, f.Rows())
		}
	})
}
