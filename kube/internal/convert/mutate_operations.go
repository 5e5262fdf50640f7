package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	styled "go.yaml.in/yaml/v4"
	"sigs.k8s.io/yaml"
)

// oldOperation is one of patchesJson6902. Each variable in it is a stand-in, which patchText.restored turns back.
type oldOperation struct {
	Op, Path, From string
	Value          json.RawMessage
}

// patchText is the text of patchesJson6902. Kyverno fills in its variables first, and reads it as YAML afterwards.
type patchText struct {
	operations []oldOperation
	variables  []string
	// unquoted are the scalars with variables whose type YAML decides by what those hold.
	unquoted map[string]bool
}

var standIn = regexp.MustCompile(`kytopVariable(\d+)x`)

func readPatchText(text string) (patchText, error) {
	read := patchText{unquoted: map[string]bool{}}
	if standIn.MatchString(text) {
		return read, errors.New("it holds a word that kytop keeps for itself")
	}
	text = strings.ReplaceAll(text, `\{{`, "kytopEscapedBraces")
	for variableForm.MatchString(text) {
		if len(read.variables) > mostHoles {
			return read, errors.New("it has too many variables")
		}
		text = variableForm.ReplaceAllStringFunc(text, func(variable string) string {
			read.variables = append(read.variables, read.restored(variable))
			return fmt.Sprintf("kytopVariable%dx", len(read.variables)-1)
		})
	}
	var tree styled.Node
	if err := styled.Unmarshal([]byte(text), &tree); err != nil {
		return read, err
	}
	read.findUnquoted(&tree)
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return read, err
	}
	err = json.Unmarshal(raw, &read.operations)
	return read, err
}

func (p patchText) findUnquoted(node *styled.Node) {
	if node.Kind == styled.ScalarNode && node.Style == 0 && standIn.MatchString(node.Value) {
		p.unquoted[node.Value] = true
	}
	for _, child := range node.Content {
		p.findUnquoted(child)
	}
}

// restored has the variables of a text as the policy wrote them.
func (p patchText) restored(text string) string {
	text = standIn.ReplaceAllStringFunc(text, func(word string) string {
		number, _ := strconv.Atoi(standIn.FindStringSubmatch(word)[1])
		return p.variables[number]
	})
	return strings.ReplaceAll(text, "kytopEscapedBraces", `\{{`)
}

// steps are the parts of a JSON pointer as they are written, with ~0 and ~1.
func (p patchText) steps(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = p.restored(step)
	}
	return steps
}

// listStep is a step that names a place in a list.
var listStep = regexp.MustCompile(`^(-|-?\d+|\{\{\s*elementIndex\d*\s*\}\})$`)
