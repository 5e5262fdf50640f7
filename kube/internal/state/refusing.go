package state

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

const (
	// justRefused is how long one refusal is news.
	justRefused = 5 * time.Minute
	// retriesWithin is longer than a ReplicaSet's longest pause between two tries, which is 1,000 seconds.
	retriesWithin = 20 * time.Minute
)

// Refused is a workload whose requests are being refused, or just were.
type Refused struct {
	// Denial is the latest. Times counts them all.
	*report.Denial
	Times int
	// Stuck means that its ReplicaSet still says that it cannot create Pods.
	Stuck bool
}

// RefusedNow lists those that are stuck first, and then the newest. An empty namespace stands for all.
func RefusedNow(s *Snapshot, namespace string, now time.Time) []Refused {
	var stuck, others []Refused
	times := map[ObjectKey]int{}
	for _, denial := range s.Denials {
		if denial.Doubt != "" || namespace != "" && denial.Object.Home() != namespace {
			continue
		}
		key := KeyOf(&denial.Workload)
		_, seen := times[key]
		times[key] += denial.Count
		switch {
		case seen:
		case StillRefused(s, denial, now):
			stuck = append(stuck, Refused{Denial: denial, Stuck: true})
		case isOfDeployment(denial) && s.Live(Owners):
		case now.Sub(denial.At) < justRefused:
			others = append(others, Refused{Denial: denial})
		}
	}
	all := append(stuck, others...)
	for i := range all {
		all[i].Times = times[KeyOf(&all[i].Workload)]
	}
	return all
}

// StillRefused reports whether a denial is that of a Pod whose Deployment is known to be stuck now.
func StillRefused(s *Snapshot, denial *report.Denial, now time.Time) bool {
	isWorkload := func(stuck plan.Ref) bool { return KeyOf(&stuck) == KeyOf(&denial.Workload) }
	return isOfDeployment(denial) && now.Sub(denial.At) < retriesWithin && slices.ContainsFunc(s.basis.Stuck[denial.Workload.Namespace], isWorkload)
}

func isOfDeployment(denial *report.Denial) bool {
	return denial.Object.Kind == "Pod" && denial.Workload.Kind == "Deployment"
}
