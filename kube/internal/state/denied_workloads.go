package state

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// FindWorkload gives the workload of an object that may have made another, or nil if there is no such object.
type FindWorkload func(maker plan.Ref) *plan.Ref

// madeUpNames are how controllers name what they make. The first group is the maker's name.
var madeUpNames = []struct {
	kind    string
	pattern *regexp.Regexp
	makers  []string
}{
	{kind: "Pod", pattern: regexp.MustCompile(`^(.+)-([bcdfghj-np-tv-xz24-9]{5})?$`), makers: []string{"ReplicaSet", "Job", "DaemonSet"}},
	{kind: "Pod", pattern: regexp.MustCompile(`^(.+)-\d+-\w{5}$`), makers: []string{"Job"}},
	{kind: "Pod", pattern: regexp.MustCompile(`^(.+)-\d+$`), makers: []string{"StatefulSet"}},
	{kind: "ReplicaSet", pattern: regexp.MustCompile(`^(.+)-[b-df4-9]{6,10}$`), makers: []string{"Deployment"}},
	{kind: "Job", pattern: regexp.MustCompile(`^(.+)-\d{8}$`), makers: []string{"CronJob"}},
}

// WithWorkloads gives each denial its workload. A refused object was never stored, so only its name tells who made it.
func WithWorkloads(denials []*report.Denial, find FindWorkload) []*report.Denial {
	placed := make([]*report.Denial, len(denials))
	siblings := map[plan.Ref][]*report.Denial{}
	for i, denial := range denials {
		workload, family := workloadOf(denial.Object, find)
		placed[i] = new(*denial)
		placed[i].Workload = workload
		siblings[family] = append(siblings[family], placed[i])
	}
	// Where the maker is gone or cannot be read, several names of one pattern still belong together.
	for family, members := range siblings {
		several := slices.ContainsFunc(members, func(other *report.Denial) bool { return other.Object.Name != members[0].Object.Name })
		for i := 0; several && family.Name != "" && i < len(members); i++ {
			members[i].Workload = family
		}
	}
	return placed
}

// workloadOf also gives the pattern of the object's name, if that looks made up and no maker is found.
func workloadOf(object plan.Ref, find FindWorkload) (workload, family plan.Ref) {
	object.UID = ""
	for _, form := range madeUpNames {
		found := form.pattern.FindStringSubmatch(object.Name)
		if form.kind != object.Kind || found == nil {
			continue
		}
		if tried, is := dryrun.WorkloadTried(object.Namespace, found[1]); is {
			return tried, plan.Ref{}
		}
		for _, kind := range form.makers {
			if workload := find(plan.Ref{Kind: kind, Namespace: object.Namespace, Name: found[1]}); workload != nil {
				return *workload, plan.Ref{}
			}
		}
		if len(found) > 2 {
			family = cmp.Or(family, plan.Ref{APIVersion: "v1", Kind: object.Kind, Namespace: object.Namespace, Name: found[1] + "-*"})
		}
	}
	return object, family
}

// DenialsOf lists the denials of an object, or of what it makes.
func DenialsOf(s *Snapshot, object plan.Ref) []*report.Denial {
	return lists.Filter(s.Denials, func(d *report.Denial) bool {
		return KeyOf(&d.Workload) == KeyOf(&object) || KeyOf(&d.Object) == KeyOf(&object)
	})
}
