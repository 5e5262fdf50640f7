package exception

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// manualRun is a Job made by kubectl create job --from=cronjob/NAME. It may have any name, and is known by its owner.
// Its Pods name only that Job, so they are known by the labels and the first container of the CronJob's template.
type manualRun struct {
	labels           map[string]string
	container, image string
}

// scheduledJob is how the Jobs that a CronJob makes by itself end. Those of other CronJobs must stay out.
const scheduledJob = `-[0-9]{8}$`

// plainImage is what can stand in a JMESPath literal as it is.
var plainImage = regexp.MustCompile(`^[\w.:/@-]+$`)

func (r Request) manualRun() (run manualRun, covered bool) {
	var template corev1.PodTemplateSpec
	err := json.Unmarshal(plan.Lookup(r.Document, "/spec/jobTemplate/spec/template"), &template)
	if err != nil || len(template.Spec.Containers) == 0 || r.Workload.Kind != "CronJob" || len(r.shapes()) == 0 {
		return run, false
	}
	first := template.Spec.Containers[0]
	run = manualRun{labels: template.Labels, container: first.Name, image: first.Image}
	return run, !r.Policy.Legacy() || !r.NoConditions && plainImage.MatchString(run.image)
}

// alternatives are the run's Job and Pods in CEL.
func (m manualRun) alternatives(cronJob plan.Ref) []string {
	const owned = "has(it.metadata.ownerReferences) && it.metadata.ownerReferences.exists(owner, "
	job := ofKind("Job", owned+`owner.kind == "CronJob" && owner.name == `+quote(cronJob.Name)+")")
	pod := append(hasLabels(m.labels),
		owned+`owner.kind == "Job" && !owner.name.matches(`+quote(scheduledJob)+"))",
		"it.spec.containers.exists(c, c.name == "+quote(m.container)+" && has(c.image) && c.image == "+quote(m.image)+")")
	return []string{job, ofKind("Pod", pod...)}
}

// extend adds the run to a kyverno.io exception. Its match cannot test an owner, so it takes every Job's
// objects, and conditions narrow that again. They hold for the whole exception, and so repeat its names.
func (m manualRun) extend(written *spec, cronJob plan.Ref) {
	var names []string
	for _, term := range written.Match.Any {
		for _, name := range term.Resources.Names {
			names = append(names, term.Resources.Kinds[0]+"/"+name)
		}
	}
	namespaces := []string{cronJob.Namespace}
	ofSomeJob := []metav1.LabelSelectorRequirement{{Key: "job-name", Operator: metav1.LabelSelectorOpExists}}
	written.Match.Any = append(written.Match.Any,
		match.Term{Resources: match.Resources{Kinds: []string{"Job"}, Namespaces: namespaces}},
		match.Term{Resources: match.Resources{
			Kinds:      []string{"Pod"},
			Namespaces: namespaces,
			Selector:   &metav1.LabelSelector{MatchLabels: m.labels, MatchExpressions: ofSomeJob},
		}})
	const (
		kindAndName = "join('/', [request.object.kind, request.object.metadata.name || request.object.metadata.generateName || ''])"
		owners      = "(request.object.metadata.ownerReferences || `[]`)"
		containers  = "(request.object.spec.containers || `[]`)"
	)
	holds := func(format string, args ...any) match.Comparison {
		return match.Comparison{Key: plan.Value("{{ " + fmt.Sprintf(format, args...) + " }}"), Operator: "Equals", Value: plan.Value(true)}
	}
	// A brace would end the variable, so the digits are spelled out.
	scheduled := "-" + strings.Repeat("[0-9]", 8) + "$"
	written.Conditions = &match.Comparisons{Any: []match.Comparison{
		{Key: plan.Value("{{ " + kindAndName + " }}"), Operator: "AnyIn", Value: plan.Value(names)},
		holds("length(%s[?kind == 'CronJob' && name == '%s']) > `0`", owners, cronJob.Name),
		holds("length(%s[?kind == 'Job' && !regex_match('%s', name)]) > `0` && length(%s[?name == '%s' && image == '%s']) > `0`",
			owners, scheduled, containers, m.container, m.image),
	}}
}
