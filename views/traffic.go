package views

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// The ways to group traffic, beside by policy.
const (
	trafficByKind      = "kind"
	trafficByNamespace = "namespace"
	trafficBySender    = "kind-and-namespace"
	trafficByWebhook   = "webhook"
)

var traffic = &Pane{
	Name: "traffic", Help: "what admission costs: requests, denials, latency and the slow policy", Numbered: true, Global: true,
	Needs: kube.Traffic, Uses: kube.Callers | kube.Policies | kube.Webhooks | kube.Metrics,
	Groupings: []string{trafficByKind, trafficByNamespace, trafficBySender, trafficByWebhook},
	ungrouped: "policy",
	build:     buildTraffic,
	legend: []meaning{
		{of: "Requests", is: "Calls of Kyverno's webhooks. One request to the API server can make several."},
		{of: "at least", is: "Some replica's calls could not be counted."},
		{of: "p50, p99", is: "Half, and 99 in 100, took no longer. They are estimated from buckets."},
		{of: "API server", is: "The calls as their senders feel them. Only it sees a call that failed."},
		{of: "TIME", is: "The time of all the policy's evaluations together."},
		{of: "EVALUATED", is: "A ClusterPolicy or Policy counts each rule, and the other kinds each policy."},
		{of: "FAILED", is: "Fail and error results. Under Audit a fail is no denial."},
		{of: "LET THROUGH", is: "Requests that were admitted unjudged, as the call failed under the failure policy Ignore."},
	},
}

func buildTraffic(in Input) *Sheet {
	load, calls := in.Load(), in.Calls()
	var sheet *Sheet
	switch in.By {
	case trafficByKind, trafficByNamespace, trafficBySender:
		sheet = senderSheet(in, load)
	case trafficByWebhook:
		sheet = webhookCostSheet(in, calls)
	default:
		sheet = policyCostSheet(in)
	}
	sheet.Problems = append(sheet.Problems, load.Problems...)
	if calls.Problem != nil && in.By != trafficByWebhook {
		sheet.Problems = append(sheet.Problems, *calls.Problem)
	}
	sheet.Caveats = load.Caveats
	if in.Printed && calls.Unknown != "" && calls.Problem == nil {
		sheet.Caveats = append(sheet.Caveats, "timeouts and requests that failed open are unknown: "+calls.Unknown)
	}
	if load.Window > 0 {
		sheet.Summary = Dotted(muted("last "+words.Span(load.Window)), muted("by "+strings.ReplaceAll(trafficGrouping(in), "-", " ")))
	}
	if in.Printed {
		sheet.Headline = totalsLine(load)
	} else {
		sheet.Notes = []Line{ratesLine(load)}
	}
	sheet.Notes = facts(append(sheet.Notes, latencyLine(in, load), replicasLine(in), callersLine(in, calls), rightsLine(in))...)
	sheet.Extra = trafficTotals(in, load, calls)
	return sheet
}

func trafficGrouping(in Input) string {
	if in.By == "" {
		return "policy"
	}
	return in.By
}

func trafficLabel(label string) Span { return muted(fmt.Sprintf("%-11s", label)) }

func totalsLine(load kube.Load) string {
	if load.Requests == nil {
		return "The number of requests is unknown."
	}
	atLeast, denied := "", "an unknown number"
	if load.Partial {
		atLeast = "at least "
	}
	if load.Denied != nil {
		denied = fmt.Sprint(atLeast, *load.Denied)
	}
	return fmt.Sprintf("In %s Kyverno answered %s%s and denied %s.",
		words.Span(load.Window), atLeast, words.Count(int(*load.Requests), "request"), denied)
}

// perSecond gives a rate, marked if it is only the least that it can be.
func perSecond(rate float64, partial bool) string {
	text := fmt.Sprintf("%.0f", rate)
	if rate > 0 && rate < 9.95 {
		text = fmt.Sprintf("%.1f", max(rate, 0.1))
	}
	if partial {
		text = "at least " + text
	}
	return text + "/s"
}

func ratesLine(load kube.Load) Line {
	if len(load.Rates) == 0 {
		return nil
	}
	const width, hundredths = 20, 100
	var requests, denials []int
	for _, rate := range load.Rates {
		requests, denials = append(requests, int(rate.Requests*hundredths)), append(denials, int(rate.Denied*hundredths))
	}
	last := load.Rates[len(load.Rates)-1]
	line := Line{
		trafficLabel("Requests"), {fmt.Sprintf("%-6s ", perSecond(last.Requests, last.Partial)), theme.Strong},
		{fmt.Sprintf("%-*s", width, sparkline(requests, 0, width)), theme.Info}, muted("  Denied  "),
	}
	if load.Denied == nil {
		return append(line, muted("unknown"))
	}
	return append(line, Span{fmt.Sprintf("%-6s ", perSecond(last.Denied, last.Partial)), theme.Strong},
		Span{sparkline(denials, 0, width), theme.Warn})
}

func latencyLine(in Input, load kube.Load) Line {
	if load.P99 == nil {
		return nil
	}
	p99 := quantileSpan(load.P99, load.Timeout)
	line := Line{trafficLabel("Latency"), plain("p50 " + load.P50.String()), muted(" · "), {"p99 " + p99.Text, p99.Role}}
	if load.Timeout == 0 {
		return line
	}
	if !in.Printed {
		line = line.Then(p99.Role, "  "+Bar(load.P99.Seconds/load.Timeout.Seconds(), 10))
	}
	return line.Then(theme.Muted, " of the "+load.Timeout.String()+" timeout")
}

func replicasLine(in Input) Line {
	costs := in.ReplicaCosts()
	total := totalCount(costs)
	if total == 0 {
		return nil
	}
	var shares []string
	for _, cost := range costs {
		name, cpu := cost.Name, ""
		if !in.Printed {
			name = "…" + name[max(0, strings.LastIndex(name, "-")):]
		}
		if used := cpuOf(in, cost); used != nil {
			cpu = fmt.Sprintf(" with %dm CPU", *used)
		}
		shares = append(shares, fmt.Sprintf("%s answers %s%s", name, percent(cost.Count, total), cpu))
	}
	return Line{trafficLabel("Replicas"), plain(strings.Join(shares, ", "))}
}

func cpuOf(in Input, cost kube.Cost) *int64 {
	if cost.Pod == nil {
		return nil
	}
	return replica{pod: cost.Pod}.cpu(in).last()
}

func callersLine(in Input, calls kube.Calls) Line {
	label := trafficLabel("API server")
	switch {
	case calls.Unknown != "" && (in.Printed || in.By == trafficByWebhook):
		return nil
	case calls.Unknown != "":
		return Line{label, muted("unknown: " + calls.Unknown)}
	case len(calls.Webhooks) == 0:
		return Line{label, muted("called no webhook of Kyverno's in the " + words.Span(calls.Window) + " that it was measured")}
	}
	var all kube.Cost
	for _, cost := range calls.Webhooks {
		all.FailedOpen += cost.FailedOpen
		all.LeastTimeouts += cost.LeastTimeouts
		all.MostTimeouts += cost.MostTimeouts
	}
	slowest := slices.MaxFunc(calls.Webhooks, func(a, b kube.Cost) int { return compareQuantiles(a.P99, b.P99) })
	p99, timeouts, open := quantileSpan(slowest.P99, slowest.Timeout), timeoutsSpan(all), alarming(all.FailedOpen)
	return append(Line{label}, Dotted(
		Span{"worst p99 " + p99.Text, p99.Role}, Span{timeouts.Text + " timed out", timeouts.Role}, Span{open.Text + " let through", open.Role})...)
}

func trafficForbidden(in Input) bool {
	return slices.ContainsFunc(in.Problems(kube.Traffic, ""), func(p kube.Problem) bool { return p.State == sourceForbidden })
}

func rightsLine(in Input) Line {
	if !trafficForbidden(in) {
		return nil
	}
	return Text(theme.Muted, "kytop rbac viewer --traffic prints a role with the rights that this needs.")
}

// trafficGlance is the overview's one line.
func trafficGlance(in Input) Line {
	load := in.Load()
	loading := func(p kube.Problem) bool { return p.State == sourceLoading }
	switch label := plain("traffic "); {
	case load.Off, len(in.Install.Controllers) == 0:
		return nil
	case len(load.Rates) > 0:
		last := load.Rates[len(load.Rates)-1]
		if last.Partial && last.Requests == 0 {
			return Line{label, muted("   unknown")}
		}
		line := Line{label, plain(perSecond(last.Requests, last.Partial))}
		if p99 := quantileSpan(load.P99, load.Timeout); load.P99 != nil && !last.Partial {
			line = line.Then(p99.Role, " p99 "+p99.Text)
		}
		return line
	case trafficForbidden(in):
		return Line{label, muted("   no rights")}
	case in.Loading(kube.Traffic) || slices.ContainsFunc(load.Problems, loading):
		return Line{label, muted("   measuring…")}
	default:
		return Line{label, muted("   unknown")}
	}
}

type replicaShareItem struct {
	Name          string `json:"name"`
	Requests      int64  `json:"requests"`
	CPUMillicores *int64 `json:"cpuMillicores"`
}

type callersItem struct {
	Servers  int                `json:"servers"`
	Webhooks []*webhookCostItem `json:"webhooks"`
}

func trafficTotals(in Input, load kube.Load, calls kube.Calls) map[string]json.RawMessage {
	var replicas []replicaShareItem
	for _, cost := range in.ReplicaCosts() {
		replicas = append(replicas, replicaShareItem{Name: cost.Name, Requests: cost.Count, CPUMillicores: cpuOf(in, cost)})
	}
	var callers *callersItem
	if calls.Unknown == "" {
		callers = &callersItem{Servers: calls.Servers, Webhooks: []*webhookCostItem{}}
		for _, cost := range calls.Webhooks {
			callers.Webhooks = append(callers.Webhooks, describeWebhookCost(cost))
		}
	}
	p50, p99 := boundOf(load.P50), boundOf(load.P99)
	return map[string]json.RawMessage{
		"windowSeconds":  plan.Value(secondsOf(load.Window)),
		"requests":       plan.Value(load.Requests),
		"denied":         plan.Value(load.Denied),
		"partial":        plan.Value(load.Partial),
		"p50Seconds":     plan.Value(p50.seconds),
		"p50MoreThan":    plan.Value(p50.moreThan),
		"p99Seconds":     plan.Value(p99.seconds),
		"p99MoreThan":    plan.Value(p99.moreThan),
		"timeoutSeconds": plan.Value(secondsOf(load.Timeout)),
		"replicas":       plan.Value(list(replicas)),
		"apiServer":      plan.Value(callers),
	}
}
