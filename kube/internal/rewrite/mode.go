package rewrite

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

const actionsPath = "/spec/validationActions"

var (
	errNotAMode    = errors.New("this does more than switch a mode")
	errUnknownMode = errors.New("this sets a mode that is neither Audit nor Enforce")
	errReshapes    = errors.New("in the mode that this sets, the new policies would differ in more than validationActions")
)

// withoutModes decodes a policy, and takes its modes out.
func withoutModes(manifest json.RawMessage) (rest map[string]any, modes []any) {
	// What a failed patch left is nil, and so differs from every policy.
	_ = json.Unmarshal(manifest, &rest)
	take := func(holder any, key string) {
		if fields, _ := holder.(map[string]any); fields != nil {
			modes = append(modes, fields[key])
			delete(fields, key)
		}
	}
	spec, _ := rest["spec"].(map[string]any)
	take(spec, "validationFailureAction")
	rules, _ := spec["rules"].([]any)
	for _, each := range rules {
		rule, _ := each.(map[string]any)
		images, _ := rule["verifyImages"].([]any)
		for _, holder := range append([]any{rule["validate"]}, images...) {
			take(holder, "failureAction")
		}
	}
	return rest, modes
}

// hasKnownModes fails for a placeholder.
func hasKnownModes(manifest json.RawMessage) bool {
	_, modes := withoutModes(manifest)
	return lists.All(modes, func(mode any) bool {
		text, _ := mode.(string)
		return mode == nil || mode == "" ||
			strings.EqualFold(text, string(policy.Audit)) || strings.EqualFold(text, string(policy.Enforce))
	})
}

// switchesOnly says why a hit is more than a switch of modes, if it is.
func (h hit) switchesOnly() error {
	if h.before.manifest == nil {
		// An earlier patch is to blame.
		return nil
	}
	before, _ := withoutModes(h.before.manifest)
	if after, _ := withoutModes(h.after.manifest); !reflect.DeepEqual(before, after) {
		return errNotAMode
	}
	if !hasKnownModes(h.after.manifest) {
		return errUnknownMode
	}
	return nil
}

// inMode gives a policy's successors with the validationActions that they need to stand for a patched copy of it.
func (w *rewriting) inMode(o *old, patched json.RawMessage) ([]convert.Object, error) {
	successors := o.Successors()
	if plan.Same(plan.Lookup(o.Manifest, "/spec"), plan.Lookup(patched, "/spec")) {
		return successors, nil
	}
	was, is := w.alone(o, o.Namespace, o.Manifest).Successors(), w.alone(o, o.Namespace, patched).Successors()
	if len(is) != len(successors) || !slices.EqualFunc(was, is, sameButForMode) {
		return nil, errReshapes
	}
	for i, each := range is {
		if actions := plan.Lookup(each.Manifest, actionsPath); actions != nil {
			successors[i].Manifest = withActions(successors[i].Manifest, actions)
		}
	}
	return successors, nil
}

// movesFreely reports whether a policy's successors are right in another namespace too.
func (w *rewriting) movesFreely(o *old, namespace string) bool {
	return slices.EqualFunc(w.alone(o, o.Namespace, o.Manifest).Successors(), w.alone(o, namespace, o.Manifest).Successors(), sameButForMode)
}

func sameButForMode(a, b convert.Object) bool {
	spec := func(object convert.Object) json.RawMessage {
		return plan.Lookup(withActions(object.Manifest, []byte("null")), "/spec")
	}
	return a.Kind == b.Kind && plan.Same(spec(a), spec(b))
}

func withActions(manifest, actions json.RawMessage) json.RawMessage {
	// Both are the converter's.
	manifest, _ = jsonpatch.MergePatch(manifest, []byte(`{"spec":{"validationActions":`+string(actions)+`}}`))
	return manifest
}

// alone converts one state of a policy without its exceptions. It has no items if that fails.
func (w *rewriting) alone(o *old, namespace string, state json.RawMessage) *convert.Original {
	key := conversionKey{old: o, namespace: namespace, spec: string(plan.Lookup(state, "/spec"))}
	if w.conversions[key] == nil {
		ref := o.Ref
		ref.Namespace = namespace
		original, err := convert.OriginalOf(manifest.Entry{Ref: ref, Manifest: state}, o.Path)
		if err != nil || convert.Originals([]*convert.Original{original}, w.target) != nil {
			original = &convert.Original{}
		}
		w.conversions[key] = original
	}
	return w.conversions[key]
}

type conversionKey struct {
	old             *old
	namespace, spec string
}
