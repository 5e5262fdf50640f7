package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/strict"
	"github.com/kytop/kytop/kube/words"
)

// Sift gives each file its role, and parses those that hold objects. It does no I/O.
// A fault rejects the whole input, unless the Reader is Lenient and the file was not named.
func (r Reader) Sift(t Tree) error {
	for _, file := range t.Files {
		// What is not valid in its encoding is left to the parser.
		text, _ := textOf(bytes.NewReader(file.Content))
		if file.Text = withLineFeeds(text); !file.Named {
			file.Role = file.evidentRole()
		}
	}
	t.markReferred()
	all, scopes := parser{Reader: r}, map[string]map[string]string{}
	for _, file := range t.Files {
		if file.Role == Objects && !file.Named && !r.wants(file) {
			file.Role = Unrelated
		}
		if file.Role == Objects {
			scope := r.scopeOf(file)
			if scopes[scope] == nil {
				scopes[scope] = map[string]string{}
			}
			all.places = scopes[scope]
			if err := all.sift(file); err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
		}
		if file.Role == Unreadable && !r.Lenient {
			return fmt.Errorf("%s: %w", file.Path, file.Fault)
		}
	}
	return nil
}

func (r Reader) wants(file *File) bool {
	if file.Around {
		// A copy of Kyverno's own CRDs would use up the limit.
		return bytes.Contains(file.Text, []byte(oldGroup+"/v")) && !bytes.Contains(file.Text, []byte("kind: CustomResourceDefinition"))
	}
	lower := bytes.ToLower(file.Text)
	// The rest of a file that is too large has not been seen.
	return r.Only == nil || len(file.Content) > Largest ||
		slices.ContainsFunc(r.Only, func(word string) bool { return bytes.Contains(lower, []byte(word)) })
}

// scopeOf names the files among which no object may be repeated. Each overlay or cluster of a repository may have its own copy.
func (r Reader) scopeOf(file *File) string {
	switch {
	case file.Named, r.Strip != nil:
		return ""
	case r.Lenient:
		return file.Path
	}
	return filepath.Dir(file.Path)
}

func (p *parser) sift(file *File) error {
	before := p.budget
	file.Entries, file.Fault = p.parse(bytes.NewReader(file.Content), file.Path)
	if p.Lenient && file.Fault == nil {
		file.Fault = misspelt(file.Entries)
	}
	switch {
	case file.Named && file.writtenAsTemplate():
		return fmt.Errorf("it is an unrendered template: %s", file.HowToRender())
	case file.Named && file.Fault != nil && slices.Contains(KustomizationNames, filepath.Base(file.Path)):
		return fmt.Errorf("%w. It is a kustomization: name its folder, or give kytop what kubectl kustomize prints", file.Fault)
	case file.Named, p.spent() && !file.TooLarge():
		return file.Fault
	case file.Fault != nil:
		file.Role = file.roleOfFaulty()
	case file.writtenAsTemplate():
		file.Role = Template
	case len(file.Entries) == 0:
		file.Role = Values
	case lists.All(file.Entries, HasNoRules):
		file.Role = Patch
	}
	if file.Role != Objects {
		file.Entries, p.budget = nil, before
	}
	return nil
}

// misspelt finds a kind or a field that the API server would refuse.
func misspelt(entries []Entry) error {
	for _, entry := range entries {
		err := strict.CheckKind(entry.Ref)
		if err == nil && entry.Group() == oldGroup {
			err = strict.Check(entry.Ref, entry.Manifest)
		}
		if err != nil {
			return fmt.Errorf("line %d: %s: %w", entry.Line, entry.Ref, err)
		}
	}
	return nil
}

// Entries are the objects of a tree that has been sifted. It is an error if there is none.
func (t Tree) Entries() (entries []Entry, err error) {
	for _, file := range t.Files {
		entries = append(entries, file.Entries...)
	}
	if len(entries) == 0 {
		return nil, t.Lacks(strings.Join(t.Paths, ", ") + ": it holds no objects")
	}
	return entries, nil
}

// Lacks is the error that nothing of use was found, with what was passed over, which may be why.
func (t Tree) Lacks(what string) error {
	if lost := t.Lost(); len(lost) > 0 {
		return fmt.Errorf("%s: %w", lost[0].Path, lost[0].Fault)
	}
	return errors.New(strings.TrimSuffix(words.Join(". ", what, strings.Join(t.Notes(), " ")), "."))
}

// Lost are the files that could not be read, and may hold a policy.
func (t Tree) Lost() []*File {
	return lists.Filter(t.Files, func(file *File) bool {
		return file.Role == Unreadable && (file.Content == nil || len(file.Content) > Largest || file.MentionsPolicy())
	})
}
