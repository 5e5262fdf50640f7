package plan

import "encoding/json"

const annotationsPath = "/metadata/annotations/"

// Touch sets one annotation, or removes it if the value is empty. Only the object's UID guards it.
func Touch(object Ref, annotation, value string) Step {
	change := Change{Path: annotationsPath + escapePointer.Replace(annotation)}
	if value != "" {
		change.After = Value(value)
	}
	return Step{Verb: Patch, Object: object, Touch: true, Summary: "annotated, so that Kyverno reloads it", Changes: []Change{change}}
}

// MergePatch is the request body of a touch. Unlike a JSON patch it need not know whether there are annotations already.
func (s Step) MergePatch() json.RawMessage {
	var patch struct {
		Metadata struct {
			UID         string                     `json:"uid"`
			Annotations map[string]json.RawMessage `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.UID = s.Object.UID
	patch.Metadata.Annotations = map[string]json.RawMessage{s.Changes[0].Field(): s.Changes[0].After}
	return Value(patch)
}

// annotateArguments is what kubectl annotate takes to do the same as a touch.
func (s Step) annotateArguments() []string {
	var value string
	if change := s.Changes[0]; json.Unmarshal(change.After, &value) == nil {
		return []string{"--overwrite", change.Field() + "=" + value}
	}
	return []string{s.Changes[0].Field() + "-"}
}
