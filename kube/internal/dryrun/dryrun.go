// Package dryrun makes the requests of a dry run and reads their answers. It does no I/O.
// It compares whole objects as untyped JSON, so it is a decoding edge: nothing untyped leaves it.
package dryrun

import (
	"encoding/json"

	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Outcome is how a dry run ended.
type Outcome string

// Errored means that the request never got admission's answer, and Unknown that it was not sent.
const (
	Admitted Outcome = "admitted"
	Denied   Outcome = "denied"
	Errored  Outcome = "error"
	Unknown  Outcome = "unknown"
)

// Refuser is what turned a request down.
type Refuser string

// The first four deny. The last leaves the answer open, and the others are errors.
const (
	ByKyverno      Refuser = "kyverno"
	ByNativePolicy Refuser = "native-policy"
	ByWebhook      Refuser = "webhook"
	ByAPIServer    Refuser = "api-server"
	ByRBAC         Refuser = "rbac"
	BySchema       Refuser = "schema"
	// ByMissing means that the object's type or Namespace does not exist.
	ByMissing Refuser = "missing"
	// ByOutage means that the API server or a webhook did not answer.
	ByOutage Refuser = "unreachable"
	// ByKytop means that it was withheld, as Kyverno would act on it.
	ByKytop Refuser = "withheld"
)

func (r Refuser) outcome() Outcome {
	switch r {
	case "":
		return Admitted
	case ByKyverno, ByNativePolicy, ByWebhook, ByAPIServer:
		return Denied
	case ByKytop:
		return Unknown
	}
	return Errored
}

// Name is the refuser in a sentence. It is empty where the message says it all.
func (r Refuser) Name() string {
	return map[Refuser]string{
		ByKyverno: "Kyverno", ByNativePolicy: "a native policy", ByWebhook: "another webhook", ByAPIServer: "the API server",
		ByRBAC: "RBAC", BySchema: "schema", ByOutage: "no answer",
	}[r]
}

// Attempt is one object's dry run.
type Attempt struct {
	Object plan.Ref
	// TemplateOf is the workload from whose template kytop made this Pod. It is empty for an object that was given.
	TemplateOf plan.Ref
	Operation  string
	Refusal
	Warnings  []string
	Mutations []Mutation
	// Violations are what the object fails: if it is admitted, as it would be stored. Unjudged has the rules in Audit that kytop cannot judge.
	Violations, Unjudged []Violation
}

// Violation is one rule that an object fails.
type Violation struct {
	Policy, Rule string
	Mode         policy.Mode
	// Message is the rule's. Reason is the error that it ends in, or why it cannot be judged.
	Message, Reason string
	Fields          []field.Field
	// Denies means that Kyverno has refused the request for it.
	Denies bool
}

// Refusal is empty for a request that was admitted.
type Refusal struct {
	By Refuser
	// Message is the cause of an error. A denial has its messages in Denials.
	Message string
	Denials []Denial
}

// Outcome follows from who refused.
func (r Refusal) Outcome() Outcome { return r.By.outcome() }

// Unanswered reports whether the same request might be admitted or denied, were it not for missing rights, an outage or its hazard.
func (r Refusal) Unanswered() bool { return r.By == ByRBAC || r.By == ByOutage || r.By == ByKytop }

// Denial is one policy's or webhook's reason.
type Denial struct {
	Policy  string `json:"policy"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

// Mutation is one field that admission changed. A nil side means that the field is absent.
type Mutation struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
	// Policy is the one that has made it, or "unknown".
	Policy string `json:"policy"`
}
