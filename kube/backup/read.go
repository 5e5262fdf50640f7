package backup

import (
	"io"

	"github.com/kytop/kytop/kube/internal/manifest"
)

// Entry is one object of a file. Read and Parse strip it to what its author wrote.
type Entry = manifest.Entry

// Largest is how many bytes are read in all.
const Largest = manifest.Largest

var reader = manifest.Reader{Admit: manifest.KnownFormat, Strip: Authored}

// Parse reads a backup, or any YAML or JSON. Any fault rejects the whole file.
func Parse(stream io.Reader) ([]Entry, error) { return reader.Parse(stream) }

// Read parses a file or, as kubectl does, the .json, .yaml and .yml files of a folder without those below it.
func Read(path string) ([]Entry, error) { return reader.Read([]string{path}, nil) }

// ReadManifests is Read for several paths, of which "-" is the standard input. It keeps each object as it is written.
func ReadManifests(paths []string, stdin io.Reader) ([]Entry, error) {
	return manifest.Reader{Admit: manifest.KnownFormat}.Read(paths, stdin)
}
