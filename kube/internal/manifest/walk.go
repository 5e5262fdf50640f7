package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A folder may hold much that is never parsed, so it is searched within wider limits.
const (
	mostNames    = 500_000
	mostSearched = 8 * Largest
)

// File is one file as it is stored.
type File struct {
	// Path is as the user would type it, and Real is absolute and goes through no link.
	Path, Real string
	Content    []byte
	// Named means that the user gave this very file, and Hidden that its name or a folder's on the way starts with a dot.
	Named, Hidden bool
	// Outside means that it lies beyond the paths that the user gave, and Around that not even a link leads to it from there.
	Outside, Around bool
	// Chart is the folder of the Helm chart among whose templates it lies.
	Chart string

	// Sift fills in the rest, but for the Fault of a file that could not be opened.
	Role Role
	// Text is the content as UTF-8, with line feeds.
	Text    []byte
	Entries []Entry
	Fault   error
}

// Tree is what lies at some paths.
type Tree struct {
	Paths []string
	// Root is that of their Git repository, once the tree is Surrounded.
	Root  string
	Files []*File
	// Links has the real path of each symbolic link.
	Links map[string]string
	// Unfollowed are the links that lead to a folder elsewhere, or to nothing.
	Unfollowed []string
	// Below are the files of subfolders that were not to be read.
	Below []string
}

// Depth says how far into a folder to go.
type Depth int

// TopOnly leaves out a folder's subfolders.
const (
	ToTheBottom Depth = iota
	TopOnly
)

type walker struct {
	Tree
	depth           Depth
	names, searched int
	seen            map[string]*File
}

// Walk reads files, and the manifests and templates in folders. "-" is the standard input. A file that is reached twice is read once.
func Walk(paths []string, stdin io.Reader, depth Depth) (Tree, error) {
	w := walker{Tree: Tree{Paths: paths, Links: map[string]string{}}, depth: depth, seen: map[string]*File{}}
	for _, path := range paths {
		var err error
		if info, unknown := os.Stat(path); unknown == nil && info.IsDir() {
			err = w.folder(path)
		} else {
			err = w.named(path, stdin)
		}
		if err != nil {
			return Tree{}, err
		}
	}
	return w.Tree, nil
}

func (w *walker) named(path string, stdin io.Reader) (err error) {
	file := &File{Path: path, Real: RealPath(path), Named: true}
	if path == "-" && stdin != nil {
		file.Path, file.Real = standardInput, ""
		file.Content, err = io.ReadAll(io.LimitReader(stdin, Largest+1))
	} else {
		file.Chart = chartOf(path)
		file.Content, err = contentOf(path)
	}
	if err != nil {
		return err
	}
	return w.add(file)
}

func (w *walker) folder(root string) error {
	realRoot := RealPath(root)
	return filepath.WalkDir(realRoot, func(place string, entry fs.DirEntry, err error) error {
		within, _ := filepath.Rel(realRoot, place)
		file := &File{Path: filepath.Join(root, within), Real: place, Hidden: isHidden(within)}
		tooDeep := w.depth == TopOnly && filepath.Dir(within) != "."
		switch w.names++; {
		case w.names > mostNames:
			return fmt.Errorf("%s: it is over the limit of %d files and folders", root, mostNames)
		case err != nil && place == realRoot:
			return err
		case err != nil && w.depth == ToTheBottom:
			file.Fault = err
			return w.add(file)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir(), tooDeep && (file.Hidden || !isManifestName(place)):
			return nil
		case tooDeep:
			w.Below = append(w.Below, file.Path)
			return nil
		}
		return w.found(file, entry, realRoot)
	})
}

func (w *walker) found(file *File, entry fs.DirEntry, realRoot string) error {
	mode := entry.Type()
	if mode&fs.ModeSymlink != 0 {
		target := RealPath(file.Real)
		w.Links[file.Real], file.Real, file.Outside = target, target, !Within(realRoot, target)
		info, err := os.Stat(target)
		if err == nil {
			mode = info.Mode()
		}
		if !file.Hidden && (err != nil && isManifestName(file.Path) || mode.IsDir() && file.Outside) {
			w.Unfollowed = append(w.Unfollowed, file.Path)
		}
	}
	// To open a pipe would wait for ever.
	if !mode.IsRegular() || !isManifestName(file.Path) && !isTemplateName(file.Path) {
		return nil
	}
	file.Chart = chartOf(file.Path)
	file.Content, file.Fault = contentOf(file.Real)
	return w.add(file)
}

func (w *walker) add(file *File) error {
	if first := w.seen[file.Real]; first != nil {
		if file.Named || first.Hidden && !file.Hidden {
			*first = *file
		}
		return nil
	}
	if w.searched += len(file.Content); w.searched > mostSearched {
		return fmt.Errorf("%s: its files are over the limit of %d MiB, so name a part of it", strings.Join(w.Paths, ", "), mostSearched>>20)
	}
	w.seen[file.Real], w.Files = file, append(w.Files, file)
	return nil
}

// contentOf reads just enough of a file that is too large for the parser to refuse it.
func contentOf(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, Largest+1))
}

// RealPath is absolute and, if the file exists, goes through no link.
func RealPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Within reports whether a path is a folder or lies below it.
func Within(folder, path string) bool {
	const separator = string(filepath.Separator)
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, separator)+separator)
}

func isHidden(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool { return name != "." && name[0] == '.' })
}

func isManifestName(path string) bool {
	return slices.Contains(manifestEndings, strings.ToLower(filepath.Ext(path))) || filepath.Base(path) == "Kustomization"
}
