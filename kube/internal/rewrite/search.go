package rewrite

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube/internal/manifest"
)

var plurals = map[string]string{
	"ClusterPolicy": "clusterpolicies", "Policy": "policies",
	"ClusterCleanupPolicy": "clustercleanuppolicies", "CleanupPolicy": "cleanuppolicies",
}

var (
	// Many other groups have a kind Policy, so that needs its group beside it.
	kindInText = regexp.MustCompile(`\b(?:ClusterPolicy|(?:Cluster)?CleanupPolicy)\b|kyverno\.io[/_](?:v\w+/)?(Policy)\b`)
	modeInText = regexp.MustCompile(`spec[/.]validationFailureAction|validate[/.]failureAction`)
	// prose are the fields that only talk of a kind.
	prose = []string{"metadata", "description", "message", "readme", "title", "displayName"}
)

const setsOldMode = "this sets the mode of an old policy, and patches none that kytop can find: " +
	"the new policies need spec.validationActions set instead."

func namesKind(kind string) string {
	return fmt.Sprintf("this names the kind %s, and so misses the policies that are converted: name their new kinds, or remove it.", kind)
}

// inText says what is amiss with text that is not parsed, such as a template or a patch within a patch.
func (s survey) inText(text string) string {
	if modeInText.MatchString(text) {
		return setsOldMode
	}
	for _, found := range kindInText.FindAllStringSubmatch(text, -1) {
		if kind := cmp.Or(found[1], found[0]); slices.Contains(s.goneKinds, kind) {
			return namesKind(kind)
		}
	}
	return ""
}

// search goes through one document.
type search struct {
	survey
	*document
	file  *manifest.File
	tasks []Task
	// onlyNamed passes over what names a kind and no policy.
	onlyNamed bool
}

func (s *search) object() {
	for _, each := range s.whole().objects() {
		kind, version := lookup(each.node, "kind").Value, lookup(each.node, "apiVersion").Value
		isKyvernos := s.file.Role == manifest.Objects && strings.Contains(version, oldGroup+"/")
		s.onlyNamed = s.file.Role == manifest.Test
		switch {
		case kind == "CustomResourceDefinition":
		case isKyvernos:
			s.node(lookup(each.node, "spec"), "spec")
		default:
			s.node(each.node, "")
		}
	}
}

func (s *search) add(node *yaml.Node, reason string) {
	if reason != "" && !slices.ContainsFunc(s.tasks, func(known Task) bool { return known.Reason == reason }) {
		s.tasks = append(s.tasks, Task{File: s.file.Path, Line: s.lineOf(node), Reason: reason})
	}
}

// node looks at the value of a field, or at an item of its list.
func (s *search) node(node *yaml.Node, field string) {
	if s.working[position{file: s.file, line: s.lineOf(node), column: node.Column}] || slices.Contains(prose, field) {
		return
	}
	// A list of rights or of kinds that has the new ones has been seen to.
	if node.Kind != yaml.MappingNode && !s.onlyNamed && !strings.HasPrefix(field, "patch") && namesNewKind(node) {
		s.onlyNamed = true
		defer func() { s.onlyNamed = false }()
	}
	for _, item := range items(node) {
		s.node(item, field)
	}
	if node.Kind == yaml.ScalarNode && !s.onlyNamed {
		s.add(node, s.inScalar(node.Value, field))
	}
	if node.Kind == yaml.MappingNode && !s.reference(node, field) {
		for key, value := range pairs(node) {
			s.node(key, "")
			s.node(value, key.Value)
		}
	}
}

func namesNewKind(node *yaml.Node) bool {
	text := strings.ToLower(node.Value)
	return strings.Contains(text, "validatingpolic") || strings.Contains(text, "deletingpolic") ||
		slices.ContainsFunc(node.Content, namesNewKind)
}

// reference reports whether a map has been dealt with as a whole, as one that refers to a kind or to a policy.
func (s *search) reference(node *yaml.Node, field string) bool {
	kind := lookup(node, "kind").Value
	group := lookup(node, "apiVersion").Value + lookup(node, "group").Value + strings.Join(texts(lookup(node, "apiGroups")), "")
	isKyvernos := strings.Contains(group, oldGroup)
	if plurals[kind] == "" {
		return lookup(node, "apiGroups").Kind == yaml.SequenceNode && !isKyvernos && !strings.Contains(group, "*")
	}
	if !isKyvernos && (group != "" || kind == "Policy" && field != "target") || !slices.Contains(s.goneKinds, kind) {
		return true
	}
	switch name := cmp.Or(lookup(node, "name").Value, lookup(node, "metadata", "name").Value); {
	case s.isGone(kind+"/"+name, s.file):
		s.add(node, fmt.Sprintf("this names %s %s, which is converted: name its successors, or remove it.", kind, name))
	case !s.onlyNamed && (name == "" || strings.ContainsAny(name, "*|[$")):
		s.add(node, namesKind(kind))
	}
	return true
}

func (s *search) inScalar(text, field string) string {
	isPath := field == "resources" && s.file.Role == manifest.Kustomization || field == "name"
	for _, kind := range s.goneKinds {
		resource, _, _ := strings.Cut(text, "/status")
		if !isPath && (resource == plurals[kind]+"."+oldGroup || kind != "Policy" && resource == plurals[kind]) {
			return namesKind(kind)
		}
	}
	if isPath || strings.Contains(text, " ") && !strings.Contains(text, ":") {
		return ""
	}
	return s.inText(text)
}
