package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"

	nodes "go.yaml.in/yaml/v4"
)

// The YAML library tells its errors apart only by their text. Many quote a value, which may be a Secret's,
// so only those that are known to be fixed phrases are passed on.
var (
	errorParts  = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)
	fixedPhrase = regexp.MustCompile(`^(did not find|could not find|found|mapping (keys|values) are|block sequence entries are|` +
		`control characters are|(invalid|incomplete) (leading |trailing |length of a )?(UTF-8|Unicode)|exceeded max depth|map merge requires|` +
		`document contains excessive aliasing)`)
	badAlias  = regexp.MustCompile(`^(unknown )?anchor `)
	mapForKey = regexp.MustCompile(`^invalid map key`)
	sameKeys  = regexp.MustCompile(`^key .* already set in map$`)
)

// faultOf words an error of kubectl's YAML library. That of the newer parser, if it has one, can supply a missing line.
func faultOf(err, ofNewer error, document []byte) *fault {
	found, said := &fault{line: 1}, ""
	if located, is := errors.AsType[*nodes.LoadError](ofNewer); is && located.Mark.Line > 0 {
		found.line = located.Mark.Line
	}
	if parts := errorParts.FindStringSubmatch(err.Error()); parts != nil {
		said = parts[2]
		if line, err := strconv.Atoi(parts[1]); err == nil {
			found.line = line
		}
	}
	switch lines := bytes.Split(document, []byte("\n")); {
	case found.line >= 1 && found.line <= len(lines) && bytes.HasPrefix(lines[found.line-1], []byte("\t")):
		found.text = "the line is indented with a tab, and YAML takes only spaces"
	case fixedPhrase.MatchString(said):
		found.text = said
	case badAlias.MatchString(said):
		found.text = "an alias names no anchor before it: put quotes around a value that starts with *"
	case mapForKey.MatchString(said):
		found.text = "this document has a map or a list for a key: put quotes around a value that starts with {{"
	case sameKeys.MatchString(said):
		found.text = "this key means the same as an earlier one of its map"
	default:
		found.text = "this document has a key or a value that does not fit its tag, or that JSON cannot hold"
	}
	return found
}
