package preview

import (
	"cmp"
	"time"
	"unique"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// World is what a run depends on beside the policy and the objects.
type World struct {
	// Filters is the ConfigMap as the cleanup controller obeys it. Registry is the default one.
	Filters       *admission.Config
	FiltersUnread bool
	Registry      string
	// ProtectsManaged means that the controller runs with --protectManagedResources.
	ProtectsManaged bool
	// Namespaces lacks those that could not be read.
	Namespaces map[string]Namespace
	Release    release.Release
	// Admit, if set, says whether admission lets the controller delete an object: "yes", "no" or "unknown".
	Admit func(reach.Request) (willDelete, obstacle string)
}

// Namespace has a document only where a condition reads it.
type Namespace struct {
	Labels   map[string]string
	Document *expr.Document
}

func (w World) requestFor(object plan.Ref) reach.Request {
	request := reach.About(object)
	request.Registry, request.User = w.Registry, &expr.User{}
	request.Release = w.Release
	if home := object.Home(); home != "" {
		namespace, read := w.Namespaces[home]
		request.NamespaceLabels, request.NamespaceObject, request.NamespaceUnread = namespace.Labels, namespace.Document, !read
		if !read {
			request.NamespaceLabels = map[string]string{"kubernetes.io/metadata.name": home}
		}
	}
	return request
}

// ProtectingFilter follows the cleanup controllers, which pass an object's kind where a filter expects its subresource.
func ProtectingFilter(config *admission.Config, object plan.Ref) string {
	return config.FilterOf(object, object.Kind)
}

// Judge fills in a run, an object at a time.
type Judge struct {
	*Run
	Reads Reads
	// KeepsAll asks for a verdict on each object that is kept, too.
	KeepsAll bool
	// Later are runs after the one judged, in order, at which a kept object is looked at again.
	Later []time.Time

	world      World
	context    []match.ContextEntry
	images     expr.SeenImages
	whyDeleted string
	sequels    Sequels
}

// NewJudge has seen no object yet.
func NewJudge(run *Run, world World) *Judge {
	run.KeptFor, run.Release = map[string]int{}, world.Release
	scope := run.Cleaner.Scope
	return &Judge{
		Run:        run,
		Reads:      ReadsOf(scope),
		world:      world,
		context:    contextOf(scope),
		whyDeleted: whyDeleted(scope),
		sequels:    Sequels{},
	}
}

// See takes the objects of each listing in the order of the list.
func (j *Judge) See(listing *Listing, o *Object) {
	verdict := Verdict{Type: &listing.Type.Ref, Namespace: o.Namespace, Name: o.Name, UID: o.UID}
	selected := reach.CleanerSelects(j.Cleaner, o.request)
	filter := ProtectingFilter(j.world.Filters, o.Ref)
	managed := o.metadata.Labels["app.kubernetes.io/managed-by"] == "kyverno"
	switch {
	case j.Cleaner.Paused:
		verdict.Outcome, verdict.Reason = Kept, "the policy is paused"
	case selected.Answer == reach.No:
		verdict.Outcome, verdict.Reason = Kept, selected.Reason
	case filter != "" && j.world.Release.Unsure(release.CleanupIgnoresFilters):
		j.weigh(&verdict, listing, o, reach.Verdict{Answer: reach.Maybe, Reason: j.world.Release.Says(release.CleanupIgnoresFilters)})
	case filter != "":
		verdict.Outcome, verdict.Reason = Kept, "resourceFilters "+filter+" protects it"
		j.Filtered, j.Filter = j.Filtered+1, filter
	case managed && j.world.Release.Does(release.CleanupSparesManaged):
		verdict.Outcome, verdict.Reason = Kept, j.world.Release.Says(release.CleanupSparesManaged)
	case managed && j.world.ProtectsManaged:
		verdict.Outcome, verdict.Reason = Kept, "Kyverno manages it, and runs with --protectManagedResources"
	default:
		j.Selected++
		j.weigh(&verdict, listing, o, selected)
	}
	if filter == "" {
		listing.Listed++
	}
	if verdict.Outcome == Deleted {
		listing.Deleted++
	}
	j.record(verdict)
}

func (j *Judge) record(verdict Verdict) {
	// Thousands of objects share a few reasons.
	verdict.Reason = unique.Make(verdict.Reason).Value()
	j.Count.Add(verdict.Outcome)
	if verdict.Outcome == Kept {
		j.KeptFor[verdict.Reason]++
	}
	if verdict.Outcome != Kept || verdict.Sequel != nil || j.KeepsAll {
		j.Verdicts = append(j.Verdicts, new(verdict))
	}
}

// weigh applies the conditions to an object that the policy selects, or may.
func (j *Judge) weigh(verdict *Verdict, listing *Listing, o *Object, selected reach.Verdict) {
	result := j.conditions(o, j.At)
	switch {
	case result.Truth != expr.True && result.Truth != expr.Unknown && listing.alsoAs != "":
		verdict.Outcome, verdict.Reason = Unknown, "the policy also lists it as "+listing.alsoAs+", which kytop does not read"
	case result.Truth == expr.False:
		verdict.Outcome, verdict.Reason = Kept, "the condition "+result.Condition+" is false"
		if later := j.goesLater(o); !later.IsZero() && selected.Answer == reach.Yes && !j.world.FiltersUnread {
			verdict.Sequel = j.sequelOf(o, Sequel{Later: later})
		}
		return
	case result.Truth == expr.Unknown:
		verdict.Outcome, verdict.Reason = Unknown, "the condition "+result.Condition+" needs "+result.Cause
	case selected.Answer == reach.Maybe:
		verdict.Outcome, verdict.Reason = Unknown, selected.Reason
	case j.world.FiltersUnread:
		verdict.Outcome, verdict.Reason = Unknown, "Kyverno's resourceFilters cannot be read"
	case result.Truth == expr.Fails:
		verdict.Outcome, verdict.Reason = Errors, "the condition "+result.Condition+" ends in an error: "+result.Cause
		return
	default:
		verdict.Outcome, verdict.Reason = Deleted, words.Join("; ", j.whyDeleted, selected.Reason, o.lingers())
	}
	verdict.Sequel = j.sequelOf(o, Sequel{Recreated: o.recreated()})
}

// sequelOf adds what admission says to the delete, while the object is at hand.
func (j *Judge) sequelOf(o *Object, sequel Sequel) *Sequel {
	if j.world.Admit != nil {
		request := o.request
		request.Now = j.At
		if !o.Whole {
			request.Object = nil
		}
		sequel.WillDelete, sequel.Obstacle = j.world.Admit(request)
		sequel.Guarded = sequel.WillDelete != "yes"
	}
	return j.sequels.Shared(sequel)
}

func whyDeleted(scope match.Scope) string {
	const mostNamed = 3
	var held []string
	for _, condition := range scope.Conditions {
		held = append(held, condition.Name)
	}
	for _, comparison := range scope.Comparisons.All {
		held = append(held, comparison.String())
	}
	if len(scope.Comparisons.Any) > 0 {
		held = append(held, "one of those under any")
	}
	if len(held) == 0 {
		return "it matches, and the policy has no conditions"
	}
	return "it matches, and each condition holds: " + words.List(held, mostNamed)
}

func (j *Judge) goesLater(o *Object) time.Time {
	for _, at := range j.Later {
		if j.evaluate(o, at, nil).Truth == expr.True {
			return at
		}
	}
	return time.Time{}
}

// conditions does not trust an answer that depends on the images of earlier objects, as those come and go.
func (j *Judge) conditions(o *Object, at time.Time) expr.Result {
	result := j.evaluate(o, at, nil)
	if !j.Reads.Images {
		return result
	}
	if inRun := j.evaluate(o, at, &j.images); inRun.Truth != result.Truth {
		const needs = "images that are left over from other objects, as Kyverno never clears that variable in a run"
		return expr.Result{Truth: expr.Unknown, Condition: cmp.Or(result.Condition, inRun.Condition), Cause: needs}
	}
	return result
}

func (j *Judge) evaluate(o *Object, at time.Time, images *expr.SeenImages) expr.Result {
	scope, subject := &j.Cleaner.Scope, o.request.Subject
	subject.Now, subject.SeenImages = at, images
	if scope.Constraints == nil {
		return expr.Conditions(scope.Comparisons, j.context, subject, expr.CleanupPolicy)
	}
	running, unbound := j.world.Release, release.DeletingLacksNamespace
	if !j.Reads.Namespace || !running.May(unbound) {
		return expr.AllTrue(scope.Conditions, scope.Variables, subject, expr.DeletingPolicy)
	}
	// Conditions that can be decided without the Namespace come out the same there.
	subject.NamespaceObject = nil
	result := expr.AllTrue(scope.Conditions, scope.Variables, subject, expr.DeletingPolicy)
	if result.Truth == expr.Unknown {
		result.Cause = "the Namespace, and " + running.Says(unbound)
	}
	return result
}
