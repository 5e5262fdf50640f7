package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
)

// cause is why some policies stay as they are. Its words are a clause about a place in a file.
type cause struct {
	file *manifest.File
	line int
	why  string
}

const beyond = "this lies outside the paths that were given"

func (o *old) cause(why string) cause {
	return cause{file: o.file, line: o.file.Entries[o.index].Line, why: why}
}

func (p *patch) cause(why string) cause {
	if p.source != nil {
		why += " (" + p.source.Path + ")"
	}
	return cause{file: p.file, line: p.lineOf(p.node), why: why}
}

func (w *rewriting) hold(o *old, because cause) {
	if !w.candidates[o] || slices.Contains(w.held[because], o) {
		return
	}
	if w.held[because] == nil {
		w.causes = append(w.causes, because)
	}
	w.held[because], w.stays[o] = append(w.held[because], o), true
}

// holdNamed holds the copies of a policy that an exception at some place may be about.
func (w *rewriting) holdNamed(key string, because cause) {
	copies := lists.Filter(w.olds, func(o *old) bool { return !o.IsException() && o.Key() == key })
	for _, o := range nearestTo(because.file.Real, copies, func(o *old) string { return o.Path }) {
		w.hold(o, because)
	}
}

func nearestTo[T any](path string, all []T, pathOf func(T) string) []T {
	most := 0
	for _, each := range all {
		most = max(most, convert.SharedFolders(path, pathOf(each)))
	}
	return lists.Filter(all, func(each T) bool { return convert.SharedFolders(path, pathOf(each)) == most })
}

func (w *rewriting) mindPolicy(o *old) {
	if o.file.Outside {
		w.hold(o, o.cause("this is a link to a file outside the folder"))
	}
	if len(w.users[o.file]) > 0 {
		w.hold(o, o.cause("this is a patch"))
	}
	for _, each := range o.Exceptions {
		switch e := w.of[each.Exception]; {
		case each.Stranded:
			w.hold(o, e.cause("this exception cannot be converted"))
		case e.file.Outside:
			w.hold(o, e.cause(beyond))
		}
	}
}

// mindSubstitution is for the text that Flux or Helm replaces before the cluster sees a policy.
func (w *rewriting) mindSubstitution(o *old) {
	var specs []byte
	for _, successor := range o.Successors() {
		specs = append(specs, plan.Lookup(successor.Manifest, "/spec")...)
	}
	spec := plan.Lookup(o.Manifest, "/spec")
	for _, name := range variable.FindAll(spec, -1) {
		if !bytes.Contains(specs, name) || bytes.Contains(specs, []byte(`\\$\\{`)) {
			w.hold(o, o.cause(fmt.Sprintf("this has %s, which would not be substituted in the same way afterwards", name)))
			break
		}
	}
	if bytes.Contains(spec, []byte("$${")) {
		w.hold(o, o.cause("this has $${, which Flux turns into ${ before Kyverno reads it"))
	}
	if o.file.Chart != "" && bytes.Contains(specs, []byte("{{")) {
		w.hold(o, o.cause("this would have {{ afterwards, which Helm reads as its own"))
	}
}

// mindException is for the policies that it names in a way which the converter has not seen.
func (w *rewriting) mindException(e *old) {
	for _, key := range e.PolicyNames() {
		if e.file.Around {
			w.holdNamed(key, e.cause(beyond))
		}
		if _, name, namespaced := strings.Cut(key, "/"); namespaced {
			for _, o := range w.olds {
				if o.Kind == "Policy" && o.Key() == name {
					w.hold(o, e.cause("this exception names a Policy with a namespace, which its file leaves out"))
				}
			}
		}
		for _, o := range w.renamed[key] {
			w.hold(o, e.cause("this exception names a policy as an overlay renames it"))
		}
	}
}

// mindUnread is for an exception in a file that was not parsed. Its policy's successors would refuse what it lets through.
func (w *rewriting) mindUnread(file *manifest.File) {
	unread := file.Role == manifest.Template || file.Role == manifest.Unreadable || file.Role != manifest.Test && file.Embeds()
	if !unread || !bytes.Contains(file.Text, []byte("policyName")) {
		return
	}
	for _, name := range policyName.FindAllSubmatch(file.Text, -1) {
		w.holdNamed(string(name[1]), cause{file: file, why: "this has an exception that kytop cannot rewrite"})
	}
}

var policyName = regexp.MustCompile(`policyName\\?"?\s*[:=]\s*\\?["']?([\w./-]+)`)

func (w *rewriting) mindPatch(p *patch) {
	for _, each := range p.hits {
		o := w.at[each.before.address]
		switch {
		case o == nil:
		case o.IsException():
			for _, key := range append(o.PolicyNames(), convert.Object{Ref: o.Ref, Manifest: each.after.manifest}.PolicyNames()...) {
				w.holdNamed(key, p.cause("this patches an exception"))
			}
		case p.fixed:
			w.hold(o, p.cause("kytop does not rewrite a replacement, a transformer or a patch of this form"))
		case each.switchesOnly() != nil:
			w.hold(o, p.cause(each.switchesOnly().Error()))
		case p.file.Outside || p.source != nil && p.source.Outside:
			w.hold(o, p.cause(beyond))
		}
	}
}

// mindBuild notes the names that an overlay gives, and holds a policy whose successor has a namesake there.
func (w *rewriting) mindBuild(result build) {
	taken := map[string]resource{}
	for _, each := range result.resources {
		if each.Group() == newGroup {
			taken[each.Kind+"/"+each.Key()] = each
		}
	}
	for _, each := range result.resources {
		o := w.at[each.address]
		if o == nil || o.IsException() {
			continue
		}
		key := each.name
		if !strings.HasPrefix(o.Kind, "Cluster") {
			key = cmp.Or(each.namespace, "default") + "/" + key
		}
		if o.Kind == "Policy" && each.namespace != o.Namespace && w.candidates[o] && !w.movesFreely(o, each.namespace) {
			w.hold(o, o.cause("this depends on its namespace, which an overlay changes"))
		}
		if key != o.Key() {
			w.renamed[key] = append(w.renamed[key], o)
		}
		for _, successor := range o.Successors() {
			if namesake, isTaken := taken[successor.Kind+"/"+successor.Key()]; isTaken {
				w.hold(o, cause{file: w.files[namesake.path], why: fmt.Sprintf("this has %s already", namesake.Ref)})
			}
		}
	}
}

// mindNamesakes holds a policy whose successor has a namesake in its folder. One elsewhere may be for another cluster.
func (w *rewriting) mindNamesakes(o *old) {
	for _, successor := range o.Successors() {
		for _, each := range w.namesakes(successor) {
			if filepath.Dir(each.path) == filepath.Dir(o.Path) {
				w.hold(o, cause{file: w.files[each.path], why: fmt.Sprintf("this has %s already", successor.Ref)})
			}
		}
	}
}

// namesakes are the objects of a new kind that the repository has under a successor's name.
func (w *rewriting) namesakes(successor convert.Object) []address {
	return w.news[successor.Kind+"/"+successor.Key()]
}
