// Package evaluate is the one evaluator of a policy's checks. It says whether an object passes a rule, and which fields decided.
//
// Package reach says whether the rule is about the object. Package convert gives an old rule's check as CEL, and package expr runs that.
// It does no I/O, and makes no call that a policy names: another object comes only from the reader that it is given.
package evaluate

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/policy"
)

// Outcome is how an object fares under a rule.
type Outcome string

// Skip means that the rule is not about the object. Fail covers what Kyverno reports as an error.
const (
	Skip    Outcome = "skip"
	Pass    Outcome = "pass"
	Fail    Outcome = "fail"
	Unknown Outcome = "unknown"
)

// Judgement is an outcome with its reason.
type Judgement struct {
	Outcome Outcome
	// Errors means that the failure is an error, and Message is the rule's own, as it is written.
	Errors  bool
	Message string
	// Reason says why the rule is skipped, why the outcome is unknown, or what the error is.
	Reason string
}

// Evaluator compiles each rule once for each kind. It is for one goroutine.
type Evaluator struct {
	cluster  convert.Cluster
	read     expr.Reader
	compiled map[question]*compiled
	// byText lets the kinds for which a rule comes out the same share it.
	byText map[string]*program
}

// New takes a cluster with its release. Without a reader, a rule that looks up another object is unknown.
func New(cluster convert.Cluster, read expr.Reader) *Evaluator {
	return &Evaluator{cluster: cluster, read: read, compiled: map[question]*compiled{}, byText: map[string]*program{}}
}

// Object is a request with its object, to be judged by any number of rules.
type Object struct {
	reach.Request
	raw   json.RawMessage
	old   *expr.Document
	scene *expr.Scene
}

// Object takes a CREATE, which is how a scan judges what is stored, or an UPDATE with its old object.
func (e *Evaluator) Object(request reach.Request, metadata *metav1.ObjectMeta, raw, old json.RawMessage) *Object {
	request.UID, request.Stored = string(metadata.UID), true
	o := &Object{Request: request.WithObject(metadata, raw), raw: raw}
	if old != nil {
		o.old = expr.NewDocument(old)
	}
	return o
}

// Judge takes a rule that validates or verifies images.
func (e *Evaluator) Judge(p *policy.Policy, rule *policy.Rule, o *Object) Judgement {
	c := e.compile(p, rule, o)
	about := c.isAbout(p, o)
	switch {
	case about.Answer == reach.No:
		return Judgement{Outcome: Skip, Reason: about.Reason}
	case about.Errors && about.Answer == reach.Yes:
		return Judgement{Outcome: Fail, Errors: true, Reason: about.Reason}
	case c.obstacle != "":
		return Judgement{Outcome: Unknown, Reason: c.obstacle}
	}
	found := c.judge(e.sceneOf(o))
	// A condition that is not decided may also end in an error, as over a missing ConfigMap, whatever the checks say.
	if about.Answer == reach.Maybe && (found.Outcome == Fail || about.Errors || c.hasConditions()) {
		return Judgement{Outcome: Unknown, Reason: about.Reason}
	}
	return found
}

func (e *Evaluator) sceneOf(o *Object) *expr.Scene {
	if o.scene == nil {
		o.scene = expr.NewScene(expr.Admission{Subject: o.Subject, OldObject: o.old}, e.read)
	}
	return o.scene
}

// addNamespace is called only once some rule needs that.
func (e *Evaluator) addNamespace(o *Object) {
	if o.NamespaceObject == nil && o.Home() != "" && e.read != nil {
		o.NamespaceObject, _ = e.read(expr.Lookup{APIVersion: "v1", Resource: "namespaces", Name: o.Home()})
		o.scene = nil
	}
}

// Fields names those that make an object fail. Where the outcome is unknown they are only likely to, and may be used once Kyverno
// has reported a failure.
func (e *Evaluator) Fields(p *policy.Policy, rule *policy.Rule, o *Object) []field.Field {
	return lists.Map(e.causes(p, rule, o), func(cause expr.Cause) field.Field { return o.Object.Field(cause.Path) })
}

func (e *Evaluator) causes(p *policy.Policy, rule *policy.Rule, o *Object) []expr.Cause {
	c := e.compile(p, rule, o)
	if c.obstacle != "" {
		return nil
	}
	return c.causes(e.sceneOf(o))
}
