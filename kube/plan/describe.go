package plan

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Diff shows a step's changes as YAML lines that start with "-", "+" or a space.
// A created object is shown whole.
func (s Step) Diff() []string {
	if s.Verb == Create {
		return yamlLines("+ ", s.Manifest)
	}
	var changes []Change
	for _, change := range s.Changes {
		changes = append(changes, change.narrowed()...)
	}
	var lines []string
	var shown string
	for _, change := range changes {
		cut := strings.LastIndex(change.Path, "/")
		if parent := s.readable(change.Path[:cut]); parent != shown {
			lines, shown = append(lines, "  "+parent+":"), parent
		}
		field := change.Field()
		if change.Before != nil {
			lines = append(lines, yamlLines("-   ", Value(map[string]json.RawMessage{field: change.Before}))...)
		}
		if change.After != nil {
			lines = append(lines, yamlLines("+   ", Value(map[string]json.RawMessage{field: change.After}))...)
		}
	}
	return lines
}

// narrowed leaves out the fields that a map has in common with the one that replaces it.
func (c Change) narrowed() (changes []Change) {
	var before, after map[string]json.RawMessage
	if json.Unmarshal(c.Before, &before) != nil || json.Unmarshal(c.After, &after) != nil || len(before) == 0 || len(after) == 0 {
		return []Change{c}
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if !Same(before[name], after[name]) {
			field := Change{Path: c.Path + "/" + escapePointer.Replace(name), Before: before[name], After: after[name]}
			changes = append(changes, field.narrowed()...)
		}
	}
	return changes
}

// readable turns /spec/rules/0/validate into spec.rules[has-tag].validate.
func (s Step) readable(pointer string) string {
	var text, walked string
	for _, token := range strings.Split(pointer, "/")[1:] {
		walked += "/" + token
		if _, err := strconv.Atoi(token); err != nil {
			text += "." + unescapePointer.Replace(token)
			continue
		}
		for _, anchor := range s.Anchors {
			if anchor.Path == walked+"/name" {
				token = strings.Trim(string(anchor.Value), `"`)
			}
		}
		text += "[" + token + "]"
	}
	return strings.TrimPrefix(text, ".")
}

func yamlLines(prefix string, value json.RawMessage) []string {
	var lines []string
	for line := range strings.Lines(YAML(value)) {
		lines = append(lines, prefix+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// Kubectl is the shell command that does the same as the step.
func (s Step) Kubectl(context string) string {
	command := []string{"kubectl"}
	if context != "" {
		command = append(command, "--context="+context)
	}
	if s.Verb == Create {
		return Shell("printf", "%s", string(s.Manifest)) + " | " + Shell(append(command, "create", "-f", "-")...)
	}
	// KIND/NAME in one word, so that a name starting with a dash is not read as a flag.
	verb := string(s.Verb)
	if s.Touch {
		verb = "annotate"
	}
	command = append(command, verb, s.Object.GroupResource()+"/"+s.Object.Name)
	if s.Object.Namespace != "" {
		command = append(command, "-n", s.Object.Namespace)
	}
	switch {
	case s.Touch:
		command = append(command, s.annotateArguments()...)
	case s.Verb == Patch:
		command = append(command, "--type=json", "-p", string(Value(s.writes())))
	case s.Propagation != "":
		command = append(command, "--cascade="+strings.ToLower(s.Propagation))
	}
	return Shell(command...)
}

var shellSafe = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Shell joins words into a POSIX shell command in which every word stays one word of text.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ForGit is the plan as someone would carry it to a repository: a manifest for each create and a diff for each patch.
func (p *Plan) ForGit() string {
	var documents []string
	for _, step := range p.Steps {
		if step.Met {
			continue
		}
		switch step.Verb {
		case Create:
			documents = append(documents, strings.Join(yamlLines("", step.Manifest), "\n")+"\n")
		case Patch:
			documents = append(documents, "# "+step.Object.String()+"\n"+strings.Join(step.Diff(), "\n")+"\n")
		case Delete:
		}
	}
	return strings.Join(documents, "---\n")
}
