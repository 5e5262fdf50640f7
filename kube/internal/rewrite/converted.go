package rewrite

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/words"
)

// Reader parses only the files that may hold a policy, and goes on past one with a fault.
var Reader = manifest.Reader{Admit: manifest.KnownFormat, Only: []string{"kyverno", "clusterpolicy", "cleanuppolicy"}, Lenient: true}

// Converted is a conversion, with where each of its rules was found.
type Converted struct {
	convert.Conversion
	// Files has the path for each item, if they came from a folder.
	Files []string
	// Problems are the sources that could not be read.
	Problems []state.Problem
}

// FileOf is the path of an item, or empty.
func (c Converted) FileOf(item int) string {
	if item >= len(c.Files) {
		return ""
	}
	return c.Files[item]
}

// Convert converts what a sifted tree holds.
func Convert(tree manifest.Tree, target release.Release) (Converted, error) {
	olds, err := oldsOf(tree)
	if err != nil {
		return Converted{}, err
	}
	if len(olds) == 0 {
		return Converted{}, tree.Lacks(convert.ErrNothingOld.Error())
	}
	if err := convertAll(olds, target); err != nil {
		return Converted{}, err
	}
	return gathered(tree, olds, target), nil
}

// old is an object of an old kind, with its place.
type old struct {
	*convert.Original
	file *manifest.File
	// index is its place among the file's entries.
	index int
}

// oldsOf marks a folder's file as unreadable if one of its objects does not decode.
func oldsOf(tree manifest.Tree) (olds []*old, err error) {
	for _, file := range tree.Files {
		var found []*old
		for i, entry := range file.Entries {
			original, err := convert.OriginalOf(entry, file.Real)
			if err != nil && file.Named {
				return nil, fmt.Errorf("%s: %w", file.Path, err)
			}
			if err != nil {
				file.Role, file.Fault, file.Entries, found = manifest.Unreadable, err, nil, nil
				break
			}
			if original != nil {
				found = append(found, &old{Original: original, file: file, index: i})
			}
		}
		olds = append(olds, found...)
	}
	return olds, nil
}

// convertAll leaves a policy whose mode is a placeholder to a person. It would come out in Audit.
func convertAll(olds []*old, target release.Release) error {
	err := convert.Originals(originalsOf(olds), target)
	for _, o := range lists.Without(olds, func(o *old) bool { return hasKnownModes(o.Manifest) }) {
		for i, item := range o.Items {
			const reason = "Its mode is neither Audit nor Enforce: if that is a variable, substitute it first."
			o.Items[i] = convert.Item{Source: item.Source, Rule: item.Rule, Status: convert.Manual, Reason: reason}
		}
	}
	return err
}

// repeated names the objects that several files define.
func repeated(olds []*old) (names []string) {
	copies := map[string]int{}
	for _, o := range olds {
		if copies[o.String()]++; copies[o.String()] == 2 {
			names = append(names, o.String())
		}
	}
	return names
}

func originalsOf(olds []*old) []*convert.Original {
	return lists.Map(olds, func(o *old) *convert.Original { return o.Original })
}

func gathered(tree manifest.Tree, olds []*old, target release.Release) Converted {
	objects := 0
	for _, file := range tree.Files {
		objects += len(file.Entries)
	}
	result := Converted{Conversion: convert.Gathered(originalsOf(olds), objects-len(olds), target)}
	result.LeftOut = append(tree.Notes(), result.LeftOut...)
	if names := repeated(olds); len(names) > 0 {
		const note = "Several files define %s. Each copy is converted, under the same names."
		result.Notes = append(result.Notes, fmt.Sprintf(note, words.List(names, mostNamed)))
	}
	if len(tree.Files) > 1 {
		for _, each := range olds {
			result.Files = append(result.Files, slices.Repeat([]string{each.file.Path}, len(each.Items))...)
		}
	}
	for _, file := range tree.Lost() {
		result.Problems = append(result.Problems, state.Problem{Source: file.Path, Reason: file.Fault.Error(), State: "malformed"})
	}
	return result
}
