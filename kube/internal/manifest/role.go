package manifest

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	nodes "go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube/plan"
)

const oldGroup = "kyverno.io"

// Role is what a file is there for. All but Objects are passed over.
type Role int

// Values are any data that is no manifest. Unrelated manifests were not parsed, as they lack what the Reader looks for.
const (
	Objects Role = iota
	Kustomization
	Patch
	Values
	Test
	Hidden
	Template
	Unrelated
	Unreadable
)

const setTo = `\\?["']?\s*[:=]\s*\\?["']?`

var (
	oldVersion  = regexp.MustCompile(`(?i)apiVersion` + setTo + `kyverno\.io/`)
	oldKind     = regexp.MustCompile(`(?i)kind` + setTo + `(ClusterPolicy|(Cluster)?CleanupPolicy|PolicyException)\b`)
	policyBody  = regexp.MustCompile(`\b(rules|schedule|exceptions)` + setTo)
	testVersion = regexp.MustCompile(`apiVersion` + setTo + `((cli|chainsaw)\.kyverno\.io|kuttl\.dev)/`)
	ownVersion  = regexp.MustCompile(`(?m)(^|\A\s*\{\s*)"?apiVersion` + setTo + `kustomize\.config\.k8s\.io/`)
	patchStep   = regexp.MustCompile(`\bop` + setTo + `(add|remove|replace|move|copy|test)\b`)
	testFolder  = regexp.MustCompile(`(^|/)\.[^/]*test[^/]*/`)
	testName    = regexp.MustCompile(`^(kyverno|chainsaw|kuttl)-test\.ya?ml$`)
)

// KustomizationNames are those by which Kustomize knows a folder's file.
var KustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// MentionsPolicy reports whether the text has the head of an old policy or exception, whether or not it parses.
func (f *File) MentionsPolicy() bool { return oldVersion.Match(f.Text) || oldKind.Match(f.Text) }

// holdsPolicy tells a whole policy from a reference to one.
func holdsPolicy(text []byte) bool {
	return bytes.Contains(text, []byte(oldGroup+"/")) && oldVersion.Match(text) && policyBody.Match(text)
}

// HasNoRules reports a policy that is only a part of one, as in a patch or a test's assertion.
func HasNoRules(entry Entry) bool {
	isPolicy := entry.Group() == oldGroup && (entry.Kind == "ClusterPolicy" || entry.Kind == "Policy")
	return isPolicy && plan.Lookup(entry.Manifest, "/spec/rules/0") == nil
}

// evidentRole is what can be told without parsing.
func (f *File) evidentRole() Role {
	name, lower := filepath.Base(f.Path), bytes.ToLower(f.Text)
	// A search for a word is much quicker than a regular expression, and most files lack it.
	has := func(word string) bool { return bytes.Contains(lower, []byte(word)) }
	hasHead := has("apiversion") || has("kind")
	switch {
	case testName.MatchString(name), f.Hidden && testFolder.MatchString(filepath.ToSlash(f.Path)):
		return Test
	case f.Hidden:
		return Hidden
	case f.Fault != nil:
		return Unreadable
	case f.placedAsTemplate():
		return Template
	case slices.Contains(KustomizationNames, name), has("kustomize.config") && ownVersion.Match(f.Text) && !holdsPolicy(f.Text):
		return Kustomization
	case (has(".kyverno.io/") || has("kuttl")) && testVersion.Match(f.Text):
		return Test
	case !hasHead && patchStep.Match(f.Text):
		return Patch
	case !hasHead, name == "Chart.yaml":
		return Values
	}
	return Objects
}

// roleOfFaulty tells data that was never meant as a manifest from a manifest with a mistake.
func (f *File) roleOfFaulty() Role {
	if f.writtenAsTemplate() {
		return Template
	}
	roots, parses := f.documents()
	heads := []string{"apiVersion", "kind"}
	if strings.Contains(filepath.Base(f.Path), "values") {
		// A chart's values may say which kind of workload it makes.
		heads = heads[:1]
	}
	switch {
	case !parses, slices.ContainsFunc(roots, func(root *nodes.Node) bool { return hasKey(root, heads) }):
		return Unreadable
	case slices.ContainsFunc(roots, func(root *nodes.Node) bool { return root.Kind == nodes.SequenceNode && hasKey(root, []string{"op"}) }):
		return Patch
	}
	return Values
}

func (f *File) documents() (roots []*nodes.Node, parses bool) {
	if f.TooLarge() {
		return nil, false
	}
	for decoder := nodes.NewDecoder(bytes.NewReader(f.Text)); ; {
		var document nodes.Node
		if err := decoder.Decode(&document); err != nil {
			return roots, errors.Is(err, io.EOF)
		}
		roots = append(roots, document.Content...)
	}
}

// hasKey looks into a map, or into the maps of a list, for one of some keys in any letter case.
func hasKey(node *nodes.Node, keys []string) bool {
	for i, child := range node.Content {
		isChild := func(key string) bool { return strings.EqualFold(key, child.Value) }
		isKey := node.Kind == nodes.MappingNode && i%2 == 0
		if node.Kind == nodes.SequenceNode && hasKey(child, keys) || isKey && slices.ContainsFunc(keys, isChild) {
			return true
		}
	}
	return false
}
