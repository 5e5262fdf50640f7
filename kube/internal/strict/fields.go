package strict

import "strings"

// layouts has the fields of each map in the specs that kytop reads from files. It joins the CRDs of Kyverno 1.11 to 1.19.
// A field is written name, or name:layout if it holds one such map or a list of them. What a bare name holds is not checked.
// The name * stands for any key.
var layouts = map[string]string{
	"policy": `admission applyRules background emitWarning failurePolicy generateExisting generateExistingOnPolicyUpdate
		mutateExistingOnPolicyUpdate rules:rule schemaValidation useServerSideApply validationFailureAction
		validationFailureActionOverrides:override webhookConfiguration:webhook webhookTimeoutSeconds`,
	"exception": "background conditions:conditions exceptions:exceptedRules match:terms podSecurity:control",
	"cleanup":   "conditions:conditions context:context deletionPropagationPolicy exclude:terms match:terms schedule",
	"deleting":  "conditions:expression deletionPropagationPolicy matchConstraints:constraints schedule variables:expression",

	"rule": `celPreconditions:expression context:context exclude:block generate:generate imageExtractors:extractors match:block
		mutate:mutate name preconditions reportProperties skipBackgroundRequests validate:validate verifyImages:images`,
	"override":      "action namespaceSelector:selector namespaces",
	"webhook":       "failurePolicy matchConditions:expression timeoutSeconds",
	"exceptedRules": "policyName ruleNames",
	"expression":    "expression name",
	"reference":     "name namespace",

	"block":        "all:term any:term clusterRoles resources:resources roles subjects:subject",
	"terms":        "all:term any:term",
	"term":         "clusterRoles resources:resources roles subjects:subject",
	"resources":    "annotations kinds name names namespaceSelector:selector namespaces operations selector:selector",
	"subject":      "apiGroup kind name namespace",
	"selector":     "matchExpressions:requirement matchLabels",
	"requirement":  "key operator values",
	"constraints":  "excludeResourceRules:resourceRule matchPolicy namespaceSelector:selector objectSelector:selector resourceRules:resourceRule",
	"resourceRule": "apiGroups apiVersions operations resourceNames resources scope",
	"conditions":   "all:condition any:condition",
	"condition":    "key message operator value",

	"context":     "apiCall:apiCall configMap:reference globalReference:global imageRegistry:registry name variable:variable",
	"apiCall":     "data:pair default jmesPath method service:service urlPath",
	"service":     "caBundle headers:pair url",
	"pair":        "key value",
	"global":      "jmesPath name",
	"registry":    "imageRegistryCredentials:credentials jmesPath reference",
	"credentials": "allowInsecureRegistry providers secrets",
	"variable":    "default jmesPath value",

	"validate": `allowExistingViolations anyPattern assert cel:cel deny:deny failureAction failureActionOverrides:override
		foreach:validateEach manifests:manifests message pattern podSecurity:podSecurity`,
	"validateEach":    "anyPattern context:context deny:deny elementScope foreach list pattern preconditions",
	"deny":            "conditions",
	"cel":             "auditAnnotations:auditAnnotation expressions:validation generate paramKind:paramKind paramRef:paramRef variables:expression",
	"auditAnnotation": "key valueExpression",
	"validation":      "expression message messageExpression reason",
	"paramKind":       "apiVersion kind",
	"paramRef":        "name namespace parameterNotFoundAction selector:selector",
	"podSecurity":     "exclude:control level version",
	"control":         "controlName images restrictedField values",
	"manifests":       "annotationDomain attestors:attestors dryRun:dryRun ignoreFields:ignored repository",
	"dryRun":          "enable namespace",
	"ignored":         "fields objects:ignoredObject",
	"ignoredObject":   "group kind name namespace version",

	"mutate":     "foreach:mutateEach mutateExistingOnPolicyUpdate patchStrategicMerge patchesJson6902 targets:target",
	"mutateEach": "context:context foreach list order patchStrategicMerge patchesJson6902 preconditions",
	"target":     "apiVersion context:context kind name namespace preconditions selector:selector uid",

	"generate": `apiVersion clone:reference cloneList:cloneList data foreach:generateEach generateExisting kind name namespace
		orphanDownstreamOnPolicyDelete synchronize uid`,
	"generateEach": "apiVersion clone:reference cloneList:cloneList context:context data kind list name namespace preconditions uid",
	"cloneList":    "kinds namespace selector:selector",

	"images": `additionalExtensions annotations attestations:attestation attestors:attestors cosignOCI11 failureAction image
		imageReferences imageRegistryCredentials:credentials issuer key mutateDigest repository required roots skipImageReferences
		subject type useCache validate:imageCheck verifyDigest`,
	"imageCheck":   "deny:deny message",
	"extractors":   "*:extractor",
	"extractor":    "jmesPath key name path value",
	"attestation":  "attestors:attestors conditions:conditions name predicateType type",
	"attestors":    "count entries:attestor",
	"attestor":     "annotations attestor certificates:certificates keyless:keyless keys:keys repository signatureAlgorithm",
	"certificates": "cert certChain ctlog:ctlog rekor:rekor",
	"keyless":      "additionalExtensions ctlog:ctlog issuer issuerRegExp rekor:rekor roots subject subjectRegExp",
	"keys":         "ctlog:ctlog kms publicKeys rekor:rekor secret:reference signatureAlgorithm",
	"ctlog":        "ignoreSCT pubkey tsaCertChain",
	"rekor":        "ignoreTlog pubkey url",

	"envelope": "apiVersion kind metadata:metadata spec status",
	"metadata": `annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generateName generation labels
		managedFields name namespace ownerReferences resourceVersion selfLink uid`,
}

// fieldsOf gives each field of a layout with the layout of what it holds, which may be empty.
func fieldsOf(layout string) map[string]string {
	fields := map[string]string{}
	for _, field := range strings.Fields(layouts[layout]) {
		name, holds, _ := strings.Cut(field, ":")
		fields[name] = holds
	}
	return fields
}
