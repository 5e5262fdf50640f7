package convert

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// cosignAliases are the types for which the new kind would look for another.
var cosignAliases = strings.Fields("custom slsaprovenance slsaprovenance02 slsaprovenance1 spdx spdxjson cyclonedx link vuln openvex")

// demandAttestation mirrors imageVerifier.verifyAttestations, for one of them. Its payload can be read only after it has been verified.
func (k imageChecks) demandAttestation(applies *c.Expr, old oldAttestation) {
	old.Type = cmp.Or(old.Type, old.PredicateType)
	name, ofType := k.attestationName(old), " of the type "+old.Type+": "
	k.demandOfEach(applies, k.attested(old, name), "unattested", "These images lack a signed attestation"+ofType)
	if len(old.Conditions) > 0 && k.obstacle == "" {
		k.demandOfEach(applies, k.attestedOnce(old), "ambiguous", "These images have more than one attestation"+ofType)
		k.demandOfEach(applies, k.predicateHolds(old, name), "unacceptable", "These images fail the conditions on their attestation"+ofType)
	}
}

func (k imageChecks) attested(old oldAttestation, name *c.Expr) *c.Expr {
	switch {
	case k.spelledOut(old.Type) == "", slices.Contains(cosignAliases, old.Type):
		return k.unsupported("an attestation of the type %q, which the two kinds do not read alike", old.Type)
	case len(old.Attestors) == 0:
		return k.unsupported("an attestation without attestors of its own")
	}
	verified := func(by ...*c.Expr) *c.Expr {
		return c.Call("verifyAttestationSignatures", celReference, name, c.List(by...))
	}
	var all []*c.Expr
	for _, set := range old.Attestors {
		var attestors []*c.Expr
		for _, entry := range set.Entries {
			switch {
			case entry.Attestor != nil:
				return k.unsupported("a nested attestor of an attestation, which the old kind does not follow")
			case k.entry.Type == cosignFormat && entry.logs().Rekor.IgnoreTlog:
				return k.unsupported("an attestation with ignoreTlog, since the new kind accepts none that is in no transparency log")
			}
			// Here a bundle of keys is not split, and both kinds read only its first.
			attestors = append(attestors, k.attestor(entry))
		}
		all = append(all, k.enough(set.Count, attestors, nil, verified))
	}
	return c.And(all...)
}

func (k imageChecks) attestationName(old oldAttestation) *c.Expr {
	made := attestation{InToto: artifactType{Type: old.Type}}
	if k.entry.Type == notaryFormat {
		made = attestation{Referrer: made.InToto}
	}
	// Each has a name of its own, or the cache would hand one the payload that another's attestor has signed.
	made.Name = unused(identifierFor(old.Name, "attestation"), func(name string) bool {
		return slices.ContainsFunc(k.spec.Attestations, func(other attestation) bool { return other.Name == name })
	})
	k.spec.Attestations = append(k.spec.Attestations, made)
	return c.Field(c.Name("attestations"), made.Name)
}

// attestedOnce makes up for extractPayload, which gives the last attestation of a type where the old conditions judged each.
// It counts the layers under cosign's tag for attestations. One that does not tell its type may be of this one.
func (k imageChecks) attestedOnce(old oldAttestation) *c.Expr {
	set := old.Attestors[0]
	repositoryOf := func(entry oldAttestor) string { return cmp.Or(entry.Repository, k.entry.Repository) }
	switch {
	case k.entry.Type != cosignFormat:
		return k.unsupported("conditions on a %s attestation, since the new kind may judge another payload", k.entry.Type)
	case len(old.Attestors) > 1, cmp.Or(set.Count, len(set.Entries)) != 1,
		slices.ContainsFunc(set.Entries, func(entry oldAttestor) bool { return repositoryOf(entry) != repositoryOf(set.Entries[0]) }):
		return k.unsupported("conditions on the attestations of several attestors, of which the new kind reads only one")
	}
	k.differs("The new kind reads only one attestation of a type, so the new policy refuses an image that has several.")
	metadataOf := func(image *c.Expr) *c.Expr { return c.Call("image.GetMetadata", image) }
	return celBind("found", metadataOf(celReference), func(found *c.Expr) *c.Expr {
		repository := c.Plus(c.Field(found, "registry"), c.Text("/"), c.Field(found, "repository"))
		if other := repositoryOf(lists.First(set.Entries)); other != "" {
			repository = c.Text(other)
		}
		tag := c.Plus(c.Method(c.Field(found, "digest"), "replace", c.Text(":"), c.Text("-")), c.Text(".att"))
		layers := c.Field(c.Field(metadataOf(c.Plus(repository, c.Text(":"), tag)), "manifest"), "layers")
		told := c.OptionalField(c.OptionalField(c.Name("layer"), "annotations"), "predicateType")
		ofType := c.Filter(layers, "layer", c.Equal(c.Method(told, "orValue", c.Text(old.Type)), c.Text(old.Type)))
		return c.Equal(c.Call("size", ofType), c.Number(1))
	})
}

// predicateHolds mirrors internal.EvaluateConditions. That fills in all variables first, so an error in any fails the attestation.
func (k imageChecks) predicateHolds(old oldAttestation, name *c.Expr) *c.Expr {
	return celBind("predicate", c.Field(c.Call("extractPayload", celReference, name), "predicate"), func(predicate *c.Expr) *c.Expr {
		b := k.builder
		b.loops = &[]string{celReference.String(), predicate.String()}
		var all []*c.Expr
		for _, raw := range old.Conditions {
			var conditions match.Comparisons
			if err := json.Unmarshal(raw, &conditions); err != nil {
				return k.unsupported("conditions that cannot be read: %v", err)
			}
			b.given = k.predicateFields(nonNull(shape.Shape{Type: shape.Map}, predicate), string(raw))
			for _, each := range conditions.Any {
				all = append(all, b.operand(each.Key).errorFree, b.operand(each.Value).errorFree)
			}
			all = append(all, b.conditions(conditions).yes)
		}
		return asCondition(c.And(all...))
	})
}

var (
	identifierForm = regexp.MustCompile(`[A-Za-z_]\w*`)
	// kyvernoVariable finds the names that a condition does not look for in the predicate.
	kyvernoVariable = regexp.MustCompile(`^(request|images?|serviceAccountName(space)?)$`)
)

// predicateFields are those that some conditions may read, since Kyverno puts them among its variables. Any word may be one.
func (k imageChecks) predicateFields(predicate value, conditions string) map[string]value {
	fields := map[string]value{}
	for _, word := range identifierForm.FindAllString(conditions, -1) {
		namesAttestation := slices.ContainsFunc(k.entry.Attestations, func(other oldAttestation) bool { return other.Name == word })
		if !namesAttestation && !kyvernoVariable.MatchString(word) && k.affords(0) {
			fields[word] = predicate.field(word)
		}
	}
	return fields
}
