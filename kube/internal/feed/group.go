package feed

import (
	"maps"
	"slices"
)

// Group is the sources that yield one type of record. Only one goroutine may use it.
type Group[T any] struct {
	env      *Env
	reduce   Reducer[T]
	order    func(a, b *T) int
	sources  map[specKey]*source[T]
	wanted   []specKey
	statuses []Status
	// held is what the sources had at the last Sync, by namespace.
	held map[string][]*T
	all  []*T
	// touched are the namespaces that a stopped source had records in.
	touched map[string]bool
}

// NewGroup makes a group with no sources. Without an order, records come by namespace, source and name.
func NewGroup[T any](env *Env, reduce Reducer[T], order func(a, b *T) int) *Group[T] {
	return &Group[T]{
		env:     env,
		reduce:  reduce,
		order:   order,
		sources: map[specKey]*source[T]{},
		held:    map[string][]*T{},
		touched: map[string]bool{},
	}
}

// Want starts and stops sources until they are exactly those given.
func (g *Group[T]) Want(specs ...Spec) {
	g.wanted = g.wanted[:0]
	keep := make(map[specKey]bool, len(specs))
	for _, spec := range specs {
		key := spec.key()
		if keep[key] {
			continue
		}
		keep[key], g.wanted = true, append(g.wanted, key)
		if g.sources[key] == nil {
			g.sources[key] = start(g.env, spec, g.reduce)
		}
	}
	for key, s := range g.sources {
		if !keep[key] {
			s.stop()
			delete(g.sources, key)
			for namespace := range g.held {
				g.touched[namespace] = true
			}
		}
	}
}

// Sync takes in what the sources have learnt, and returns the namespaces that changed.
// Statuses are read first, so records are never older than their status claims.
func (g *Group[T]) Sync() []string {
	g.statuses = make([]Status, len(g.wanted))
	for i, key := range g.wanted {
		s := g.sources[key]
		s.mutex.Lock()
		g.statuses[i] = s.status
		maps.Copy(g.touched, s.dirty)
		clear(s.dirty)
		s.mutex.Unlock()
	}
	changed := slices.Collect(maps.Keys(g.touched))
	if len(changed) == 0 {
		return nil
	}
	for _, namespace := range changed {
		delete(g.held, namespace)
	}
	var names []string
	for _, key := range g.wanted {
		s := g.sources[key]
		s.mutex.Lock()
		for namespace, named := range s.records {
			if g.touched[namespace] {
				names = slices.AppendSeq(names[:0], maps.Keys(named))
				slices.Sort(names)
				held := slices.Grow(g.held[namespace], len(names))
				for _, name := range names {
					held = append(held, named[name])
				}
				g.held[namespace] = held
			}
		}
		s.mutex.Unlock()
	}
	clear(g.touched)
	g.all = nil
	return changed
}

// Statuses lists each source's state as of the last Sync.
func (g *Group[T]) Statuses() []Status { return g.statuses }

// In lists the records of one namespace.
func (g *Group[T]) In(namespace string) []*T { return g.held[namespace] }

// All lists every record. It returns the same slice until something changes.
func (g *Group[T]) All() []*T {
	if g.all == nil {
		for _, namespace := range slices.Sorted(maps.Keys(g.held)) {
			g.all = append(g.all, g.held[namespace]...)
		}
		if g.order != nil {
			slices.SortStableFunc(g.all, g.order)
		}
	}
	return g.all
}
