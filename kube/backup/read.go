package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Read parses a file or, as kubectl does, the .json, .yaml and .yml files of a folder without those below it.
func Read(path string) ([]Entry, error) {
	files := []string{path}
	if listed, err := os.ReadDir(path); err == nil {
		files = nil
		for _, each := range listed {
			if !each.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(each.Name()))) {
				files = append(files, filepath.Join(path, each.Name()))
			}
		}
	}
	var all parser
	var entries []Entry
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		found, err := all.parse(file, name)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		entries = append(entries, found...)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: it holds no objects", path)
	}
	return entries, nil
}
