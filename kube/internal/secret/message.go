package secret

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

// A policy can put any part of a Secret into its message, in any form. Such a message is never shown as it came.

const withheld = "The message is not shown, as it may quote a Secret."

var (
	failedPath = regexp.MustCompile(`rule \S+ failed at path (/\S*)\s*$`)
	variable   = regexp.MustCompile(`(?s)\{\{.*\}\}|\$\(.*\)`)
	fetch      = regexp.MustCompile(`"urlPath":\s*"[^"]*/secrets\b|resource\.(?i:get|list)\([^)]*secrets`)
)

// Is reports whether an object is a Secret. Events and reports do not always give its apiVersion.
func Is(object plan.Ref) bool { return object.Kind == "Secret" && object.Group() == "" }

// FetchedBy reports whether a policy's spec reads Secrets from the API server.
func FetchedBy(spec json.RawMessage) bool { return fetch.Match(spec) }

// Withhold keeps of a message only the path at which a pattern failed, which names keys and no values.
func Withhold(message string) string {
	if message == "" {
		return ""
	}
	return withPath(withheld, message)
}

func withPath(shown, message string) string {
	if found := failedPath.FindStringSubmatch(message); found != nil {
		return strings.TrimSuffix(shown, ".") + ". It failed at path " + found[1]
	}
	return shown
}

// MessagesIn lists the messages that a policy's spec spells out.
func MessagesIn(spec json.RawMessage) []string {
	var decoded any
	// What does not parse has none.
	_ = json.Unmarshal(spec, &decoded)
	return messagesUnder(decoded)
}

func messagesUnder(value any) (found []string) {
	switch node := value.(type) {
	case []any:
		for _, child := range node {
			found = append(found, messagesUnder(child)...)
		}
	case map[string]any:
		if text, is := node["message"].(string); is {
			found = append(found, strings.TrimSpace(text))
		}
		for _, child := range node {
			found = append(found, messagesUnder(child)...)
		}
	}
	return found
}

// AsWritten gives the policy's own text of a message, with its variables masked. It withholds a message that has no such text.
func AsWritten(message string, written []string) string {
	best := ""
	for _, text := range written {
		fixed := variable.Split(text, -1)
		fits := strings.Join(fixed, "") != ""
		for _, part := range fixed {
			fits = fits && strings.Contains(message, part)
		}
		if shown := strings.Join(fixed, masked); fits && (len(shown) > len(best) || len(shown) == len(best) && shown < best) {
			best = shown
		}
	}
	if best == "" {
		return Withhold(message)
	}
	return withPath(best, message)
}

// maskMessages hides what an Event or a report says about a Secret.
func maskMessages(node map[string]any) {
	about := func(keys ...string) bool {
		for _, key := range keys {
			if subject, _ := node[key].(map[string]any); subject["kind"] == "Secret" {
				return true
			}
		}
		return false
	}
	for _, key := range []string{"message", "note"} {
		if text, is := node[key].(string); is && (about("involvedObject", "regarding", "related") || strings.HasPrefix(text, "Secret ")) {
			node[key] = Withhold(text)
		}
	}
	results, _ := node["results"].([]any)
	for _, result := range results {
		if fields, is := result.(map[string]any); is && about("scope") && fields["message"] != nil {
			fields["message"] = withheld
		}
	}
}
