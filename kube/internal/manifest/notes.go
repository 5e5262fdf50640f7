package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/words"
)

// mostNamed is how many files a note lists.
const mostNamed = 5

var roleNouns = []string{
	Kustomization: "kustomization", Patch: "patch file", Values: "values or data file", Test: "test file", Hidden: "hidden file",
	Template: "template", Unrelated: "unrelated manifest", Unreadable: "unreadable file",
}

// Notes say how many files of each role were passed over, and name those that hold a policy or a part of one.
func (t Tree) Notes() (notes []string) {
	var counts []string
	for role := Kustomization; role <= Unreadable; role++ {
		if files := t.withRole(role); len(files) > 0 {
			counts = append(counts, words.Count(len(files), roleNouns[role]))
		}
	}
	if len(counts) > 0 {
		total := words.Count(len(t.Files)-len(t.withRole(Objects)), "file")
		notes = append(notes, fmt.Sprintf("Passed over %s: %s.", total, strings.Join(counts, ", ")))
	}
	name := func(format string, paths []string) {
		if len(paths) > 0 {
			notes = append(notes, fmt.Sprintf(format, words.List(paths, mostNamed)))
		}
	}
	name("Left out "+words.Count(len(t.Below), "file")+" in subfolders, which -R would read: %s.", t.Below)
	name("Did not follow the links to nothing, or to a folder elsewhere: %s.", t.Unfollowed)
	name("A patch, or a policy with no rules, is not read as a policy: %s.", paths(t.withRole(Patch), (*File).MentionsPolicy))
	name("A policy in a test or a hidden folder is read only if its file is named: %s.", paths(t.withRole(Test, Hidden), (*File).Embeds))
	name("A policy inside values or another object was not read: %s.", paths(t.withRole(Objects, Values), (*File).Embeds))
	return append(notes, t.templateNotes()...)
}

// templateNotes has a note for each chart whose templates hold a policy, or else one for the first template.
func (t Tree) templateNotes() (notes []string) {
	templates := t.withRole(Template)
	shown := lists.Filter(templates, (*File).MentionsPolicy)
	if len(shown) == 0 {
		shown = templates[:min(len(templates), 1)]
	}
	for len(shown) > 0 {
		advice := shown[0].HowToRender()
		alike := func(file *File) bool { return file.HowToRender() == advice }
		notes = append(notes, fmt.Sprintf("%s: for an unrendered template, %s.", words.List(paths(shown, alike), mostNamed), advice))
		shown = lists.Without(shown, alike)
	}
	return notes
}

// Embeds reports whether a file holds a policy that is not among its entries.
func (f *File) Embeds() bool {
	if f.Role != Objects {
		return holdsPolicy(f.Text)
	}
	return slices.ContainsFunc(f.Entries, func(entry Entry) bool {
		return !strings.HasSuffix(entry.Group(), oldGroup) && entry.Kind != "CustomResourceDefinition" && holdsPolicy(entry.Manifest)
	})
}

func (t Tree) withRole(roles ...Role) []*File {
	return lists.Filter(t.Files, func(file *File) bool { return slices.Contains(roles, file.Role) })
}

func paths(files []*File, wanted func(*File) bool) []string {
	return lists.Map(lists.Filter(files, wanted), func(file *File) string { return file.Path })
}
