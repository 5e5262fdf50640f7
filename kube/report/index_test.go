package report

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

// randomCluster has so few names that reports contest subjects, and Pods share owners.
type randomCluster struct {
	*rand.Rand
	t       *testing.T
	decoder Decoder
	reports map[int]*Report
	links   map[int]*Owner
}

func (c *randomCluster) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

func (c *randomCluster) change() {
	var err error
	switch n := c.IntN(4); c.IntN(5) {
	case 0:
		delete(c.reports, c.IntN(6))
	case 1:
		delete(c.links, n)
	case 2:
		c.links[n], err = DecodeOwner(plan.Ref{Kind: "ReplicaSet"}, fmt.Appendf(nil,
			`{"metadata":{"name":"set-%d","namespace":"a","ownerReferences":[{"kind":"Deployment","name":%q}]},"spec":{"replicas":%d}}`,
			n, c.pick("web", "db"), c.IntN(2)))
	default:
		result := func(policy string) string {
			return fmt.Sprintf(`{"policy":%q,"result":%q,"severity":%q,"message":%q,"timestamp":{"seconds":%d}}`,
				policy, c.pick("fail", "fail", "warn", "pass"), c.pick("high", "low"), c.pick("x", "y"), c.IntN(3))
		}
		c.reports[c.IntN(6)], err = c.decoder.Decode(plan.Ref{}, fmt.Appendf(nil,
			`{"metadata":{"namespace":"a"},"scope":{"kind":"ReplicaSet","name":"set-%d"},"results":[%s,%s]}`, n, result("p"), result("q")))
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

func inOrder[T any](held map[int]*T) (list []*T) {
	for _, key := range slices.Sorted(maps.Keys(held)) {
		list = append(list, held[key])
	}
	return list
}

func spellOut(index *Index) string {
	text := fmt.Sprintln(index.Policies, index.Fixed)
	for _, f := range slices.Concat(index.Faults, index.Raw()) {
		text += fmt.Sprintln(*f.Workload, *f.Subject, *f.Check, f.Outcome, f.Message, f.At, f.Old, f.New, f.ID, len(f.Members))
	}
	return text
}

func TestAnUpdatedIndexEqualsAFreshOneAndOldOnesNeverChange(t *testing.T) {
	c := &randomCluster{Rand: rand.New(rand.NewPCG(3, 4)), t: t, reports: map[int]*Report{}, links: map[int]*Owner{}}
	var updated Indexer
	faults := 0
	for step := range 2000 {
		old := updated.Index()
		before := spellOut(old)
		if c.change(); step == 20 {
			updated.MarkStart()
		}
		fresh := Indexer{baselines: updated.baselines}
		for _, indexer := range []*Indexer{&updated, &fresh} {
			indexer.Update("a", inOrder(c.reports), inOrder(c.links), nil)
		}
		if got, want := spellOut(updated.Index()), spellOut(fresh.Index()); got != want || spellOut(old) != before {
			t.Fatalf("step %d: the index is\n%swant\n%sand the one before went from\n%sto\n%s", step, got, want, before, spellOut(old))
		}
		faults += len(updated.Index().Faults)
	}
	if faults < 2000 {
		t.Errorf("only %d faults were compared", faults)
	}
}
