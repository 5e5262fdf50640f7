package ask

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// fetched is an object as it is now, or why it could not be read.
type fetched struct {
	plan.Ref
	document json.RawMessage
	unread   string
}

// Diagnose reads the objects of some violations anew, and says for each what to change.
func (a Asker) Diagnose(ctx context.Context, findings []*report.Finding) []state.Diagnosis {
	objects := map[state.ObjectKey]*fetched{}
	var wanted []*fetched
	for _, f := range findings {
		for _, object := range []*plan.Ref{f.Subject, f.Workload} {
			if key := state.KeyOf(object); objects[key] == nil {
				objects[key] = &fetched{Ref: *object, unread: "it has not been read"}
				wanted = append(wanted, objects[key])
			}
		}
	}
	a.Env.InParallel(ctx, len(wanted), func(i int) { a.fetch(ctx, wanted[i]) })
	j := a.newJudge(ctx)
	return lists.Map(findings, func(f *report.Finding) state.Diagnosis {
		return a.diagnose(j, f, objects[state.KeyOf(f.Subject)], objects[state.KeyOf(f.Workload)])
	})
}

func (a Asker) fetch(ctx context.Context, into *fetched) {
	object, err := state.Addressable(a.Snapshot, into.Ref)
	if err == nil {
		into.Ref = object
		into.document, err = a.Env.Client.Get(ctx, object, "")
	}
	switch {
	case err == nil:
		into.unread = ""
	case api.Gone(err):
		into.unread = "it no longer exists"
	case api.Code(err) == http.StatusForbidden:
		into.unread = feed.Refusal("get", object)
	default:
		into.unread = "it cannot be read: " + err.Error()
	}
}

// violated is a rule that some workload fails.
type violated struct {
	judge
	Asker
	policy *policy.Policy
	rule   policy.Rule
}

func (a Asker) diagnose(j judge, f *report.Finding, subject, workload *fetched) state.Diagnosis {
	found := state.Diagnosis{Object: subject.Ref}
	p := a.Snapshot.PolicyOf(f.Check)
	if p == nil {
		return found
	}
	rule, exists := p.Rule(f.Authored)
	switch {
	case !exists, rule.Job != policy.Validates:
		return found
	case subject.unread != "":
		found.Standing, found.Reason = state.Unjudged, subject.unread
		return found
	}
	v := violated{judge: j, Asker: a, policy: p, rule: rule}
	object := j.asStored(a.requestFor(subject.Ref, nil), subject.document)
	found.Standing, found.Reason, found.Fields = j.standingOf(p, &rule, object, report.Sighting{Outcome: f.Outcome, At: f.At})
	switch {
	case found.Standing != state.Fails, f.Old, workload.unread != "":
	case subject == workload:
		v.prescribe(&found, workload, j.Changes(p, &rule, object.Object))
	default:
		v.prescribeForTemplate(&found, workload)
	}
	return found
}

// prescribeForTemplate is for a workload of which only what it has made is reported.
func (v violated) prescribeForTemplate(found *state.Diagnosis, workload *fetched) {
	pod := v.podOf(workload.Ref, workload.document)
	if pod == nil {
		return
	}
	if outcome := v.Judge(v.policy, &v.rule, pod).Outcome; outcome == evaluate.Pass {
		found.Notes = append(found.Notes, "The template of "+workload.String()+" passes. This one is older than that, or admission has changed it.")
		return
	}
	changes := lists.Map(v.Changes(v.policy, &v.rule, pod), func(change field.Field) field.Field {
		change.Path = slices.Concat(field.Keys(notation.TemplatePath(workload.Kind)...), change.Path)
		return change
	})
	_, patched, err := evaluate.Patch(workload.document, changes)
	if next := v.podOf(workload.Ref, patched); err == nil && next != nil && v.Judge(v.policy, &v.rule, next).Outcome == evaluate.Pass {
		v.prescribe(found, workload, changes)
	}
}

func (v violated) podOf(workload plan.Ref, document json.RawMessage) *evaluate.Object {
	pod, has := dryrun.PodOf(workload, document)
	if !has {
		return nil
	}
	return v.asStored(v.requestForPod(workload, pod), pod.Named().Manifest()).Object
}

func (v violated) prescribe(found *state.Diagnosis, workload *fetched, changes []field.Field) {
	patch, _, err := evaluate.Patch(workload.document, changes)
	if len(changes) == 0 || err != nil {
		return
	}
	found.Changes = changes
	inSpec := slices.ContainsFunc(changes, func(change field.Field) bool { return change.Path[0].Key == "spec" })
	if kind := workload.GroupResource(); inSpec && (kind == "pods" || kind == "jobs.batch") {
		found.Command = plan.Shell("kubectl", "patch", "--local", "-f", workload.Name+".yaml", "-o", "yaml", "--type=json", "-p", string(patch))
		found.Notes = append(found.Notes, "That cannot be changed in a "+workload.Kind+" that exists. The command patches its manifest, so that you can create it anew.")
		return
	}
	command := []string{"kubectl"}
	if context := v.Snapshot.Cluster.Context; context != "" {
		command = append(command, "--context="+context)
	}
	command = append(command, "patch", workload.GroupResource()+"/"+workload.Name)
	if workload.Namespace != "" {
		command = append(command, "-n", workload.Namespace)
	}
	found.Command = plan.Shell(append(command, "--type=json", "-p", string(patch))...)
	if meta, err := api.DecodeMeta(workload.Ref, workload.document); err == nil && meta.Manager != "" {
		found.Notes = append(found.Notes, meta.Manager+" manages it and may revert a patch: make the same change at its source.")
	}
}
