package dryrun

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Manager is the field manager of every dry run.
const Manager = "kytop-try"

// fieldSet is the fields that a manager has set. The API server records them before admission, so no mutation is among them.
// A set that is empty but not nil stands for the whole value.
type fieldSet map[string]fieldSet

func decode(document json.RawMessage) (object map[string]any) {
	// The parser or the API server has checked it. Nothing decodes to nil.
	_ = kjson.Unmarshal(document, &object)
	return object
}

func metadataOf(document json.RawMessage) metav1.ObjectMeta {
	var head metav1.PartialObjectMetadata
	_ = json.Unmarshal(document, &head)
	return head.ObjectMeta
}

// setBy joins the fields of some managers. It is nil if there is none.
func setBy(entries []metav1.ManagedFieldsEntry, wanted func(metav1.ManagedFieldsEntry) bool) (all fieldSet) {
	for _, entry := range entries {
		var own fieldSet
		if wanted(entry) && entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &own) == nil {
			all = all.with(own)
		}
	}
	return all
}

func (s fieldSet) with(other fieldSet) fieldSet {
	if s == nil {
		return other
	}
	for key, child := range other {
		s[key] = s[key].with(child)
	}
	return s
}

func (s fieldSet) field(name string) fieldSet { return s["f:"+name] }

// item finds an entry of a list by its keys, or by its value.
func (s fieldSet) item(value any) fieldSet {
	for key, child := range s {
		form, text, _ := strings.Cut(key, ":")
		var wanted any
		if form != "k" && form != "v" || kjson.Unmarshal([]byte(text), &wanted) != nil {
			continue
		}
		if reflect.DeepEqual(wanted, value) || form == "k" && hasKeys(value, wanted) {
			return child
		}
	}
	return nil
}

func hasKeys(value, keys any) bool {
	fields, _ := value.(map[string]any)
	wanted, _ := keys.(map[string]any)
	for name, key := range wanted {
		if !reflect.DeepEqual(fields[name], key) {
			return false
		}
	}
	return true
}

// part is what of a value is in the set.
func (s fieldSet) part(value any) any {
	if len(s) == 0 {
		return value
	}
	switch whole := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, child := range whole {
			if own := s.field(name); own != nil {
				kept[name] = own.part(child)
			}
		}
		return kept
	case []any:
		kept := slices.DeleteFunc(slices.Clone(whole), func(item any) bool { return s.item(item) == nil })
		for i, item := range kept {
			kept[i] = s.item(item).part(item)
		}
		return kept
	}
	return value
}
