package unstable

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/rewrite"
)

// Rewritten is a conversion in place, and Task something in it that needs a person.
type (
	Rewritten = rewrite.Result
	Task      = rewrite.Task
)

// RewriteFiles works out how the files at some paths change, and stores nothing. It reads the rest of their Git repository too,
// since an overlay or an exception may lie anywhere in it.
func RewriteFiles(paths []string, version string) (Rewritten, error) {
	target, err := releaseNamed(version)
	if err != nil {
		return Rewritten{}, err
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return Rewritten{}, fmt.Errorf("--write needs files or folders, and %s is neither", path)
		}
	}
	tree, err := manifest.Walk(paths, nil, manifest.ToTheBottom)
	if err != nil {
		return Rewritten{}, err
	}
	tree, unsearched := tree.Surrounded()
	if err := rewrite.Reader.Sift(tree); err != nil {
		return Rewritten{}, err
	}
	result, err := rewrite.InPlace(tree, target)
	switch {
	case unsearched != nil:
		reason := fmt.Sprintf("the rest of the repository was not searched for overlays and exceptions (%s).", unsearched)
		result.Tasks = append(result.Tasks, Task{File: tree.Root, Reason: reason})
	case tree.Root == "":
		result.Notes = append(result.Notes, "This is in no Git repository, so an overlay or an exception outside the given paths was not seen.")
	}
	return result, err
}

// Store replaces each changed file in one step. If one fails it puts the others back, since half a change may switch a mode.
func Store(rewritten Rewritten) error {
	for i, change := range rewritten.Changes {
		err := swap(change.Before, change.After)
		if err == nil {
			continue
		}
		var lost []error
		for _, done := range slices.Backward(rewritten.Changes[:i]) {
			lost = append(lost, swap(done.After, done.Before))
		}
		if stuck := errors.Join(lost...); stuck != nil {
			return fmt.Errorf("%w; and these stay changed: %w", err, stuck)
		}
		return fmt.Errorf("%w; nothing was changed", err)
	}
	return nil
}

func swap(from, to *manifest.File) error {
	info, err := os.Stat(from.Real)
	if err != nil {
		return err
	}
	if now, err := os.ReadFile(from.Real); err != nil || !bytes.Equal(now, from.Content) {
		return fmt.Errorf("%s has changed since it was read", from.Path)
	}
	if err := maybe.WriteFile(from.Real, to.Content, info.Mode().Perm()); err != nil {
		return fmt.Errorf("cannot write %s: %w", from.Path, err)
	}
	return nil
}
