package manifest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const standardInput = "the standard input"

var manifestEndings = []string{".json", ".yaml", ".yml"}

// Read parses files and, as kubectl does, the .json, .yaml and .yml files of folders without those below them. "-" is the standard input.
func (r Reader) Read(paths []string, stdin io.Reader) ([]Entry, error) {
	all := parser{Reader: r}
	return all.readPaths(paths, stdin)
}

func (p *parser) readPaths(paths []string, stdin io.Reader) ([]Entry, error) {
	var entries []Entry
	for _, path := range paths {
		for _, name := range filesAt(path) {
			found, err := p.readFile(name, stdin)
			if err != nil {
				return nil, err
			}
			entries = append(entries, found...)
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: it holds no objects", strings.Join(paths, ", "))
	}
	return entries, nil
}

func filesAt(path string) []string {
	listed, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	var files []string
	for _, each := range listed {
		if !each.IsDir() && slices.Contains(manifestEndings, strings.ToLower(filepath.Ext(each.Name()))) {
			files = append(files, filepath.Join(path, each.Name()))
		}
	}
	return files
}

func (p *parser) readFile(name string, stdin io.Reader) ([]Entry, error) {
	reader := stdin
	if name == "-" && stdin != nil {
		name = standardInput
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		reader = file
	}
	found, err := p.parse(reader, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return found, nil
}
