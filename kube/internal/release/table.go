package release

import "strings"

// Behaviour is something that some releases do, and others do not.
type Behaviour int

// Each has its releases and its meaning in the table.
const (
	ActsOnDryRuns Behaviour = iota

	SharesSelectors
	OwnWebhookLacksSelectors
	OwnWebhookNamesCollide
	EmptiesWebhooks
	WebhookStampsLease
	WebhooksKeyIsList
	SelectorStopsAutogen
	AutogenMovesNamespace
	AutogenIgnoresGroups
	AutogenDropsCELPreconditions
	EmptyListExcludes
	CountsRolesOfAnyNamespace
	AppliesUnready
	CELRuleSkipsDelete
	PodSecurityJudgesDelete
	RefusesExistingViolations
	AllowsExistingByPatternOnly
	PreconditionsBarExisting
	NativeNameIsOwn
	NamespacedImagesUnserved
	ForcedIgnoreSparesCEL

	LacksRuleActions
	OverrideMissSkipsRule
	CacheIgnoresSelectors
	CacheReadsOnAfterSelector
	BareOverrideMatchesNothing
	FirstImageEntryDecides
	FirstRuleDecides
	AlwaysLoadsLabels
	OverrideLoadsLabels

	ExceptionsOnByDefault
	ExceptionsNeedNamespace
	ExceptionsLackConditions
	EmptyExceptionMatchesAll
	OperationsAloneExemptNothing
	ExceptionStarIsLiteral
	ExceptionErrorCancelsAll
	ExceptionErrorCancelsLater
	ExceptionMissesLabels
	ExceptionsSkipClusterScope
	PartialExceptionCancelsWhole
	CELExceptionsAlwaysOn
	CELExceptionsAnywhere
	ScansMissExceptions
	ScansSkipNamespacedCEL
	ScansSkipNamespacedImages
	ScansSkipCELAutogen
	ScansFailMutations
	AdmitsMutationErrors
	IgnoresReportsLabel
	CELWritesNoEvents

	TTLSkipsClusterScope
	IgnoresPropagation
	CleanupIgnoresFilters
	CleanupSparesManaged
	CleanupStopsUnlisted
	DeletingStopsUnlisted
	DeletingHasNoOperation
	DeletingIgnoresOwnLabels
	DeletingLacksNamespace
	NotEqualsStopsAtQuantity

	RecreatesGenerated
	GeneratesOnlyAnew

	LacksValidatingPolicy
	LacksImageValidatingPolicy
	LacksMutatingPolicy
	LacksGeneratingPolicy
	LacksDeletingPolicy
	LacksNamespacedCEL
	LacksNamespacedMutating
	BetaLosesMutations
	AlwaysScansMutations
	LacksQuantities
	LacksClock
	LacksRegexLibrary

	KnowsOlderPodSecurity
	LacksAllowedValues

	LacksHashes
	ListsLackLabels
	LacksDataLibraries
	LacksJSONWriter
	MissingObjectFailsGet

	MutationsSkipBackground
	MutationsLackTargetConditions
	MutationsForgetVariables
	MutationsLackUser
	MutationsLackFlatten

	ImagePolicyIgnoresDigests
	PinningHangsOnRepeats

	LacksCELMetrics
	MetricsLackPolicyNamespace
	LimitsSeries

	DeprecatesOldKinds
	FreezesOldKinds

	behaviours
)

type row struct {
	in span
	// does follows "Kyverno" in a sentence.
	does string
}

// table was drawn from the source of every release from oldest to newest. Fixes are often ported back, so a span may end within a minor.
var table = [behaviours]row{
	ActsOnDryRuns: {in: between("1.15.0", "1.17.0"), does: "generates and mutates existing objects even for a dry run"},

	SharesSelectors:              {in: between("1.16.0", "1.18.2"), does: "gives a shared webhook the selectors of just one of its policies"},
	OwnWebhookLacksSelectors:     {in: between("1.14.0", "1.15.3"), does: "sends every namespace, its own too, to the webhook of a policy with a match condition or a timeout"},
	OwnWebhookNamesCollide:       {in: between("1.16.0", "1.17.1"), does: "names a namespaced policy's own webhook without the namespace"},
	EmptiesWebhooks:              {in: before("1.19"), does: "empties its resource webhooks while the health lease is stale"},
	WebhookStampsLease:           {in: upTo("1.14.1"), does: "stamps the health lease through a webhook of its own"},
	WebhooksKeyIsList:            {in: upTo("1.13.0"), does: "reads the ConfigMap's webhooks key as a list"},
	SelectorStopsAutogen:         {in: between("1.14.0", "1.18.2"), does: "turns autogen off for a CEL policy that has a namespaceSelector"},
	AutogenMovesNamespace:        {in: between("1.14.0", "1.18.2"), does: "rewrites object.metadata.namespace in a CEL policy's autogen, so that it ends in an error"},
	AutogenIgnoresGroups:         {in: before("1.18"), does: "applies autogen's rules to another API group's Job, Deployment or other controller of the same name"},
	AutogenDropsCELPreconditions: {in: between("1.11.0", "1.13.0"), does: "leaves celPreconditions out of autogen's rules"},
	EmptyListExcludes:            {in: upTo("1.17.0"), does: "excludes everything by an exclude entry that holds only empty lists"},
	CountsRolesOfAnyNamespace:    {in: before("1.18"), does: "counts a ClusterRole that a RoleBinding grants in any namespace"},
	AppliesUnready:               {in: before("1.12"), does: "applies a policy that is not ready"},
	CELRuleSkipsDelete:           {in: between("1.11.0", "1.12.4"), does: "passes over a DELETE in a validate.cel rule"},
	PodSecurityJudgesDelete:      {in: before("1.12"), does: "judges a DELETE in a podSecurity rule"},
	RefusesExistingViolations:    {in: upTo("1.11.1"), does: "refuses every update of an object that already fails"},
	AllowsExistingByPatternOnly:  {in: between("1.11.2", "1.12.7"), does: "lets an object that already fails be updated only under a pattern"},
	PreconditionsBarExisting:     {in: from("1.13.2"), does: "lets no object that already fails be updated under a rule with preconditions"},
	NativeNameIsOwn:              {in: before("1.14"), does: "gives a generated ValidatingAdmissionPolicy the ClusterPolicy's own name"},
	NamespacedImagesUnserved:     {in: between("1.16.0", "1.18.2"), does: "registers a webhook for a NamespacedImageValidatingPolicy, and does not answer it"},
	ForcedIgnoreSparesCEL:        {in: between("1.14.0", "1.14.5"), does: "does not apply --forceFailurePolicyIgnore to the CEL kinds"},

	LacksRuleActions:           {in: before("1.13"), does: "has no per-rule actions"},
	OverrideMissSkipsRule:      {in: between("1.13.0", "1.13.2"), does: "enforces a rule with overrides only where one of them says Enforce"},
	CacheIgnoresSelectors:      {in: upTo("1.16.2"), does: "ignores an override's namespaceSelector when it picks the rules that may refuse"},
	CacheReadsOnAfterSelector:  {in: between("1.16.3", "1.16.4"), does: "reads further overrides after one whose namespaceSelector matches"},
	BareOverrideMatchesNothing: {in: before("1.18"), does: "ignores an override that has neither namespaces nor a selector"},
	FirstImageEntryDecides:     {in: between("1.13.0", "1.17.2"), does: "reads only the first verifyImages entry's action"},
	FirstRuleDecides:           {in: between("1.13.0", "1.18.2"), does: "lets the first rule that sets an action decide for all that run with it"},
	AlwaysLoadsLabels:          {in: upTo("1.13.4"), does: "always gives overrides the namespace's labels"},
	OverrideLoadsLabels:        {in: from("1.16.3"), does: "loads the namespace's labels for a rule's override"},

	ExceptionsOnByDefault:        {in: between("1.11.0", "1.12.7"), does: "reads PolicyExceptions unless it is told not to"},
	ExceptionsNeedNamespace:      {in: from("1.13.0"), does: "ignores kyverno.io exceptions unless --exceptionNamespace is set"},
	ExceptionsLackConditions:     {in: before("1.12"), does: "has no conditions in an exception"},
	EmptyExceptionMatchesAll:     {in: before("1.13"), does: "exempts everything by an exception whose match is empty"},
	OperationsAloneExemptNothing: {in: upTo("1.17.0"), does: "matches nothing by an exception's entry that holds only operations"},
	ExceptionStarIsLiteral:       {in: before("1.13"), does: "takes --exceptionNamespace=* for the name of a namespace"},
	ExceptionErrorCancelsAll:     {in: between("1.13.0", "1.17.2"), does: "drops all of a rule's exceptions when the conditions of one end in an error"},
	ExceptionErrorCancelsLater:   {in: between("1.12.0", "1.12.7"), does: "reads no further exception after one whose conditions end in an error"},
	ExceptionMissesLabels:        {in: between("1.13.5", "1.15.1"), does: "gives an exception's namespaceSelector the namespace's labels only if some policy needs them too"},
	ExceptionsSkipClusterScope:   {in: between("1.15.2", "1.15.2"), does: "applies no kyverno.io exception to a cluster-scoped object"},
	PartialExceptionCancelsWhole: {in: between("1.16.0", "1.18.2"), does: "ignores a CEL exception beside one with images or allowedValues"},
	CELExceptionsAlwaysOn:        {in: between("1.14.0", "1.14.0"), does: "applies CEL exceptions even when exceptions are off"},
	CELExceptionsAnywhere:        {in: between("1.14.0", "1.17.1"), does: "applies CEL exceptions from any namespace, whatever --exceptionNamespace says"},
	ScansMissExceptions:          {in: between("1.14.0", "1.17.1"), does: "scans an object with only the CEL exceptions of its own namespace"},
	ScansSkipNamespacedCEL:       {in: between("1.16.0", "1.17.1"), does: "does not scan for the namespaced CEL kinds"},
	ScansSkipNamespacedImages:    {in: between("1.16.0", "1.18.2"), does: "does not scan for a NamespacedImageValidatingPolicy"},
	ScansSkipCELAutogen:          {in: between("1.14.0", "1.14.4"), does: "scans no controller for a ValidatingPolicy about Pods"},
	AdmitsMutationErrors:         {in: between("1.15.0", "1.17.2"), does: "admits a request on which a MutatingPolicy errors, even under Fail"},
	ScansFailMutations:           {in: between("1.15.0", "1.15.3"), does: "reports every object that a MutatingPolicy selects as failing"},
	IgnoresReportsLabel:          {in: upTo("1.15.2"), does: "ignores the label reports.kyverno.io/disabled"},
	CELWritesNoEvents:            {in: between("1.14.0", "1.15.3"), does: "writes no Event when a CEL policy refuses a request"},

	TTLSkipsClusterScope:     {in: between("1.11.0", "1.11.1"), does: "never deletes a cluster-scoped object for its TTL"},
	IgnoresPropagation:       {in: before("1.14"), does: "deletes without a propagation policy, whatever the object or the cleanup policy asks for"},
	CleanupIgnoresFilters:    {in: before("1.14"), does: "lets a cleanup policy delete what resourceFilters name"},
	CleanupSparesManaged:     {in: between("1.11.0", "1.11.5"), does: "lets no cleanup policy delete what Kyverno manages"},
	CleanupStopsUnlisted:     {in: before("1.15"), does: "stops running a cleanup policy once it fails to list one of its kinds"},
	DeletingStopsUnlisted:    {in: between("1.15.0", "1.16.0"), does: "stops running a DeletingPolicy once it fails to list one of its kinds"},
	DeletingHasNoOperation:   {in: between("1.15.0", "1.18.2"), does: `honours a DeletingPolicy's excludeResourceRules only with operations: ["*"]`},
	DeletingIgnoresOwnLabels: {in: between("1.15.0", "1.18.2"), does: "tests a DeletingPolicy's namespaceSelector against no labels when the object is a Namespace"},
	DeletingLacksNamespace:   {in: between("1.15.0", "1.16.0"), does: "gives a DeletingPolicy's conditions no namespaceObject"},
	NotEqualsStopsAtQuantity: {in: before("1.19"), does: "takes NotEquals to be false when the key is a quantity and the value is not"},

	RecreatesGenerated: {in: from("1.15.0"), does: "deletes and recreates the objects of a synchronized GeneratingPolicy at each background scan"},
	GeneratesOnlyAnew:  {in: between("1.15.0", "1.18.2"), does: "lets a GeneratingPolicy neither adopt nor update an object, so a synchronized one recreates it on each update of its trigger"},

	LacksValidatingPolicy:      {in: before("1.14"), does: "has no ValidatingPolicy"},
	LacksImageValidatingPolicy: {in: before("1.14"), does: "has no ImageValidatingPolicy"},
	LacksMutatingPolicy:        {in: before("1.15"), does: "has no MutatingPolicy"},
	LacksGeneratingPolicy:      {in: before("1.15"), does: "has no GeneratingPolicy"},
	LacksDeletingPolicy:        {in: before("1.15"), does: "has no DeletingPolicy"},
	LacksNamespacedCEL:         {in: before("1.16"), does: "has no namespaced CEL kinds"},
	LacksNamespacedMutating:    {in: before("1.17"), does: "has no NamespacedMutatingPolicy"},
	BetaLosesMutations:         {in: between("1.16", "1.16"), does: "drops the mutations of a MutatingPolicy that is written as v1beta1"},
	AlwaysScansMutations:       {in: between("1.15", "1.16"), does: "has no evaluation.background to keep scans from reporting on a MutatingPolicy"},
	LacksQuantities:            {in: before("1.16"), does: "has no quantity() or semver() in CEL"},
	LacksClock:                 {in: before("1.17"), does: "has no time.now() or time.truncate() in CEL"},
	LacksRegexLibrary:          {in: before("1.19"), does: "has no regex.replace() or regex.extract() in CEL"},

	KnowsOlderPodSecurity: {in: before("1.16"), does: "has podSecurity admit a host in a probe, and restrict an image volume"},
	LacksAllowedValues:    {in: before("1.16"), does: "has no allowedValues in a PolicyException"},

	LacksHashes:           {in: before("1.18"), does: "lacks md5(), sha1() and sha256() in some CEL kinds"},
	ListsLackLabels:       {in: before("1.16"), does: "cannot select by labels in resource.List"},
	LacksDataLibraries:    {in: before("1.17"), does: "has no functions for JSON, YAML, certificates or random text in CEL"},
	LacksJSONWriter:       {in: before("1.18"), does: "has no json.marshal() in CEL"},
	MissingObjectFailsGet: {in: before("1.18"), does: "ends resource.Get in an error where the object is missing"},

	MutationsSkipBackground:       {in: between("1.15", "1.18"), does: "applies no MutatingPolicy to what its background controller writes"},
	MutationsLackTargetConditions: {in: before("1.19"), does: "has no targetMatchConditions"},
	MutationsForgetVariables:      {in: before("1.18"), does: "gives a later mutation no way to read the object as it was sent"},
	MutationsLackUser:             {in: upTo("1.17.1"), does: "does not tell a MutatingPolicy who sent the request"},
	MutationsLackFlatten:          {in: before("1.16"), does: "has no flatten or reverse in a MutatingPolicy"},

	ImagePolicyIgnoresDigests: {in: between("1.14.0", "1.18.2"), does: "neither pins nor requires digests for an ImageValidatingPolicy, and takes its outcome from an annotation"},
	PinningHangsOnRepeats:     {in: from("1.19.0"), does: "often hangs while it pins the digests of a workload that has one image twice and another beside it"},

	LacksCELMetrics:            {in: before("1.16"), does: "keeps no metrics of the CEL kinds"},
	MetricsLackPolicyNamespace: {in: between("1.16.0", "1.18.2"), does: "counts CEL policies by name alone, without their namespace"},
	LimitsSeries:               {in: from("1.19.0"), does: "keeps at most 2,000 series of a metric"},

	DeprecatesOldKinds: {in: from("1.19.0"), does: "warns on every write of the kyverno.io kinds"},
	FreezesOldKinds:    {in: from("1.20.0"), does: "refuses to create or edit the kyverno.io kinds"},
}

var earliest = number{minor: 1}

func between(first, last string) span {
	return span{first: Parse(first).known.first, last: Parse(last).known.last}
}

func upTo(last string) span { return span{first: earliest, last: Parse(last).known.last} }

func from(first string) span { return span{first: Parse(first).known.first, last: onward} }

func before(minor string) span {
	previous := Parse(minor).Minor() - 1
	return span{first: earliest, last: OfMinor(previous).known.last}
}

func (b Behaviour) String() string { return table[b].does }

// Releases names those that have the behaviour, as the subject of a sentence.
func (b Behaviour) Releases() string {
	switch in := table[b].in; {
	case in.first == in.last:
		return "Kyverno " + in.first.String()
	case in.first == earliest:
		return "Kyverno up to " + in.last.String()
	case in.last == onward:
		return "Kyverno from " + in.first.String()
	default:
		return "Kyverno " + in.first.String() + " to " + in.last.String()
	}
}

// Reference is the table in Markdown.
func Reference() string {
	text := "| Releases | What Kyverno does |\n| --- | --- |\n"
	for b := range behaviours {
		text += "| " + strings.TrimPrefix(b.Releases(), "Kyverno ") + " | It " + b.String() + ". |\n"
	}
	return text
}
