package manifest

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"

	"github.com/kytop/kytop/kube/internal/lists"
)

// Surrounded adds the other files of the Git repository in which the paths lie. Its Root is empty if there is none.
func (t Tree) Surrounded() (Tree, error) {
	known, searched := map[string]bool{}, map[string]bool{}
	for _, file := range t.Files {
		known[file.Real] = true
	}
	for _, path := range t.Paths {
		root := rootOf(RealPath(path))
		if root == "" || searched[root] {
			continue
		}
		if t.Root, searched[root] = root, true; root == RealPath(path) {
			continue
		}
		if relative, err := filepath.Rel(RealPath("."), root); err == nil && !filepath.IsAbs(path) {
			root = relative
		}
		around, err := Walk([]string{root}, nil, ToTheBottom)
		if err != nil {
			return t, err
		}
		maps.Copy(t.Links, around.Links)
		for _, file := range around.Files {
			if !known[file.Real] {
				file.Outside, file.Around, t.Files = true, true, append(t.Files, file)
			}
		}
	}
	return t, nil
}

func rootOf(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path
		}
	}
	return ""
}

// Given is the tree without what Surrounded has added.
func (t Tree) Given() Tree {
	t.Files = lists.Without(t.Files, func(file *File) bool { return file.Around })
	return t
}

// With is a sifted file with other content. It keeps its role.
func (f *File) With(content []byte) *File {
	changed := *f
	// What does not parse has no entries.
	text, _ := textOf(bytes.NewReader(content))
	changed.Content, changed.Text = content, withLineFeeds(text)
	if f.Role == Objects {
		changed.Entries, _ = Reader{}.Parse(bytes.NewReader(content))
	}
	return &changed
}

// TooLarge reports whether a file is past what is parsed in one go.
func (f *File) TooLarge() bool {
	return len(f.Text) > Largest || countValues(f.Text) > mostValuesAtOnce
}

// HoldsUnread reports whether a file has a policy in a template, in values or inside another object.
func (f *File) HoldsUnread() bool {
	return (f.Role == Template || f.Role == Values || f.Role == Objects) && f.Embeds()
}
