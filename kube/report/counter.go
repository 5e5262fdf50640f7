package report

import (
	"maps"
	"sync"

	"github.com/kytop/kytop/kube/plan"
)

// Counter makes an Index of counts alone. It holds the reports of one namespace at a time, in whose order a server lists them.
type Counter struct {
	// Owners, by namespace, tell the old revisions. They must not change once a report has been added.
	Owners  map[string][]*Owner
	decoder Decoder
	mutex   sync.Mutex
	// lists is by the reports' kind.
	lists map[string]*countedList
}

type countedList struct {
	group string
	// first is the list's first report. If it comes again, the list has been started anew.
	first, namespace string
	held             []*Report
	sum              Index
	indexer          Indexer
}

// Add counts one report of a list.
func (c *Counter) Add(kind plan.Ref, raw []byte) error {
	report, self, err := c.decoder.decode(kind, raw)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.lists == nil {
		c.lists = map[string]*countedList{}
	}
	list := c.lists[kind.Kind]
	if list == nil || list.first == self.Key() {
		list = &countedList{group: kind.Group(), first: self.Key(), sum: Index{Policies: map[PolicyKey]Tally{}, Kinds: map[string]bool{}}}
		c.lists[kind.Kind] = list
	}
	if self.Namespace != list.namespace {
		list.fold(c.Owners)
	}
	list.namespace, list.held = self.Namespace, append(list.held, report)
	return nil
}

// fold counts with the Indexer itself, so that the sums are those of a whole Index.
func (l *countedList) fold(owners map[string][]*Owner) {
	l.indexer.Update("", l.held, owners[l.namespace], nil)
	l.sum.add(l.indexer.Index())
	l.indexer.Update("", nil, nil, nil)
	clear(l.held)
	l.held = l.held[:0]
}

func (x *Index) add(other *Index) {
	maps.Copy(x.Kinds, other.Kinds)
	for key, tally := range other.Policies {
		x.Policies[key] = x.Policies[key].plus(tally)
	}
	x.keepErrors(other.Faults)
}

// Index has only Policies, Kinds and one error of each policy in Faults. It is not exact if both API groups report on one policy, since they may then repeat each other.
func (c *Counter) Index() (index *Index, exact bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	index, exact = &Index{Policies: map[PolicyKey]Tally{}, Kinds: map[string]bool{}}, true
	groups := map[PolicyKey]string{}
	for _, list := range c.lists {
		list.fold(c.Owners)
		index.add(&list.sum)
		for key := range list.sum.Policies {
			exact = exact && (groups[key] == "" || groups[key] == list.group)
			groups[key] = list.group
		}
	}
	return index, exact
}
