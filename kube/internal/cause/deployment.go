package cause

import (
	"cmp"
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

var creationSigns = []sign[Kind]{
	// A policy's message can hold any of the phrases below.
	{cause: DeniedByPolicy, phrases: []string{"denied the request", "denied request"}},
	{cause: OtherWebhook, phrases: []string{"failed calling webhook"}},
	{cause: SecurityContextConstraint, phrases: []string{"security context constraint"}},
	{cause: PodSecurity, phrases: []string{"violates PodSecurity"}},
	{cause: Quota, phrases: []string{"exceeded quota", "failed quota", "insufficient quota"}},
	{cause: LimitRange, phrases: []string{" usage per Container", " usage per Pod", "limit to request ratio"}},
	{cause: NoServiceAccount, phrases: []string{"error looking up service account"}},
	{cause: NoPriorityClass, phrases: []string{"no PriorityClass with name"}},
}

var failedCall = regexp.MustCompile(`failed calling webhook "([^"]*kyverno[^"]*)"`)

// FailedWebhook is the Kyverno webhook that an error message says could not be called, or empty.
func FailedWebhook(message string) string {
	return append(failedCall.FindStringSubmatch(message), "", "")[1]
}

// OfDeployment reads why a Deployment's Pods are not created.
func OfDeployment(conditions []appsv1.DeploymentCondition) Trouble {
	for _, condition := range conditions {
		noPod := condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue && condition.Reason == "FailedCreate"
		if !noPod && condition.Reason != "ReplicaSetCreateError" {
			continue
		}
		kind := cmp.Or(firstShown(condition.Message, creationSigns), Forbidden)
		if kind == OtherWebhook && FailedWebhook(condition.Message) != "" {
			kind = OwnWebhook
		}
		return Trouble{Kind: kind, Quote: condition.Message}
	}
	return Trouble{}
}
