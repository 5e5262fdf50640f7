package scan

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Scan judges the objects that some rules are about. It reads each type once, and holds one page of it at a time.
type Scan struct {
	client    *api.Client
	snapshot  *state.Snapshot
	now       time.Time
	evaluator *evaluate.Evaluator
	reader    *Reader
	jobs      []*job
	family    family
	reports   *reports
	judged    int
	// Progress, if set, is told after each object how many there have been, and of which type the last was.
	Progress func(judged int, resource string)
}

// New starts a scan that has no rules yet.
func New(ctx context.Context, client *api.Client, s *state.Snapshot) *Scan {
	scan := &Scan{client: client, snapshot: s, now: client.Clock.Now(), family: newFamily(), reports: newReports(s)}
	scan.evaluator, scan.reader = NewEvaluator(ctx, client, s)
	return scan
}

// Add gives the evaluation that Run will fill. Reported is the installed policy whose results speak for the rule, if one does.
func (s *Scan) Add(gate state.Gate, rule policy.Rule, reported *policy.Policy) *state.Evaluation {
	j := &job{gate: gate, rule: rule, reported: reported, types: state.JudgedTypes(s.snapshot, rule)}
	j.Faults, j.Unsure = map[*plan.Ref]*state.Fault{}, map[*plan.Ref]bool{}
	s.jobs = append(s.jobs, j)
	return &j.Evaluation
}

// ReadOthers reports whether some rule has looked up an object, which Kyverno would do with its own rights.
func (s *Scan) ReadOthers() bool { return s.reader.ReadOthers }

// Run fails only when the context ends. A type that cannot be read is a gap in the evaluations that need it.
func (s *Scan) Run(ctx context.Context) (problems []state.Problem, err error) {
	for _, resource := range s.types() {
		jobs := slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool { return !j.takes(resource) })
		collection := resource.In(s.onlyNamespace(), "")
		selection := api.Selection{Collection: collection, MetadataOnly: len(jobs) == 0 && resource.Kind != replicaSets.Kind}
		err := s.client.Each(ctx, selection, func(raw []byte) {
			if ctx.Err() == nil {
				s.visit(resource, api.Typed(collection, raw), jobs)
			}
		})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			problems = append(problems, s.unread(collection, err))
		}
	}
	for _, j := range s.jobs {
		j.finish(s.family)
	}
	return problems, nil
}

var (
	replicaSets = api.Builtin("apps/v1", "ReplicaSet", "replicasets", true)
	batchJobs   = api.Builtin("batch/v1", "Job", "jobs", true)
)

// types has each owner before what it owns. Pods need the types in between, whether or not a rule is about those.
func (s *Scan) types() (types []api.Resource) {
	add := func(resource api.Resource) {
		if !api.Uncountable(resource.Ref) && !slices.ContainsFunc(types, func(known api.Resource) bool { return known.Ref == resource.Ref }) {
			types = append(types, resource)
		}
	}
	for _, j := range s.jobs {
		for _, resource := range j.types {
			add(resource)
		}
		if j.takes(api.Pods) {
			add(replicaSets)
			add(batchJobs)
		}
	}
	depth := map[plan.Ref]int{replicaSets.Ref: 1, batchJobs.Ref: 1, api.Pods.Ref: 2}
	slices.SortStableFunc(types, func(a, b api.Resource) int { return depth[a.Ref] - depth[b.Ref] })
	return types
}

// onlyNamespace is the one that all the policies belong to, if they do. A user may have no rights beyond it.
func (s *Scan) onlyNamespace() string {
	first := s.jobs[0].gate.Policy.Namespace
	if slices.ContainsFunc(s.jobs, func(j *job) bool { return j.gate.Policy.Namespace != first }) {
		return ""
	}
	return first
}

func (s *Scan) unread(collection plan.Ref, err error) state.Problem {
	problem := state.Problem{Source: collection.GroupResource(), Reason: err.Error(), State: string(feed.Failed)}
	if api.Code(err) == http.StatusForbidden {
		problem.Reason, problem.State = feed.Refusal("list", collection), string(feed.Forbidden)
	}
	leadsToPods := collection.Resource == replicaSets.Resource || collection.Resource == batchJobs.Resource
	for _, j := range s.jobs {
		if slices.ContainsFunc(j.types, func(each api.Resource) bool { return each.GroupResource() == problem.Source }) || leadsToPods && j.takes(api.Pods) {
			j.Gap = cmp.Or(j.Gap, problem.String())
		}
	}
	return problem
}

func (s *Scan) visit(resource api.Resource, raw []byte, jobs []*job) {
	head, err := decodeHead(raw)
	if err != nil {
		for _, j := range jobs {
			j.Gap = cmp.Or(j.Gap, "one of the "+resource.GroupResource()+" cannot be read")
		}
		return
	}
	member := s.family.add(resource.In(head.Metadata.Namespace, head.Metadata.Name), head)
	if len(jobs) == 0 || member.retired || head.Metadata.DeletionTimestamp != nil {
		return
	}
	request := state.RequestAbout(s.snapshot, *member.self, s.now).With(match.Create)
	request.Workload = *member.workload
	seen := &sighted{Object: s.evaluator.Object(request, &head.Metadata, raw, nil), member: member, written: LastWrite(&head.Metadata)}
	for _, j := range jobs {
		s.judge(j, seen)
	}
	if s.judged++; s.Progress != nil {
		s.Progress(s.judged, resource.Resource)
	}
}
