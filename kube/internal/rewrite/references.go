package rewrite

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
)

// definition is where an old policy lies, or one of its successors.
type definition struct {
	path  string
	isOld bool
}

// survey finds what still counts on the old policies. It goes by the successors' annotations, and so finds the same on a later run.
type survey struct {
	*repository
	// definitions are by the old KIND/NAME, and goneKinds are the kinds of which some policy has successors.
	definitions map[string][]definition
	goneKinds   []string
	// working are the entries and the files of the patches that still have a policy to patch.
	working      map[position]bool
	workingFiles map[*manifest.File]bool
}

type position struct {
	file         *manifest.File
	line, column int
}

func (r *repository) references(changed map[string]bool) (tasks []Task) {
	s := r.survey()
	suites := map[string]bool{}
	for _, file := range r.Files {
		switch folder := filepath.Dir(file.Real); {
		case !file.Around && file.Role != manifest.Test && file.Role != manifest.Hidden && file.HoldsUnread():
			tasks = append(tasks, unreadTask(file))
		case len(s.goneKinds) == 0, s.workingFiles[file]:
		case strings.HasPrefix(filepath.Base(file.Path), "kyverno-test."):
			tasks = append(tasks, s.inKyvernoTest(file, changed)...)
		case file.Role != manifest.Test:
			tasks = append(tasks, s.inFile(file)...)
		case !suites[folder]:
			// One task stands for all the files of a test.
			if found := s.inFile(file); len(found) > 0 {
				tasks, suites[folder] = append(tasks, found[0]), true
			}
		}
	}
	return tasks
}

func unreadTask(file *manifest.File) Task {
	if file.Role == manifest.Template {
		return Task{File: file.Path, Reason: "this template has a policy, which was not converted: " + file.HowToRender() + "."}
	}
	return Task{File: file.Path, Reason: "this has a policy inside values or another object, which was not converted."}
}

func (r *repository) survey() survey {
	s := survey{repository: r, definitions: map[string][]definition{}, working: map[position]bool{}, workingFiles: map[*manifest.File]bool{}}
	for _, file := range r.Files {
		for _, entry := range lists.Without(file.Entries, func(entry manifest.Entry) bool { return entry.Kind == "PolicyException" }) {
			origin, isOld := entry.Kind+"/"+entry.Name, entry.Group() == oldGroup
			if !isOld {
				origin = convert.OriginOf(entry.Manifest)
			}
			s.definitions[origin] = append(s.definitions[origin], definition{path: file.Real, isOld: isOld})
			if kind, _, _ := strings.Cut(origin, "/"); !isOld && plurals[kind] != "" && !slices.Contains(s.goneKinds, kind) {
				s.goneKinds = append(s.goneKinds, kind)
			}
		}
	}
	for _, p := range r.patches() {
		// Beside a remote base, a patch is kept for the policies that may be there.
		besideRemote := func(scene build) bool { return scene.opaque && len(scene.resources) > 0 }
		isOld := func(each hit) bool { return each.before.Group() == oldGroup }
		if slices.ContainsFunc(p.hits, isOld) || slices.ContainsFunc(p.scenes, besideRemote) {
			s.working[position{file: p.file, line: p.lineOf(p.node), column: p.node.Column}], s.workingFiles[p.source] = true, true
		}
	}
	return s
}

// isGone reports whether the copy of a policy that lies nearest to a file has been replaced.
func (s survey) isGone(origin string, from *manifest.File) bool {
	nearest := nearestTo(from.Real, s.definitions[origin], func(each definition) string { return each.path })
	return len(nearest) > 0 && !slices.ContainsFunc(nearest, func(each definition) bool { return each.isOld })
}

func (s survey) inKyvernoTest(file *manifest.File, changed map[string]bool) (tasks []Task) {
	documents, _ := documentsIn(file)
	for _, d := range documents {
		for _, result := range items(lookup(d.root, "results")) {
			name := filepath.Base(lookup(result, "policy").Value)
			// Once a person has been through it, a result names no rule.
			isStale := lookup(result, "rule").Value != "" || slices.ContainsFunc(texts(lookup(d.root, "policies")), func(path string) bool {
				return changed[s.Resolve(filepath.Dir(file.Real), path)]
			})
			if isStale && (s.isGone("ClusterPolicy/"+name, file) || s.isGone("Policy/"+name, file)) {
				reason := fmt.Sprintf("this test expects results from the rules of %s: have it name the new policies, which have no rules.", name)
				return []Task{{File: file.Path, Line: d.lineOf(result), Reason: reason}}
			}
		}
	}
	return nil
}

func (s survey) inFile(file *manifest.File) (tasks []Task) {
	has := func(word string) bool { return bytes.Contains(file.Text, []byte(word)) }
	if !has("olicy") && !has("olicies") && !has("ailureAction") || file.Role == manifest.Unreadable && file.MentionsPolicy() {
		return nil
	}
	documents, parses := documentsIn(file)
	if !parses || file.Role == manifest.Template {
		if what := s.inText(string(file.Text)); what != "" && file.Role != manifest.Test && !file.HoldsUnread() {
			return []Task{{File: file.Path, Reason: what}}
		}
		return nil
	}
	for _, d := range documents {
		search := search{survey: s, file: file, document: d}
		search.object()
		tasks = append(tasks, search.tasks...)
	}
	return tasks
}
