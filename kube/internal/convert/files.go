package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/lists"
	files "github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/strict"
	"github.com/kytop/kytop/kube/words"
)

// ErrNothingOld means that the input has no object of the old kinds.
var ErrNothingOld = errors.New("there is no ClusterPolicy, Policy, cleanup policy or PolicyException of kyverno.io to convert")

// Original is an object of an old kind in a file. Other files may define it too.
type Original struct {
	Object
	Path string
	// Items are a policy's rules. An exception has one only if it names no policy of the input.
	Items []Item
	// Exceptions are those that name a policy, each with what it becomes for that policy.
	Exceptions []Excepted

	partial bool
}

// Excepted is an exception's part in one policy.
type Excepted struct {
	Exception  *Original
	Successors []Object
	// Stranded means that it lacks a successor which it should have.
	Stranded bool
}

// OriginalOf checks an entry, and gives nil if it is of no old kind.
func OriginalOf(entry backup.Entry, path string) (*Original, error) {
	err := strict.CheckKind(entry.Ref)
	if err == nil && Convertible(entry.Ref) {
		err = strict.Check(entry.Ref, entry.Manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %s: %w", entry.Line, entry.Ref, err)
	}
	if !Convertible(entry.Ref) {
		return nil, nil
	}
	authored, err := backup.Authored(entry.Manifest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", entry.Ref, err)
	}
	if strings.HasPrefix(entry.Kind, "Cluster") {
		// The API server drops it, and Kustomize writes one into every kind that it does not know.
		entry.Namespace = ""
	}
	original := &Original{Object: Object{Ref: entry.Ref, Manifest: authored}, Path: path, partial: files.HasNoRules(entry)}
	if err := original.decodes(); err != nil {
		return nil, fmt.Errorf("%s: %w", entry.Ref, err)
	}
	return original, nil
}

// Manifests converts the objects of the old kinds in some files, and passes over the rest.
func Manifests(entries []backup.Entry) (Conversion, error) {
	var originals []*Original
	for _, entry := range entries {
		original, err := OriginalOf(entry, "")
		if err != nil {
			return Conversion{}, err
		}
		if original != nil {
			originals = append(originals, original)
		}
	}
	if len(originals) == 0 {
		return Conversion{}, ErrNothingOld
	}
	if err := Originals(originals, release.Newest()); err != nil {
		return Conversion{}, err
	}
	return Gathered(originals, len(entries)-len(originals), release.Newest()), nil
}

// Gathered is the conversion of some originals, in their order. Others is how many more objects their files have.
func Gathered(originals []*Original, others int, target release.Release) (result Conversion) {
	for _, original := range originals {
		result.Items = append(result.Items, original.Items...)
	}
	result.Notes = append(commonNotes(result.Items), "This is written for "+target.String()+", and --kyverno-version names another release. "+
		"For a cluster whose Kyverno ConfigMap has matchConditions, convert its own policies by name or with --all.")
	if caveat := target.Caveat(); caveat != "" {
		result.Notes = append(result.Notes, caveat+".")
	}
	if others > 0 {
		result.LeftOut = append(result.LeftOut, fmt.Sprintf("%s of other kinds needed no conversion.", words.Count(others, "object")))
	}
	return result
}

// IsException tells an exception from a policy.
func (o Object) IsException() bool { return o.Kind == "PolicyException" }

// Successors are a policy's new policies, each once.
func (o *Original) Successors() (successors []Object) {
	for _, item := range o.Items {
		for _, object := range lists.Without(item.Objects, Object.IsException) {
			if !slices.ContainsFunc(successors, func(known Object) bool { return known.Ref == object.Ref }) {
				successors = append(successors, object)
			}
		}
	}
	return successors
}
