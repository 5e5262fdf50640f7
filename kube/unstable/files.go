package unstable

import (
	"io"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/rewrite"
)

// Files are the objects at some paths. Notes say what was passed over.
type Files struct {
	Entries []backup.Entry
	Notes   []string
}

// ReadObjects reads files, and folders to the bottom. "-" is the standard input.
func ReadObjects(paths []string, stdin io.Reader) (Files, error) {
	return filesOf(sifted(manifest.Reader{Admit: manifest.KnownFormat}, paths, stdin, manifest.ToTheBottom))
}

// ReadCleaners is ReadObjects without a folder's files that hold no cleanup policy.
func ReadCleaners(paths []string, stdin io.Reader) (Files, error) {
	reader := manifest.Reader{Admit: manifest.KnownFormat, Only: []string{"cleanup", "deleting"}}
	return filesOf(sifted(reader, paths, stdin, manifest.ToTheBottom))
}

// ReadBackup reads what is to be restored, stripped to what its authors wrote.
func ReadBackup(path string, recursive bool) (Files, error) {
	depth := manifest.TopOnly
	if recursive {
		depth = manifest.ToTheBottom
	}
	return filesOf(sifted(manifest.Reader{Admit: manifest.KnownFormat, Strip: backup.Authored}, []string{path}, nil, depth))
}

func sifted(reader manifest.Reader, paths []string, stdin io.Reader, depth manifest.Depth) (manifest.Tree, error) {
	tree, err := manifest.Walk(paths, stdin, depth)
	if err != nil {
		return tree, err
	}
	return tree, reader.Sift(tree)
}

func filesOf(tree manifest.Tree, err error) (Files, error) {
	if err != nil {
		return Files{}, err
	}
	entries, err := tree.Entries()
	if err != nil {
		return Files{}, err
	}
	return Files{Entries: entries, Notes: tree.Notes()}, nil
}

// Converted is a conversion, with the file of each rule and the sources that could not be read.
type Converted = rewrite.Converted

// ConvertFiles converts the policies at some paths for a release as the user typed it, or for the newest.
func ConvertFiles(paths []string, stdin io.Reader, version string) (Converted, error) {
	target, err := releaseNamed(version)
	if err != nil {
		return Converted{}, err
	}
	tree, err := sifted(rewrite.Reader, paths, stdin, manifest.ToTheBottom)
	if err != nil {
		return Converted{}, err
	}
	return rewrite.Convert(tree, target)
}

func releaseNamed(version string) (release.Release, error) {
	if version == "" {
		return release.Newest(), nil
	}
	return release.Named(version)
}
