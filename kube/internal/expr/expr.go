// Package expr evaluates the conditions of policies, in CEL and in JMESPath, with the libraries that Kyverno uses.
// It compiles each on first use, runs it under a limit of work, and never makes a call that a policy names.
//
// Conditions work on untyped JSON, so this package is a decoding edge: nothing untyped leaves it.
package expr

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/utils/lru"
)

// Truth is how a condition came out.
type Truth int

// Fails means that Kyverno's own evaluation ends in an error. Unknown means that kytop cannot tell.
const (
	False Truth = iota
	True
	Fails
	Unknown
)

// Result is a truth, with the condition that decided it unless that is True.
type Result struct {
	Truth Truth
	// Condition is its name or, where conditions have none, its text.
	Condition string
	// Cause is what it fails on, or what it needs. It never holds a value of the object, which may be a secret.
	Cause string
}

func truthOf(holds bool) Result {
	if holds {
		return Result{Truth: True}
	}
	return Result{Truth: False}
}

// unknownError carries what an evaluation needs. Any other error is one that Kyverno has too.
type unknownError struct{ needs string }

func (e unknownError) Error() string { return "it needs " + e.needs }

var errTooCostly = unknownError{needs: "more work than kytop's cost limit allows"}

func lacksFunction(name string) unknownError {
	return unknownError{needs: "the function " + name + ", which kytop lacks"}
}

// missingKey finds the one kind of error whose text is safe to show: the others quote values.
var missingKey = regexp.MustCompile(`no such key: ([\w./-]+)$|Unknown key "([\w./-]+)" in path`)

// resultOf reads an error. The key that it names is shown only if the expression's own text holds it.
func resultOf(err error, expression string) Result {
	if unknown, is := errors.AsType[unknownError](err); is {
		return Result{Truth: Unknown, Cause: unknown.needs}
	}
	if found := missingKey.FindStringSubmatch(err.Error()); found != nil && strings.Contains(expression, found[1]+found[2]) {
		return Result{Truth: Fails, Cause: "there is no field " + found[1] + found[2]}
	}
	return Result{Truth: Fails, Cause: "a value is missing or has the wrong form"}
}

// compiledKept is enough for 500 policies with their autogen forms and their webhooks' copies.
const compiledKept = 8192

// remembered compiles a text once, for as long as it stays in use.
func remembered[T any](compile func(text string) T) func(text string) T {
	cache := lru.New(compiledKept)
	return func(text string) T {
		if found, known := cache.Get(text); known {
			return found.(T)
		}
		compiled := compile(text)
		cache.Add(text, compiled)
		return compiled
	}
}
