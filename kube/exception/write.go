package exception

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/ttl"
)

// Request describes one exception to write.
type Request struct {
	Policy *policy.Policy
	Rules  []policy.Rule
	// Workload is the object to exempt, and Document its JSON.
	Workload plan.Ref
	Document json.RawMessage
	// Crowded means that something else may share the workload's labels and the start of its name.
	Crowded bool
	// NoConditions means that Kyverno is older than 1.12, where a kyverno.io exception cannot cover a CronJob's manual runs.
	NoConditions bool
	// Home is the exception's type and namespace.
	Home   plan.Ref
	Reason string
	// Until becomes a TTL. The newer kind's expiresAt is not used: it has no timer,
	// only 1.19 knows it, and extending the TTL would miss it.
	Until time.Time
}

// Selector is the labels by which a workload owns its Pods, or nil. A Job's are left
// out, as they hold its UID and would not survive running it again.
func Selector(workload plan.Ref, document json.RawMessage) *metav1.LabelSelector {
	var selector metav1.LabelSelector
	if workload.Kind == "Job" || json.Unmarshal(plan.Lookup(document, "/spec/selector"), &selector) != nil || selector.Size() == 0 {
		return nil
	}
	return &selector
}

// shapes lists what the exception covers beside the workload. Rules that judge none of it need none of it.
func (r Request) shapes() []shape {
	indexed := strings.Contains(string(plan.Lookup(r.Document, "/spec")), `"completionMode":"Indexed"`)
	shapes := children(r.Workload, indexed)
	for _, rule := range r.Rules {
		for _, target := range rule.Targets {
			for _, child := range shapes {
				if match.Name(match.ParseKind(target.Kind).Kind, child.kind) ||
					match.Name(target.Resource, strings.ToLower(child.kind)+"s") {
					return shapes
				}
			}
		}
	}
	return nil
}

// Step creates the exception.
func (r Request) Step() (plan.Step, error) {
	if match.IsPattern(r.Workload.Name) || strings.Contains(r.Workload.Name, "{{") {
		return plan.Step{}, errors.New("its name holds characters that Kyverno reads as a pattern, so no exception could cover it alone")
	}
	object := r.Home
	object.Name = r.name()
	var manifest struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     spec              `json:"spec"`
	}
	manifest.APIVersion, manifest.Kind = object.APIVersion, object.Kind
	manifest.Metadata = metav1.ObjectMeta{
		Name: object.Name, Namespace: object.Namespace,
		Labels:      map[string]string{ttl.Label: ttl.Format(r.Until)},
		Annotations: map[string]string{reasonAnnotation: r.Reason, targetAnnotation: r.Workload.String()},
	}
	if r.Policy.Legacy() {
		manifest.Spec = r.legacySpec()
	} else {
		// One condition only: in a generated native policy, two would each exempt on their own.
		manifest.Spec = spec{
			PolicyRefs:      []target{{Kind: r.Policy.Kind, Name: r.Policy.Name}},
			MatchConditions: []match.Expression{{Name: object.Name, Expression: r.expression()}},
		}
	}
	var kinds []string
	for _, child := range r.shapes() {
		kinds = append(kinds, child.kind)
	}
	summary := "exempts " + r.Workload.String() + withChildren(kinds)
	if _, covered := r.manualRun(); covered {
		summary += ", also those run by hand"
	}
	return plan.Step{Verb: plan.Create, Object: object, Manifest: plan.Value(manifest), Summary: summary, ValidUntil: r.Until}, nil
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// name is the same for the same request, so that asking twice does not make two.
func (r Request) name() string {
	identity := fmt.Sprint(r.Workload.String(), r.Policy.String(), r.ruleNames())
	readable := notInNames.ReplaceAllString(strings.ToLower(r.Workload.Key()+"-"+r.Policy.Name), "-")
	sum := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s-%x", strings.Trim(readable[:min(len(readable), 56)], "-"), sum[:3])
}

// ruleNames adds the autogen names, which Kyverno does not imply.
func (r Request) ruleNames() []string {
	var names []string
	for _, rule := range r.Rules {
		names = append(names, rule.Name)
		if len(r.shapes()) > 0 {
			names = append(names, report.Autogen(rule.Name, "Job"), report.Autogen(rule.Name, r.Workload.Kind))
		}
	}
	return slices.Compact(names)
}

func (r Request) legacySpec() spec {
	term := func(kind string, names []string, selector *metav1.LabelSelector) match.Term {
		return match.Term{
			Resources: match.Resources{
				Kinds:      []string{kind},
				Namespaces: strings.Fields(r.Workload.Namespace),
				Names:      names,
				Selector:   selector,
			},
		}
	}
	kind, name := r.Workload.Kind, r.Workload.Name
	if strings.Contains(r.Workload.Group(), ".") {
		kind = r.Workload.Group() + "/*/" + kind
	}
	terms := []match.Term{term(kind, []string{name}, nil)}
	selector := Selector(r.Workload, r.Document)
	for _, child := range r.shapes() {
		if selector != nil && !r.Crowded {
			child.globs = []string{(name + "-")[:min(len(name)+1, longestPrefix)] + "*"}
		}
		terms = append(terms, term(child.kind, child.globs, selector))
	}
	written := spec{Exceptions: []target{{PolicyName: r.Policy.Key(), RuleNames: r.ruleNames()}}, Match: match.Block{Any: terms}}
	if run, covered := r.manualRun(); covered {
		run.extend(&written, r.Workload)
	}
	return written
}
