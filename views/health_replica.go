package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

func (r replica) object() plan.Ref {
	switch {
	case r.pod != nil:
		return r.pod.Ref
	case r.controller != nil:
		return r.controller.Ref
	}
	return plan.Ref{}
}

func (r replica) pods(in Input) []*admission.Pod {
	switch {
	case r.pod != nil:
		return []*admission.Pod{r.pod}
	case r.controller != nil:
		return in.Install.PodsOf(r.controller)
	}
	return nil
}

func (r replica) name(in Input) Span {
	switch {
	case r.pod == nil:
		return Span{string(r.component), theme.Strong}
	case in.Printed:
		return plain("  " + r.pod.Name)
	}
	return plain("  …" + r.pod.Name[max(0, strings.LastIndex(r.pod.Name, "-")):])
}

// silence says that a controller's Ready Pods may not be working. It has no text if nothing suggests that.
func (r replica) silence(in Input) Span {
	if r.controller == nil || r.controller.Ready == 0 {
		return Span{}
	}
	isUncallable := func(hook admission.Webhook) bool { return hook.CallError != "" && hook.Configuration.ForResources() }
	switch isAdmission := r.component == admission.Admission; {
	case isAdmission && slices.ContainsFunc(in.Webhooks, isUncallable):
		return bad("no answer")
	case isAdmission && in.Doubt(in.Now) != "", !isAdmission && in.Install.Stalled(r.component):
		return warn("in doubt")
	}
	return Span{}
}

func (r replica) readiness() Span {
	if r.controller == nil {
		return muted("absent")
	}
	ready := good(fmt.Sprintf("%d/%d", r.controller.Ready, r.controller.Desired))
	switch {
	case r.controller.Ready == 0:
		ready.Role = theme.Bad
	case r.controller.Ready < r.controller.Desired:
		ready.Role = theme.Warn
	}
	return ready
}

// leads is false for the holder of a lease that has run out.
func (r replica) leads(in Input) bool {
	lease := in.Install.LeaderLease(r.component)
	return lease != nil && lease.Holder == r.pod.Name && !lease.Stale(in.Now)
}

func (r replica) status(in Input) Span {
	switch lease := in.Install.LeaderLease(r.component); {
	case r.controller == nil:
		return muted("not installed")
	case r.pod == nil:
		silence := r.silence(in)
		return Span{words.Join(", ", r.readiness().Text+" "+r.controller.Version, silence.Text), cmp.Or(silence, r.readiness()).Role}
	case !r.pod.Ready && r.pod.Status == "Running":
		return bad("not ready")
	case !r.pod.Ready:
		return bad(r.pod.Status)
	case r.leads(in):
		return plain("ready, leader")
	case lease != nil && lease.Holder == r.pod.Name:
		return warn("ready, was leader")
	}
	return plain("ready")
}

func (r replica) restarts() Span {
	if r.pod.Restarts == 0 && r.pod.LastExit == "" {
		return muted("0")
	}
	return warn(strings.TrimSpace(fmt.Sprintf("%d %s", r.pod.Restarts, r.pod.LastExit)))
}

// usage is the history of CPU or of memory.
type usage struct {
	values []int64
	format func(int64) string
}

// history adds up the row's pods, aligned at their latest sample.
func (r replica) history(in Input, pick func(admission.Amount) int64) []int64 {
	var sum []int64
	for _, pod := range r.pods(in) {
		amounts := in.Install.Usage.Of(pod)
		sum = append(make([]int64, max(0, len(amounts)-len(sum))), sum...)
		for i, amount := range amounts {
			sum[len(sum)-len(amounts)+i] += pick(amount)
		}
	}
	return sum
}

func (r replica) cpu(in Input) usage {
	return usage{
		values: r.history(in, func(a admission.Amount) int64 { return a.CPU }),
		format: func(v int64) string { return fmt.Sprintf("%dm", v) },
	}
}

func (r replica) memory(in Input) usage {
	return usage{
		values: r.history(in, func(a admission.Amount) int64 { return a.Memory }),
		format: func(v int64) string { return fmt.Sprintf("%dMi", v>>20) },
	}
}

func (u usage) last() *int64 {
	if len(u.values) == 0 {
		return nil
	}
	return &u.values[len(u.values)-1]
}

func (u usage) latest() Span {
	if last := u.last(); last != nil {
		return plain(u.format(*last))
	}
	return Span{}
}

func (u usage) bound(value int64) Span {
	if value == 0 {
		return muted("none")
	}
	return plain(u.format(value))
}

func (u usage) against(bound int64, fatal bool) Span {
	last := u.last()
	if last == nil {
		return muted("?/" + u.bound(bound).Text)
	}
	text := u.format(*last) + "/" + u.bound(bound).Text
	if fatal && bound > 0 && *last*10 >= bound*9 {
		return warn("! " + text)
	}
	return plain(text)
}

func (u usage) spark(ceiling int64, width int) Span {
	return Span{sparkline(u.values, ceiling, width), theme.Info}
}

func (r replica) detail(in Input) []Line {
	if r.controller == nil {
		return []Line{Text(theme.Muted, fmt.Sprintf("The %s controller is not installed.", r.component))}
	}
	lines := facts(
		fact("Deployment", plain(r.controller.Key())),
		fact("Ready", r.readiness()),
		fact("Cause", bad(unstable.WhyUnready(in.Snapshot, r.controller))),
		fact("Version", plain(r.controller.Version)),
		fact("Budget", plain(describeBudget(in.Install.BudgetOf(r.controller)))),
		fact("Managed by", plain(r.controller.Manager)),
	)
	for _, pod := range r.pods(in) {
		r.pod = pod
		describe := func(u usage, request, limit int64) Span {
			return plain(fmt.Sprintf("%s  request %s, limit %s  %s",
				cmp.Or(u.latest().Text, "unknown"), u.bound(request).Text, u.bound(limit).Text, u.spark(request, 30).Text))
		}
		lines = append(append(lines, heading(pod.Name)...), facts(
			fact("Status", r.status(in)),
			fact("Node", plain(pod.Node)),
			fact("Age", plain(words.Span(in.Now.Sub(pod.Created)))),
			fact("Restarts", r.restarts()),
			fact("CPU", describe(r.cpu(in), pod.Requests.CPU, pod.Limits.CPU)),
			fact("Memory", describe(r.memory(in), pod.Requests.Memory, pod.Limits.Memory)),
		)...)
	}
	return lines
}
