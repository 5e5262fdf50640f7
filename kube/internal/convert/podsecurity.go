package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// standard is a rule's podSecurity.
type standard struct {
	Level, Version string
	Exclude        []exclusion
}

const baseline, restricted = "baseline", "restricted"

// minor is the release of Kubernetes whose standard this is, or 0.
func (s standard) minor() (minor int) {
	if s.Version == "" || s.Version == "latest" {
		return math.MaxInt
	}
	if _, err := fmt.Sscanf(s.Version, "v1.%d", &minor); err != nil || s.Version != fmt.Sprint("v1.", minor) {
		return 0
	}
	return minor
}

// oldestStandard is the first that Kyverno's CRD takes.
const oldestStandard = 19

func (r *ruleConversion) standard() (wanted standard) {
	if json.Unmarshal(r.rule.Validate.PodSecurity, &wanted) != nil {
		r.unsupported("a podSecurity that cannot be read")
	}
	return wanted
}

// mindPodSecurity is for what holds of the rule as a whole.
func (r *ruleConversion) mindPodSecurity() {
	wanted := r.standard()
	switch {
	case wanted.minor() < oldestStandard:
		r.unsupported("the podSecurity version %s, which Kyverno refuses", wanted.Version)
	case wanted.Level == "" || wanted.Level == "privileged":
		r.note("Kyverno takes every podSecurity level but baseline for restricted, and so does the new policy.")
	case wanted.Level != baseline && wanted.Level != restricted:
		r.unsupported("the podSecurity level %s, which Kyverno refuses", wanted.Level)
	}
	holders := withControllers(nil, append([]string{"Pod"}, podControllers...))
	for _, each := range r.targets {
		if kind := each.objectKind(); !slices.ContainsFunc(holders, target{Kind: kind}.is) {
			r.unsupported("podSecurity for the kind %s, on which Kyverno ends in an error", each.Name)
		}
	}
	r.mindControlExceptions()
}

// podSecurity mirrors validatePssHandler.validate and pss.EvaluatePod. It has one requirement for each control.
func (r *ruleConversion) podSecurity(b builder) (required []requirement) {
	wanted := r.standard()
	excluded := slices.Concat(wanted.Exclude, r.exceptedControls(b))
	for i := range excluded {
		excluded[i].place = i
	}
	if !b.affords(len(excluded) * len(excluded) * stepEffort) {
		return nil
	}
	level := restricted
	if wanted.Level == baseline {
		level = baseline
	}
	// Kyverno finds the template of a controller whether autogen or the rule names that.
	b.controllers = nil
	for _, each := range b.targets {
		if each.Name != "Pod" {
			b.controllers = appendNew(b.controllers, each.Name)
		}
	}
	judge := podJudge{builder: b, pod: b.subject(), minor: wanted.minor(), restricted: level == restricted}
	for _, each := range controls {
		if each.restrictedOnly && !judge.restricted {
			continue
		}
		judge.exclusions = lists.Filter(excluded, func(e exclusion) bool { return e.ControlName == each.name })
		asks := each.asks
		if judge.restricted {
			asks = cmp.Or(each.asksIfRestricted, asks)
		}
		required = append(required, requirement{
			holds:   each.holds(judge),
			message: fmt.Sprintf("Pod Security %s:%s, %s: %s.", level, cmp.Or(wanted.Version, "latest"), each.name, asks),
		})
	}
	return required
}

// podJudge writes out the controls for one Pod or template.
type podJudge struct {
	builder
	pod        value
	minor      int
	restricted bool
	// exclusions are those for the control at hand, in the order in which Kyverno applies them.
	exclusions []exclusion
}

// containerLists are in the order in which Kyverno visits them.
var containerLists = []string{"initContainers", "containers", "ephemeralContainers"}

// valueAt follows a path of fields that are joined by dots.
func valueAt(v value, path string) value {
	for name := range strings.SplitSeq(path, ".") {
		v = v.field(name)
	}
	return v
}

func (j podJudge) containersIn(list string) value { return valueAt(j.pod, "spec."+list) }

func (j podJudge) containers() value {
	parts := lists.Map(containerLists, func(list string) *c.Expr { return j.containersIn(list).orZero() })
	all := nonNull(j.containersIn("containers").Shape, j.outsideLoops().named(j.aboutObject("containers"), c.Plus(parts...)))
	all.name = "containers"
	return all
}

// annotations are those of a CronJob's template for Jobs, which Kyverno takes for the Pod's.
func (j podJudge) annotations() value {
	found := valueAt(j.pod, "metadata.annotations").orZero()
	if slices.Contains(j.controllers, "CronJob") {
		jobs := c.Field(c.Field(j.resource().cel, "spec"), "jobTemplate")
		ofJobs := optionalField(jobs, "metadata", shape.Metadata()).field("annotations").orZero()
		found = c.If(c.Equal(j.kind(), c.Text("CronJob")), ofJobs, found)
	}
	all := nonNull(shape.MapOf(textShape), j.shortened("annotations", found))
	all.name = "names"
	return all
}

// onLinux spares Windows a test, as the restricted level does from some version on.
func (j podJudge) onLinux(holds *c.Expr) *c.Expr {
	const sparesWindows = 25
	isWindows := c.Equal(valueAt(j.pod, "spec.os.name").orZero(), c.Text("windows"))
	return c.Or(c.And(c.Bool(j.minor >= sparesWindows), isWindows), holds)
}
