package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/theme"
)

var health = &Pane{
	Name: "health", Help: "the verdict, and each controller and replica", Numbered: true, Global: true,
	Needs: kube.Verdict | kube.Pods | kube.Proof, Uses: kube.Metrics | kube.Failures | kube.Namespaces,
	build: buildHealth,
	legend: []meaning{
		{of: "STATUS", is: "Ready replicas out of those wanted. The leader updates the webhooks."},
		{of: "no answer", is: "The Pods are Ready, and a call has failed. In doubt means that a lease stands still."},
		{of: "RESTARTS", is: "How often the container restarted, and why it last ended."},
		{of: "CPU/REQ", is: "CPU in use, against the request. A ? means that there are no metrics."},
		{of: "MEMORY/LIMIT", is: "Memory in use, against the limit."},
		{of: "Last proof", is: "When a dry run last got through Kyverno's webhooks."},
	},
}

var healthCard = card(health, buildHealthCard)

// replica is a row of the health pane: a controller, or with a pod one of its replicas.
type replica struct {
	component  admission.Component
	controller *admission.Controller
	pod        *admission.Pod
}

// VerdictRole is the colour of a verdict.
func VerdictRole(health kube.Health) theme.Role {
	role := map[string]theme.Role{
		kube.Enforcing: theme.Good,
		kube.Auditing:  theme.Info,
		kube.Blocking:  theme.Bad,
		kube.Bypassed:  theme.Bad,
		kube.Absent:    theme.Muted,
		kube.Unknown:   theme.Warn,
	}[cmp.Or(health.Verdict, kube.Unknown)]
	if health.Doubted && role != theme.Bad {
		return theme.Warn
	}
	return role
}

func healthTable(in Input) table[replica, controllerItem] {
	return table[replica, controllerItem]{
		fields: []field[replica]{
			{name: "name", value: func(r replica) string { return cmp.Or(r.object().Name, string(r.component)) }},
			{name: "node", value: func(r replica) string { return cmp.Or(r.pod, &admission.Pod{}).Node }},
			{name: "status", value: func(r replica) string { return r.status(in).Text }},
		},
		id:     func(r replica) uint64 { return idOf(string(r.component) + r.object().UID) },
		item:   func(r replica) *controllerItem { return r.item(in) },
		detail: func(r replica) []Line { return r.detail(in) },
		target: func(r replica) Target {
			return Target{Object: r.object(), Pod: cmp.Or(r.pods(in)...)}
		},
	}
}

func replicas(in Input, withPods bool) []replica {
	var rows []replica
	// While the Deployments cannot be read, "not installed" would be a guess.
	if len(in.Install.Controllers) == 0 && !in.Live(kube.Controllers) {
		return nil
	}
	for _, component := range admission.Components() {
		row := replica{component: component, controller: in.Install.Controller(component)}
		rows = append(rows, row)
		for _, pod := range row.pods(in) {
			row.pod = pod
			if withPods {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func buildHealth(in Input) *Sheet {
	ofPod := func(cell func(replica) Span) func(replica) Span {
		return func(r replica) Span {
			if r.pod == nil {
				return Span{}
			}
			return cell(r)
		}
	}
	t := healthTable(in)
	t.columns = []column[replica]{
		{Column{Title: "NAME", Least: 10}, func(r replica) Span { return r.name(in) }},
		{Column{Title: "STATUS"}, func(r replica) Span { return r.status(in) }},
		{Column{Title: "RESTARTS"}, ofPod(replica.restarts)},
		{Column{Title: "NODE", Least: 6, Spare: 1}, ofPod(func(r replica) Span { return orDash(r.pod.Node) })},
		{Column{Title: "CPU/REQ", Right: true}, ofPod(func(r replica) Span { return r.cpu(in).against(r.pod.Requests.CPU, false) })},
		{Column{Drawn: true, Spare: 3}, ofPod(func(r replica) Span { return r.cpu(in).spark(r.pod.Requests.CPU, 5) })},
		{
			Column{Title: "MEMORY/LIMIT", Right: true},
			ofPod(func(r replica) Span { return r.memory(in).against(r.pod.Limits.Memory, true) }),
		},
		{Column{Drawn: true, Spare: 4}, ofPod(func(r replica) Span { return r.memory(in).spark(r.pod.Limits.Memory, 5) })},
		{
			Column{Title: "CPU LIMIT", Wide: true, Right: true, Spare: 5},
			ofPod(func(r replica) Span { return r.cpu(in).bound(r.pod.Limits.CPU) }),
		},
		{
			Column{Title: "MEMORY REQ", Wide: true, Right: true, Spare: 5},
			ofPod(func(r replica) Span { return r.memory(in).bound(r.pod.Requests.Memory) }),
		},
	}
	sheet := t.sheet(in, replicas(in, true))
	state, warnings := in.Health(in.Now), in.Warnings(in.Now)
	sheet.Summary = Dotted(muted(in.Install.Namespace))
	headline := Line{{strings.ToUpper(state.Verdict) + "  ", VerdictRole(state)}, plain(state.Reason)}
	sheet.Headline = headline.String()
	if !in.Printed {
		sheet.Notes = []Line{headline}
	}
	for _, controller := range in.Install.Controllers {
		if trouble := unstable.WhyUnready(in.Snapshot, controller); trouble != "" {
			sheet.Notes = append(sheet.Notes, Line{bad("! "), bad(string(controller.Component) + ": " + trouble)})
		}
	}
	for _, warning := range warnings {
		sheet.Notes = append(sheet.Notes, Line{warn("! "), warn(warning)})
	}
	sheet.Notes = append(sheet.Notes, facts(proofNote(in), budgetNote(in), metricsNote(in))...)
	sheet.Extra = map[string]json.RawMessage{
		"verdict":  plan.Value(state.Verdict),
		"reason":   plan.Value(state.Reason),
		"warnings": plan.Value(list(warnings)),
		"probe":    plan.Value(in.DescribeProbe(in.Now)),
		"provedAt": plan.Value(stamp(state.Proved)),
	}
	return sheet
}

func proofNote(in Input) Line {
	if len(in.Webhooks) == 0 {
		return nil
	}
	return Text(theme.Muted, in.DescribeProbe(in.Now))
}

func budgetNote(in Input) Line {
	controller := in.Install.Controller(admission.Admission)
	if controller == nil || !in.Live(kube.Pods) {
		return nil
	}
	return Text(theme.Muted, "PodDisruptionBudget: "+describeBudget(in.Install.BudgetOf(controller)))
}

func describeBudget(budget *admission.Budget) string {
	if budget == nil {
		return "none"
	}
	return fmt.Sprintf("%s, disruptions allowed now: %d", budget.Rule, budget.DisruptionsAllowed)
}

func metricsNote(in Input) Line {
	switch problems := in.Problems(kube.Metrics, ""); {
	case len(in.Install.Pods) == 0, in.Loading(kube.Metrics):
	case !in.Served(kube.Metrics):
		return Text(theme.Muted, "This cluster has no metrics API, so CPU and memory use are unknown.")
	case len(problems) > 0:
		return Text(theme.Muted, "CPU and memory use are unknown: "+problems[0].Reason)
	}
	return nil
}

func buildHealthCard(in Input) *Sheet {
	t := healthTable(in)
	t.columns = []column[replica]{
		{Column{}, func(r replica) Span { return plain(string(r.component)) }},
		{Column{Spare: 1}, func(r replica) Span {
			if r.controller == nil || r.controller.Desired > 8 {
				return Span{}
			}
			if silence := r.silence(in); silence.Text != "" {
				return Span{strings.Repeat("○", r.controller.Desired), silence.Role}
			}
			ready := min(r.controller.Ready, r.controller.Desired)
			return Span{strings.Repeat("●", ready) + strings.Repeat("○", r.controller.Desired-ready), r.readiness().Role}
		}},
		{Column{Least: 9, Prose: true}, func(r replica) Span { return cmp.Or(r.silence(in), r.readiness()) }},
		{Column{Spare: 3}, func(r replica) Span {
			if r.controller == nil {
				return Span{}
			}
			return r.cpu(in).spark(r.controller.Requests.Cpu().MilliValue()*int64(r.controller.Ready), 6)
		}},
		{Column{Spare: 2, Right: true}, func(r replica) Span { return r.cpu(in).latest() }},
		{Column{Spare: 4, Right: true}, func(r replica) Span { return r.memory(in).latest() }},
	}
	sheet := t.sheet(in, replicas(in, false))
	sheet.below = trafficGlance(in)
	return sheet
}
