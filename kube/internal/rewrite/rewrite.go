package rewrite

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/release"
)

// rewriting is one call of InPlace.
type rewriting struct {
	*repository
	target release.Release
	// olds include those around the given paths, which are not converted.
	olds []*old
	at   map[address]*old
	of   map[*convert.Original]*old
	// excepted has the policies that each exception names.
	excepted map[*old][]*old
	// news are the objects of the new kinds, by KIND/KEY. convertedBefore has the keys of the policies that they came from.
	news            map[string][]address
	convertedBefore map[string]bool
	// renamed are the policies by the keys that overlays give them.
	renamed map[string][]*old
	// users are the patches that have their text in each file.
	users map[*manifest.File][]*patch

	// candidates have no manual rule. Of those, some are held and so stay, and some have to wait for a second commit.
	candidates, stays, waits map[*old]bool
	held                     map[cause][]*old
	causes                   []cause

	conversions map[conversionKey]*convert.Original
	spots       map[*manifest.File][]spot
}

// InPlace works out the new content of each file of a sifted tree.
func InPlace(tree manifest.Tree, target release.Release) (Result, error) {
	olds, err := oldsOf(tree)
	if err != nil {
		return Result{}, err
	}
	given := lists.Without(olds, func(o *old) bool { return o.file.Around })
	if err := convertAll(given, target); err != nil {
		return Result{}, err
	}
	before, err := newRepository(tree)
	if err != nil {
		return Result{}, err
	}
	w := newRewriting(before, olds, target)
	if len(given)+len(w.news) == 0 {
		return Result{}, tree.Given().Lacks(convert.ErrNothingOld.Error())
	}
	w.mindAll()
	for {
		// Each attempt but the last holds one more policy.
		staying := len(w.stays)
		c := w.attempt()
		after := c.applied()
		if len(w.stays) > staying {
			continue
		}
		built, err := newRepository(after)
		if err != nil {
			return Result{}, err
		}
		if c.compare(built); len(w.stays) == staying {
			return w.result(gathered(tree.Given(), given, target), built), nil
		}
	}
}

func newRewriting(r *repository, olds []*old, target release.Release) *rewriting {
	w := &rewriting{
		repository: r, target: target, olds: olds, at: map[address]*old{}, of: map[*convert.Original]*old{}, excepted: map[*old][]*old{},
		news: map[string][]address{}, convertedBefore: map[string]bool{}, renamed: map[string][]*old{}, users: map[*manifest.File][]*patch{},
		candidates: map[*old]bool{}, stays: map[*old]bool{}, waits: map[*old]bool{}, held: map[cause][]*old{},
		conversions: map[conversionKey]*convert.Original{}, spots: map[*manifest.File][]spot{},
	}
	for _, o := range olds {
		w.at[o.address()], w.of[o.Original] = o, o
		isManual := slices.ContainsFunc(o.Items, func(item convert.Item) bool { return item.Status == convert.Manual })
		w.candidates[o] = !isManual && len(o.Successors()) > 0
		w.waits[o] = len(rulesThatDelete(o)) > 0
	}
	for _, o := range olds {
		for _, each := range o.Exceptions {
			w.excepted[w.of[each.Exception]] = append(w.excepted[w.of[each.Exception]], o)
		}
	}
	for _, file := range r.Files {
		for i, entry := range file.Entries {
			if entry.Group() != newGroup {
				continue
			}
			name := entry.Kind + "/" + entry.Key()
			w.news[name] = append(w.news[name], address{path: file.Real, index: i})
			if kind, origin, _ := strings.Cut(convert.OriginOf(entry.Manifest), "/"); strings.HasSuffix(kind, "Policy") {
				w.convertedBefore[strings.TrimSuffix(entry.Key(), entry.Name)+origin] = true
			}
		}
	}
	for _, p := range r.patches() {
		w.users[p.source] = append(w.users[p.source], p)
	}
	return w
}

func (o *old) address() address { return address{path: o.Path, index: o.index} }

// converts reports whether a policy is replaced by its successors.
func (w *rewriting) converts(o *old) bool { return w.candidates[o] && !w.stays[o] && !w.waits[o] }

// prepares reports whether a policy gets the first of two commits.
func (w *rewriting) prepares(o *old) bool { return w.candidates[o] && !w.stays[o] && w.waits[o] }

func (w *rewriting) mindAll() {
	for _, result := range w.results {
		w.mindBuild(result)
	}
	for _, o := range w.olds {
		if o.IsException() {
			w.mindException(o)
		} else if w.candidates[o] {
			w.mindPolicy(o)
			w.mindSubstitution(o)
			w.mindNamesakes(o)
		}
	}
	for _, file := range w.Files {
		w.mindUnread(file)
	}
	for _, p := range w.patches() {
		w.mindPatch(p)
	}
}

func (w *rewriting) attempt() *changes {
	c := newChanges(w)
	for _, o := range w.olds {
		switch {
		case o.IsException():
			c.exception(o)
		case w.converts(o):
			c.succeed(o, o.Successors(), false, []*old{o})
		case w.prepares(o):
			c.orphan(o)
		}
	}
	for _, p := range w.patches() {
		sharing := lists.Filter(w.users[p.source], func(other *patch) bool { return other.target == nil })
		switch {
		case p.target != nil:
			w.retarget(p, c)
		case p.source == nil:
			w.remerge([]*patch{p}, c)
		case sharing[0] == p:
			w.remerge(sharing, c)
		}
	}
	return c
}
