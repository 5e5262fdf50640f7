package convert

import (
	"cmp"

	c "github.com/kytop/kytop/kube/internal/celtree"
)

// imageChecks writes the validations of one policy, with the attestors and attestations that they name.
type imageChecks struct {
	builder
	cluster Cluster
	spec    *verifyingSpec
	// references lists the images that the policy matches.
	references *c.Expr
	// entry is the one that is being written.
	entry imageEntry
}

func (v imageConversion) addChecks(spec *verifyingSpec) {
	k := imageChecks{builder: v.builder, cluster: v.cluster, spec: spec}
	k.variables = &variables{}
	images := c.Name("images")
	k.references = k.named("references", c.Method(c.Map(images, "place", c.Index(images, c.Name("place"))), "flatten"))
	k.demand(k.conditions(v.rule.Preconditions).errorFree, "The preconditions read a field that is missing.")
	if !v.ignoresErrors() {
		k.validate(v.extractorsFindKeys(), "An image's holder lacks the key that imageExtractors names.")
	}
	settings := spec.ValidationConfigurations
	for _, k.entry = range v.VerifyImages {
		matched, skipped := c.True, c.False
		if len(v.VerifyImages) > 1 {
			matched = matchesReference(k.entry.ImageReferences)
		}
		if len(v.VerifyImages) > 1 || v.matchesSkipped(k.entry) && !settings.VerifyDigest {
			skipped = skipsReference(k.entry.SkipImageReferences)
		}
		if k.entry.VerifyDigest && !settings.VerifyDigest {
			k.demandOfEach(matched, referenceHasDigest(), "unpinned", "These images have no digest: ")
		}
		verified := c.And(matched, c.Not(skipped))
		k.demandOfEach(verified, k.signed(), "unsigned", "These images lack the required signatures: ")
		for _, each := range k.entry.Attestations {
			k.demandAttestation(verified, each)
		}
	}
	if spec.Validations == nil {
		spec.Validations = []validation{{Expression: c.True.String()}}
	}
	readers := spec.attestorExpressions()
	for _, each := range spec.Validations {
		readers = append(readers, each.Expression, each.MessageExpression)
	}
	spec.Variables = k.variables.readBy(readers)
}

func (k imageChecks) validate(holds *c.Expr, message string) {
	if holds != c.True {
		k.spec.Validations = appendNew(k.spec.Validations, validation{Expression: asCondition(holds).String(), Message: message})
	}
}

// demand is for what the old rule works out only if it matches some image.
func (k imageChecks) demand(holds *c.Expr, message string) {
	k.validate(c.Or(c.Equal(c.Call("size", k.references), c.Number(0)), holds), message)
}

// demandOfEach keeps the failing images in a variable, so that the message can name them without asking the registry again.
func (k imageChecks) demandOfEach(applies, holds *c.Expr, name, message string) {
	fails := c.And(applies, c.Not(holds))
	if fails == c.False || !k.affords(c.Length(fails)) {
		return
	}
	failing := k.named(name, c.Filter(k.references, celReference.String(), fails))
	k.spec.Validations = appendNew(k.spec.Validations, validation{
		Expression:        c.Equal(c.Call("size", failing), c.Number(0)).String(),
		MessageExpression: c.Plus(c.Text(message), c.Method(failing, "join", c.Text(", "))).String(),
	})
}

func (k imageChecks) signed() *c.Expr {
	var all []*c.Expr
	for _, set := range k.entry.Attestors {
		all = append(all, k.signedBy(set, 1))
	}
	return c.And(all...)
}

const deepestAttestors = 8

// signedBy mirrors imageVerifier.verifyAttestorSet.
func (k imageChecks) signedBy(set oldAttestorSet, depth int) *c.Expr {
	if depth > deepestAttestors {
		return k.unsupported("attestors that are nested more than %d deep", deepestAttestors)
	}
	var attestors, nested []*c.Expr
	for _, entry := range set.Entries {
		if entry.Attestor != nil {
			nested = append(nested, k.signedBy(*entry.Attestor, depth+1))
			continue
		}
		for _, each := range entry.byKey() {
			attestors = append(attestors, k.attestor(each))
		}
	}
	verified := func(by ...*c.Expr) *c.Expr { return c.Call("verifyImageSignatures", celReference, c.List(by...)) }
	return k.enough(set.Count, attestors, nested, verified)
}

// enough holds if some number of the attestors and nested sets do, or all of them if that is 0.
func (k imageChecks) enough(count int, attestors, nested []*c.Expr, verified func(by ...*c.Expr) *c.Expr) *c.Expr {
	total := len(attestors) + len(nested)
	switch count = cmp.Or(count, total); {
	case count < 1 || count > total:
		return k.unsupported("a set of %d attestors with the count %d", total, count)
	// Kyverno caches only a call in which all attestors verify, so these get one each.
	case count == 1:
		var each []*c.Expr
		for _, one := range attestors {
			each = append(each, c.Compare(verified(one), ">", c.Number(0)))
		}
		return c.Or(append(each, nested...)...)
	}
	var counts []*c.Expr
	if len(attestors) > 0 {
		counts = append(counts, verified(attestors...))
	}
	for _, each := range nested {
		counts = append(counts, c.If(each, c.Number(1), c.Number(0)))
	}
	return c.Compare(c.Plus(counts...), ">=", c.Number(float64(count)))
}
