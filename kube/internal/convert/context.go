package convert

import (
	"encoding/json"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// contextEntry mirrors the loaders of engine/context. Kyverno loads an entry when a query first names it, and CEL does so with a variable.
func (b builder) contextEntry(index int) value {
	entry, text := b.context[index], string(plan.Value(b.context[:index+1]))
	b.context, b.inRuleContext = b.context[:index], index < b.ruleEntries
	if !strings.Contains(text, "element") {
		b = b.outsideLoops()
	}
	if b.owner == ofCleaner && entry.Variable == nil && mentions(text, "target") {
		b.differs("Kyverno works out the context entry %s for the first object of a run, and keeps it. "+
			"The new policy does so for each.", entry.Name)
	}
	if entry.Variable == nil && slices.ContainsFunc(b.context, func(earlier match.ContextEntry) bool { return earlier.Name == entry.Name }) {
		b.differs("Kyverno merges the two context entries named %s if both are maps. The new policy has only the later one.", entry.Name)
	}
	name, fetch := identifierFor(entry.Name, "entry"), match.FetchOf(entry)
	switch {
	case entry.Variable != nil:
		return b.keepingRandom(name, b.variableEntry(*entry.Variable))
	case b.owner == ofException:
	case fetch.ConfigMap != nil:
		return b.configMap(name, fetch.ConfigMap.Namespace, fetch.ConfigMap.Name)
	case fetch.APICall != nil:
		return b.apiCall(name, *fetch.APICall)
	case fetch.GlobalReference != nil:
		return b.applied(fetch.GlobalReference.JMESPath, b.globalEntry(name, fetch.GlobalReference.Name)).missingKeyAsError()
	case fetch.ImageRegistry != nil:
		data := b.imageData(name, fetch.ImageRegistry.Reference, fetch.ImageRegistry.ImageRegistryCredentials != nil)
		return b.applied(fetch.ImageRegistry.JMESPath, data).missingKeyAsError()
	}
	return b.unknown("the context entry %s, which comes from %s", entry.Name, entry.Source())
}

func isSet(raw json.RawMessage) bool { return raw != nil && string(raw) != "null" }

// variableEntry mirrors loaders.variableLoader. An entry that comes to null is an error.
func (b builder) variableEntry(defined match.Variable) value {
	fallback := null()
	if isSet(defined.Default) {
		fallback = b.operand(defined.Default)
	}
	q := &query{builder: b}
	path, errorFree := q.withHoles(defined.JMESPath)
	errorFree, fallback = c.And(errorFree, fallback.errorFree), fallback.assumingNoError()
	var v value
	var stands *c.Expr
	switch q.inBareQuery = true; {
	case isSet(defined.Value):
		v = b.operand(defined.Value)
		if errorFree, v = c.And(errorFree, v.errorFree), v.assumingNoError(); path != "" {
			v = q.readOn(new(b.withoutTimeTypes(v)), path)
		}
		// Here the default stands in for an error, but not for a null.
		stands = c.And(v.errorFree, v.keysFound)
	case path != "":
		v = q.read(path)
		stands = c.And(v.errorFree, v.notNull())
	default:
		v, stands = null(), c.False
	}
	switch {
	case !isSet(defined.Default), stands == c.True:
	case v.fallback != nil, isSet(defined.Value):
		v = either(stands, v, fallback)
	default:
		// The default does not replace an empty value, so no orValue may stand for the test.
		v.present, v.shortForms, v.fallback, v.written = stands, shortForms{}, &fallback, nil
		v = v.assumingNoError()
	}
	v = v.failingIfNull()
	v.errorFree = c.And(errorFree, v.errorFree)
	return v
}

// applied is the jmesPath of an entry, if it has one, on what the entry has fetched.
func (b builder) applied(jmesPath string, fetched value) value {
	if jmesPath == "" {
		return fetched
	}
	q := &query{builder: b}
	path, errorFree := q.withHoles(jmesPath)
	q.onAnswer = true
	result := q.readOn(new(fetched.assumingNoError()), path)
	result.errorFree = c.And(fetched.errorFree, errorFree, result.errorFree)
	return result
}

func (v value) missingKeyAsError() value {
	errorFree := c.And(v.errorFree, v.keysFound)
	v = v.assumingKeysFound()
	v.errorFree, v.keysFound = errorFree, c.True
	return v
}

// keepingRandom names an entry with a random text, so that all who read it get the same. A comment keeps it apart from its likes.
func (b builder) keepingRandom(name string, v value) value {
	if v.cel.Calls(randomFunction) == nil {
		return v
	}
	v = v.collapsed()
	apart := c.Verbatim(v.cel.String() + " // " + name)
	if named := b.named(name, apart); named != apart {
		v.cel, v.foreknown = named, foreknown{}
	} else {
		b.differs("The new policy makes up the random text of a context entry anew wherever it reads that.")
	}
	return v
}

// notNull holds where the value or some fallback of it is present.
func (v value) notNull() *c.Expr {
	if v.fallback == nil {
		return v.present
	}
	return c.Or(v.present, v.fallback.notNull())
}

func (v value) failingIfNull() value {
	errorFree := c.And(v.errorFree, v.notNull())
	if v.fallback == nil && v.present != c.False {
		v = v.assumingPresent()
	}
	v.keysFound, v.errorFree = c.True, errorFree
	return v
}
