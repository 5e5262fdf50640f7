package convert

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// identity is the same for the copies of an object, whichever API version each has.
func identity(ref plan.Ref) string { return ref.Kind + "/" + ref.Key() }

// job is a policy with one copy of each of some exceptions that name it.
type job struct {
	subject    *Original
	exceptions []*Original
}

// round is some jobs that could be in one cluster, as they have one copy of each object.
type round struct {
	jobs   []job
	copies map[string]*Original
	order  []Object
}

// Originals fills in what each becomes. The copies of a policy get the same names, and each goes with the exceptions that lie nearest.
func Originals(originals []*Original, target release.Release) error {
	var rounds []*round
	for _, each := range jobsOf(originals) {
		i := slices.IndexFunc(rounds, func(r *round) bool { return r.fits(each) })
		if i < 0 {
			i, rounds = len(rounds), append(rounds, &round{copies: map[string]*Original{}})
		}
		rounds[i].add(each)
	}
	to := Cluster{Release: &target, Version: target.CELVersion(), Claims: Claims{}}
	for _, each := range rounds {
		result, err := All(each.order, to)
		if err != nil {
			return err
		}
		items := map[plan.Ref][]Item{}
		for _, item := range result.Items {
			items[item.Source] = append(items[item.Source], item)
			for _, object := range item.Objects {
				to.Claims[claimedName{kind: object.Kind, namespace: object.Namespace, name: object.Name}] = OriginOf(object.Manifest)
			}
		}
		for _, done := range each.jobs {
			done.record(items[done.subject.Ref])
		}
	}
	return nil
}

// OriginOf is the "KIND/NAME" that a converted object says it came from.
func OriginOf(manifest json.RawMessage) string {
	var meta metadata
	// What has no such annotation has no origin.
	_ = json.Unmarshal(plan.Lookup(manifest, "/metadata"), &meta)
	return meta.Annotations[policy.OriginAnnotation]
}

func (r *round) fits(j job) bool {
	return r.copies[identity(j.subject.Ref)] == nil && lists.All(j.exceptions, func(e *Original) bool {
		present := r.copies[identity(e.Ref)]
		return present == nil || present == e
	})
}

func (r *round) add(j job) {
	r.jobs = append(r.jobs, j)
	for _, each := range append([]*Original{j.subject}, j.exceptions...) {
		if r.copies[identity(each.Ref)] == nil {
			r.copies[identity(each.Ref)], r.order = each, append(r.order, each.Object)
		}
	}
}

func jobsOf(originals []*Original) (jobs []job) {
	copies, naming := map[string][]*Original{}, map[string][]*Original{}
	for _, each := range originals {
		copies[identity(each.Ref)] = append(copies[identity(each.Ref)], each)
		for _, key := range each.PolicyNames() {
			naming[key] = append(naming[key], each)
		}
	}
	employed := map[*Original]bool{}
	for _, subject := range originals {
		if subject.partial {
			subject.Items = []Item{{Source: subject.Ref, Status: Manual, Reason: "It is a policy with no rules, as a Kustomize patch is."}}
		}
		if subject.partial || subject.IsException() {
			continue
		}
		first, further := job{subject: subject}, []job(nil)
		exceptions := lists.Filter(naming[subject.Key()], func(*Original) bool { return !strings.Contains(subject.Kind, "Cleanup") })
		for _, e := range exceptions {
			rivals := lists.Filter(exceptions, func(other *Original) bool { return identity(other.Ref) == identity(e.Ref) })
			switch {
			case nearest(rivals, subject)[0] == e:
				first.exceptions = append(first.exceptions, e)
			case slices.Contains(nearest(rivals, subject), e), slices.Contains(nearest(copies[identity(subject.Ref)], e), subject):
				further = append(further, job{subject: subject, exceptions: []*Original{e}})
			default:
				continue
			}
			employed[e] = true
		}
		jobs = append(append(jobs, first), further...)
	}
	for _, each := range originals {
		if each.IsException() && !employed[each] {
			each.Items = conversion{exceptions: []*oldException{{ref: each.Ref}}}.orphans(nil)
		}
	}
	return jobs
}

// nearest are the copies that share the most folders with another object.
func nearest(copies []*Original, to *Original) []*Original {
	shared := func(o *Original) int { return SharedFolders(o.Path, to.Path) }
	most := slices.Max(lists.Map(copies, shared))
	return lists.Filter(copies, func(o *Original) bool { return shared(o) == most })
}

// SharedFolders counts the names with which two paths start alike.
func SharedFolders(a, b string) (count int) {
	ours, theirs := strings.Split(filepath.ToSlash(a), "/"), strings.Split(filepath.ToSlash(b), "/")
	for count < min(len(ours), len(theirs)) && ours[count] == theirs[count] {
		count++
	}
	return count
}

// record keeps the policy's result from its first job, and each exception's from its own.
func (j job) record(items []Item) {
	subject, isFirst := j.subject, j.subject.Items == nil
	if isFirst {
		subject.Items = items
	}
	for _, e := range j.exceptions {
		part := Excepted{Exception: e}
		for i, item := range items {
			successors := lists.Filter(item.Objects, func(object Object) bool {
				return object.IsException() && object.Namespace == e.Namespace && OriginOf(object.Manifest) == e.Kind+"/"+e.Name
			})
			part.Successors, part.Stranded = append(part.Successors, successors...), part.Stranded || slices.Contains(item.Stranded, e.Ref)
			if !isFirst {
				subject.Items[i].Objects = slices.Concat(subject.Items[i].Objects, successors)
			}
			if !isFirst && item.Status == Differs && subject.Items[i].Status == Exact {
				subject.Items[i].Status, subject.Items[i].Reason = Differs, item.Reason
			}
		}
		subject.Exceptions = append(subject.Exceptions, part)
	}
}

// PolicyNames are those that an exception names, each as NAME or NAMESPACE/NAME.
func (o Object) PolicyNames() []string {
	if !o.IsException() {
		return nil
	}
	var entries []oldExceptionEntry
	// One that does not decode names nothing.
	_ = json.Unmarshal(plan.Lookup(o.Manifest, "/spec/exceptions"), &entries)
	return slices.Compact(slices.Sorted(slices.Values(lists.Map(entries, func(entry oldExceptionEntry) string { return entry.PolicyName }))))
}

// decodes finds a field of the wrong type early, so that it costs only its own file.
func (o *Original) decodes() (err error) {
	switch {
	case o.IsException():
		err = json.Unmarshal(o.Manifest, &oldException{})
	case strings.Contains(o.Kind, "Cleanup"):
		_, err = ttl.DecodeCleaner(o.Ref, o.Manifest)
	default:
		_, err = decodePolicy(o.Ref, o.Manifest)
	}
	return err
}
