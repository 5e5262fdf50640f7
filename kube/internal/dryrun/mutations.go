package dryrun

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/secret"
	"github.com/kytop/kytop/kube/plan"
)

// Exchange is what one dry run was about. Live is nil for a CREATE, and Result for a request that was refused.
type Exchange struct{ Sent, Live, Result json.RawMessage }

// Read completes an attempt with its mutations, and takes every secret value out of it.
func (e Exchange) Read(attempt Attempt) Attempt {
	isSecret := attempt.Object.GroupResource() == "secrets"
	sent, live, result := decode(e.Sent), decode(e.Live), decode(e.Result)
	if isSecret {
		encodeStringData(sent)
	}
	values := slices.Concat(secret.Mask(sent, isSecret), secret.Mask(live, isSecret), secret.Mask(result, isSecret))
	if result != nil {
		own := setBy(metadataOf(e.Result).ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == Manager })
		d := differ{object: attempt.Object, values: values}
		d.compare(place{sent: sent, live: live, result: result, own: own})
		attempt.Mutations = d.found
	}
	attempt.Message = values.Scrub(attempt.Message)
	for i, denial := range attempt.Denials {
		attempt.Denials[i].Message = values.Scrub(denial.Message)
	}
	for i, warning := range attempt.Warnings {
		attempt.Warnings[i] = values.Scrub(warning)
	}
	for i, violation := range attempt.Violations {
		attempt.Violations[i].Message = values.Scrub(violation.Message)
		for j, each := range violation.Fields {
			violation.Fields[j].Value = values.ScrubJSON(each.Value)
		}
	}
	return attempt
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// IsLike reports whether another mutation makes the same change, wherever in a list that lands and whatever defaults it gets.
func (m Mutation) IsLike(other Mutation) bool {
	var mine, theirs any
	// A field that is removed has no value.
	_, _ = json.Unmarshal(m.After, &mine), json.Unmarshal(other.After, &theirs)
	return listIndex.ReplaceAllString(m.Path, "[]") == listIndex.ReplaceAllString(other.Path, "[]") &&
		(m.After == nil) == (other.After == nil) && (within(mine, theirs) || within(theirs, mine))
}

// encodeStringData does what the API server does before admission.
func encodeStringData(sent map[string]any) {
	plain, _ := sent["stringData"].(map[string]any)
	data, has := sent["data"].(map[string]any)
	if !has {
		data = map[string]any{}
	}
	for key, value := range plain {
		data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
	}
	sent["data"] = data
	delete(sent, "stringData")
}

// place is one field in the three objects. Own is what the request set there, with the defaults that it was given.
type place struct {
	path, name         string
	sent, live, result any
	own                fieldSet
	// holder is what was sent for the map that has the field.
	holder map[string]any
}

type differ struct {
	object plan.Ref
	values secret.Values
	found  []Mutation
}

func (d *differ) compare(at place) {
	if setByServer(d.object, at) {
		return
	}
	_, isMap := at.result.(map[string]any)
	_, wasMap := at.sent.(map[string]any)
	_, isList := at.result.([]any)
	switch {
	case isMap && (wasMap || at.sent == nil):
		d.compareMaps(at)
	case isList:
		d.compareLists(at)
	case at.sent != nil && !equivalent(at.sent, at.result):
		d.add(at.path, at.sent, at.result)
	case at.sent == nil && !equivalent(at.live, at.result) && !isDefault(d.object, at):
		d.add(at.path, at.live, at.result)
	}
}

func (d *differ) compareMaps(at place) {
	sent, _ := at.sent.(map[string]any)
	live, _ := at.live.(map[string]any)
	result, _ := at.result.(map[string]any)
	names := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(sent)), maps.Keys(result))))
	for _, name := range slices.Compact(names) {
		d.compare(place{
			path: strings.TrimPrefix(at.path+"."+name, "."), name: name, holder: sent,
			sent: sent[name], live: live[name], result: result[name], own: at.own.field(name),
		})
	}
}

func (d *differ) compareLists(at place) {
	sent, _ := at.sent.([]any)
	live, _ := at.live.([]any)
	result, _ := at.result.([]any)
	unmatched := slices.Clone(sent)
	for i, item := range result {
		next := place{path: fmt.Sprintf("%s[%d]", at.path, i), name: at.name, result: item, own: at.own.item(item)}
		if before := counterpart(live, item); before >= 0 {
			next.live = live[before]
		}
		if was := counterpart(unmatched, item); was >= 0 {
			next.sent = unmatched[was]
			unmatched = slices.Delete(unmatched, was, was+1)
		}
		switch wholeListIsDefault := sent == nil && at.own != nil; {
		case next.sent != nil || next.live != nil:
			d.compare(next)
		case !wholeListIsDefault && !setByServer(d.object, next):
			d.add(next.path, nil, withoutDefaults(d.object, next))
		}
	}
	for _, item := range unmatched {
		d.add(at.path+"[]", item, nil)
	}
}

// counterpart finds the entry of a list that an item stems from, or gives -1.
func counterpart(list []any, item any) int {
	fields, _ := item.(map[string]any)
	for _, key := range []string{"mountPath", "name", "containerPort", "port", "key", "metadata"} {
		same := func(other any) bool {
			theirs, _ := other.(map[string]any)
			return theirs[key] != nil && within(theirs[key], fields[key])
		}
		if fields[key] != nil {
			return slices.IndexFunc(list, same)
		}
	}
	return slices.IndexFunc(list, func(other any) bool { return within(other, item) })
}

// within reports whether a value is all there in another, which may have more fields.
func within(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !within(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return slices.EqualFunc(part, items, within)
	}
	return equivalent(part, whole)
}

// equivalent allows for the API server dropping empty values and respelling quantities.
func equivalent(a, b any) bool {
	if reflect.DeepEqual(a, b) || isEmpty(a) && b == nil {
		return true
	}
	first, firstErr := resource.ParseQuantity(fmt.Sprint(a))
	second, secondErr := resource.ParseQuantity(fmt.Sprint(b))
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}

func isEmpty(value any) bool {
	return slices.Contains([]string{"null", `""`, "false", "0", "{}", "[]"}, string(plan.Value(value)))
}

func (d *differ) add(path string, before, after any) {
	shown := func(value any) json.RawMessage {
		if value == nil {
			return nil
		}
		return plan.Value(d.values.ScrubAll(value))
	}
	d.found = append(d.found, Mutation{Path: path, Before: shown(before), After: shown(after)})
}
