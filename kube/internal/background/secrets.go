package background

import (
	"github.com/kytop/kytop/kube/internal/secret"
	"github.com/kytop/kytop/kube/plan"
)

// shown keeps of an error about a Secret only a right that was refused. The rest may quote the Secret.
func shown(trigger plan.Ref, message string) string {
	if !secret.Is(trigger) {
		return message
	}
	if refused := refusedRight.FindString(message); refused != "" {
		return "Kyverno " + refused
	}
	return secret.Withhold(message)
}
