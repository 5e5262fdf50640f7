package exception

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

// shape is the names that a workload gives to its objects of one kind.
type shape struct {
	kind string
	// globs are for Kyverno's wildcards, which cannot say "no dash", and pattern is for CEL.
	globs   []string
	pattern string
}

// longestPrefix is how much of a generated name the API server keeps before its five random characters.
const longestPrefix = 58

func marks(count int) string { return strings.Repeat("?", count) }

// generated gives the shape of Pods whose names start with one of the stems. A stem is matched
// alone too, as that is what a mutating webhook sees before the name is generated.
func generated(name string, stems []string, pattern string) shape {
	pods := shape{kind: "Pod", pattern: regexp.QuoteMeta(name) + pattern + "([a-z0-9]{5})?"}
	for _, stem := range stems {
		stem = name + stem
		if len(stem) > longestPrefix {
			stem = stem[:longestPrefix]
			pods.pattern = regexp.QuoteMeta(name[:min(len(name), longestPrefix)]) + "[a-z0-9-]*"
		}
		if !slices.Contains(pods.globs, stem) {
			pods.globs = append(pods.globs, stem+marks(5), stem)
		}
	}
	return pods
}

// children lists what a workload makes. Indexed Jobs put a number into their Pods' names.
func children(workload plan.Ref, indexed bool) []shape {
	name, quoted := workload.Name, regexp.QuoteMeta(workload.Name)
	ofJob := func(stem, pattern string) shape {
		if indexed {
			return generated(name, []string{stem + "-?-", stem + "-??-", stem + "-???-"}, pattern+"-[0-9]+-")
		}
		return generated(name, []string{stem + "-"}, pattern+"-")
	}
	switch workload.Kind {
	case "CronJob":
		// A Job is named after its minute since 1970, which has eight digits until 2160.
		return []shape{{kind: "Job", globs: []string{name + "-" + marks(8)}, pattern: quoted + "-[0-9]+"}, ofJob("-"+marks(8), "-[0-9]+")}
	case "Job":
		return []shape{ofJob("", "")}
	case "StatefulSet":
		return []shape{{kind: "Pod", globs: []string{name + "-?", name + "-??", name + "-???"}, pattern: quoted + "-[0-9]+"}}
	case "DaemonSet", "ReplicaSet", "ReplicationController":
		return []shape{generated(name, []string{"-"}, "-")}
	case "Deployment", "Rollout":
		sets := shape{kind: "ReplicaSet", pattern: quoted + "-[a-z0-9]{1,10}"}
		var stems []string
		// A template hash has up to ten characters, and fewer than six once in 40,000 revisions.
		for length := 6; length <= 10; length++ {
			sets.globs, stems = append(sets.globs, name+"-"+marks(length)), append(stems, "-"+marks(length)+"-")
		}
		return []shape{sets, generated(name, stems, "-[a-z0-9]{1,10}-")}
	}
	return nil
}

// Knows reports whether the names that a kind of workload gives its Pods are known.
func Knows(kind string) bool { return children(plan.Ref{Kind: kind}, false) != nil }
