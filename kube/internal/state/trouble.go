package state

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/cause"
)

// TroubleOf is why a controller lacks a ready Pod that it wants, as far as the cluster shows it.
func TroubleOf(s *Snapshot, controller *admission.Controller) cause.Trouble {
	if controller.Desired == 0 {
		return cause.Trouble{}
	}
	trouble := controller.Trouble
	// An evicted Pod stays listed long after it has been replaced.
	if controller.Ready < controller.Desired || controller.RollingOut {
		for _, pod := range s.Install.PodsOf(controller) {
			trouble = trouble.Or(pod.Trouble)
		}
	}
	return trouble
}
