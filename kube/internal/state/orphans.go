package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
)

// OrphanFeeds are what it takes to prove that a webhook configuration is orphaned.
const OrphanFeeds = Webhooks | Backends | Installations

// NotOrphaned says why a configuration is not proven to be left over, or is empty.
// Each is judged by its own Service and controller: the cleanup controller can outlive admission.
func (s *Snapshot) NotOrphaned(configuration *admission.Configuration) string {
	component, homes := admission.Admission, []string(nil)
	if strings.Contains(configuration.Name, "-cleanup-") || strings.Contains(configuration.Name, "-ttl-") {
		component = admission.Cleanup
	}
	for _, hook := range s.Webhooks {
		switch {
		case hook.Configuration != configuration:
		case hook.Backend == admission.BackendMissing:
			homes = append(homes, hook.Service.Namespace)
		case hook.Backend == admission.BackendUnknown:
			return "Service " + hook.Service.Key() + " cannot be read, so nothing is proven"
		case hook.Service.Name == "":
			return "it calls a URL, which cannot be proven gone"
		default:
			return "its Service exists"
		}
	}
	if problems := s.Problems(Installations, ""); len(problems) > 0 {
		return "Deployments cannot be read, so nothing is proven: " + problems[0].Reason
	}
	for _, controller := range s.Survey.Controllers {
		if controller.Component == component && (homes == nil || slices.Contains(homes, controller.Namespace)) {
			if controller.Deleting && len(controller.Finalizers) > 0 {
				return fmt.Sprintf("its Deployment %s is being deleted, but waits for %s: kytop doctor prints the patch",
					controller.Key(), strings.Join(controller.Finalizers, ", "))
			}
			return "its Deployment " + controller.Key() + " exists"
		}
	}
	return ""
}
