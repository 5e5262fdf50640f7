package manifest

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// referring has the fields in which a kustomization or a kyverno-test.yaml names other files.
type referring struct {
	Patches, PatchesJSON6902, Replacements []struct{ Path string }
	PatchesStrategicMerge, Transformers    []string
	ConfigMapGenerator, SecretGenerator    []struct{ Files []string }

	Resources, TargetResources []string
	Variables, UserInfo        string
	Results                    []struct{ PatchedResource, PatchedResources, GeneratedResource, CloneSourceResource string }
}

func (r referring) patches() []string {
	paths := slices.Concat(r.PatchesStrategicMerge, r.Transformers)
	for _, each := range slices.Concat(r.Patches, r.PatchesJSON6902, r.Replacements) {
		paths = append(paths, each.Path)
	}
	return paths
}

func (r referring) values() (paths []string) {
	for _, generator := range slices.Concat(r.ConfigMapGenerator, r.SecretGenerator) {
		for _, source := range generator.Files {
			// A source is PATH or KEY=PATH.
			paths = append(paths, source[strings.Index(source, "=")+1:])
		}
	}
	return paths
}

func (r referring) testData() []string {
	paths := slices.Concat(r.Resources, r.TargetResources, []string{r.Variables, r.UserInfo})
	for _, result := range r.Results {
		paths = append(paths, result.PatchedResource, result.PatchedResources, result.GeneratedResource, result.CloneSourceResource)
	}
	return paths
}

// markReferred gives their roles to the files that only a kustomization or a test tells from manifests.
func (t Tree) markReferred() {
	roles, suites := map[string]Role{}, map[string]bool{}
	for _, file := range t.Files {
		if file.Role != Kustomization && (file.Role != Test || !testName.MatchString(filepath.Base(file.Path))) {
			continue
		}
		var refers referring
		if admitDocument(file.Text) == nil {
			// What does not parse refers to nothing, and a field of another type spoils no other.
			_ = yaml.Unmarshal(file.Text, &refers)
		}
		mark := func(paths []string, role Role) {
			for _, path := range paths {
				roles[t.Resolve(filepath.Dir(file.Real), path)] = role
			}
		}
		switch {
		case file.Role == Kustomization:
			mark(refers.patches(), Patch)
			mark(refers.values(), Values)
		case strings.HasPrefix(filepath.Base(file.Path), "kyverno"):
			mark(refers.testData(), Test)
		default:
			suites[filepath.Dir(file.Real)] = true
		}
	}
	for _, file := range t.Files {
		role, referred := roles[file.Real]
		switch {
		case file.Named, file.Role != Objects && file.Role != Values:
		case referred && role != Test:
			file.Role = role
		// A policy often lies beside its test.
		case (referred || suites[filepath.Dir(file.Real)]) && !holdsPolicy(file.Text):
			file.Role = Test
		}
	}
}

// Resolve is the real path of what a file in a folder refers to.
func (t Tree) Resolve(folder, path string) string {
	for name := range strings.SplitSeq(filepath.ToSlash(filepath.Clean(path)), "/") {
		folder = filepath.Join(folder, name)
		if target, isLink := t.Links[folder]; isLink {
			folder = target
		}
	}
	return folder
}
