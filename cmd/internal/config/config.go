// Package config reads kytop's optional settings file.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	wildcard "github.com/IGLOU-EU/go-wildcard"

	"github.com/kytop/kytop/theme"
)

const (
	version = 1
	largest = 1 << 20
)

// Config is the user's settings. The zero value has none.
type Config struct {
	// Path is the file that they came from.
	Path             string
	Theme            theme.Options
	Keys             map[string][]string
	Presets          []string
	Bell             bool
	NoProbe          bool
	NoTraffic        bool
	FleetContexts    []string
	OwnerLabel       string
	readOnlyContexts []string
	// keyLines has the line of each action under keys.
	keyLines map[string]int
}

// Load reads the given file or, without one, the config in a folder if there is any. A file
// that is there but cannot be read is an error, so that a mistake never turns read-only off.
func Load(path, folder string) (Config, error) {
	if path == "" {
		for _, name := range []string{"config.yaml", "config.yml"} {
			found := filepath.Join(folder, name)
			if _, err := os.Lstat(found); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if path != "" {
				return Config{}, fmt.Errorf("both %s and %s exist: keep one", path, found)
			}
			path = found
		}
		if path == "" {
			return Config{}, nil
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largest+1))
	switch {
	case err != nil:
		return Config{}, fmt.Errorf("cannot read the config: %w", err)
	case len(text) > largest:
		return Config{}, fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	config, err := parse(text)
	config.Path = path
	if err != nil {
		return Config{}, fmt.Errorf("%s, %w", path, err)
	}
	return config, nil
}

// ReadOnly returns the pattern that makes a context read-only, or nothing. Case is ignored, which errs on the safe side.
func (c Config) ReadOnly(context string) string {
	for _, pattern := range c.readOnlyContexts {
		if wildcard.Match(strings.ToLower(pattern), strings.ToLower(context)) {
			return pattern
		}
	}
	return ""
}

// KeyLine is the line on which an action's keys are set.
func (c Config) KeyLine(action string) int { return c.keyLines[action] }
