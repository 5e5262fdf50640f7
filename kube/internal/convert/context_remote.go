package convert

import (
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// serviceCall is serverCall for any other server. CEL gives the status beside the fields of the body, or beside a body that is no map.
func (b builder) serviceCall(variable string, call match.APICall) (fetched value, ready *c.Expr) {
	b.differs("It calls a service. CEL sends no token of Kyverno's, adds a statusCode to the answer, " +
		"and obeys --httpBlocklist and --httpAllowlist.")
	if b.confined {
		b.differs("A namespaced policy may call a service only if Kyverno runs with --allowHTTPInNamespacedPolicies.")
	}
	url, authority := b.requiredText(call.Service.URL), b.requiredText(call.Service.CABundle)
	method, args, ready := "Get", []*c.Expr{url.cel}, c.And(url.errorFree, authority.errorFree)
	if call.Method == "POST" {
		body := b.requestBody(call)
		method, args, ready = "Post", append(args, body.cel), c.And(ready, body.errorFree)
	}
	var headers []c.Entry
	for _, each := range call.Service.Headers {
		key, text := b.requiredText(each.Key), b.requiredText(each.Value)
		headers = append(headers, c.Entry{Key: c.Call("string", key.cel), Value: c.Call("string", text.cel)})
		ready = c.And(ready, key.errorFree, text.errorFree)
	}
	if headers != nil {
		args = append(args, c.MapOf(headers...))
	}
	request := c.Call("http."+method, args...)
	if call.Service.CABundle != "" {
		request = c.Method(c.Call("http.Client", authority.cel), method, args...)
	}
	answer := b.answer(variable, request, shape.Shape{}, func(answer *c.Expr) *c.Expr {
		status := c.Field(answer, "statusCode")
		return c.And(c.Compare(status, ">=", c.Number(200)), c.Compare(status, "<", c.Number(300)))
	})
	isWrapped := c.And(c.Has(answer.cel, "body"), c.Equal(c.Call("size", answer.cel), c.Number(2)))
	body := anything(b.namedOnce(variable+"Body", c.If(isWrapped, c.Field(answer.cel, "body"), answer.cel)))
	return body.failingUnless(answer.errorFree), ready
}

// globalEntry reads a GlobalContextEntry, or after a dot one of its projections.
func (b builder) globalEntry(variable, written string) value {
	b.differs("It reads a GlobalContextEntry, whose data kytop does not know. " +
		"CEL may see other types in it than JMESPath did, so compare the two.")
	q := &query{builder: b}
	name, errorFree := q.withHoles(written)
	parts := append(strings.Split(q.withWrittenHoles(name), "."), "")
	call := c.Call("globalContext.Get", q.filled(parts[0]).cel, q.filled(parts[1]).cel)
	return b.answer(variable, call, shape.Shape{}, isNotNull).failingUnless(errorFree)
}

// imageData has the names of loaders.imageDataLoader for what CEL fetches.
func (b builder) imageData(variable, reference string, hasCredentials bool) value {
	b.differs("It reads an image from its registry. CEL keeps only the standard fields of the manifest and the configuration.")
	if hasCredentials {
		b.differs("Its imageRegistryCredentials have no counterpart, so the new policy uses those that Kyverno was started with.")
	}
	image := b.requiredText(reference)
	answer := b.answer(variable, c.Call("image.GetMetadata", image.cel), shape.Shape{Type: shape.Map}, isNotNull)
	fields := map[string]value{}
	for _, name := range strings.Fields("image resolvedImage registry repository identifier") {
		fields[name] = nonNull(wildcardFreeText, c.Field(answer.cel, name))
	}
	for name, inCEL := range map[string]string{"manifest": "manifest", "configData": "config", "manifestList": "imageIndex"} {
		fields[name] = answer.assumingNoError().field(inCEL).missingKeyAsNull()
	}
	return recordOf(fields).failingUnless(c.And(image.errorFree, answer.errorFree))
}
