package state

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
)

// ReleaseOf is the release that a controller runs: by its image's tag, or else as far as discovery tells.
func ReleaseOf(s *Snapshot, component admission.Component) release.Release {
	controller := s.Install.Controller(component)
	if controller == nil {
		controller = s.Install.Controller(admission.Admission)
	}
	if controller != nil {
		if tagged := release.Parse(controller.Version); tagged.Tagged() {
			return tagged
		}
	}
	discovered := discoveredRelease(s)
	// Where no Kyverno runs, the answers are those that its settings would lead to.
	if Known(s, Controllers) && len(s.Install.Controllers)+len(s.Webhooks) == 0 {
		return discovered.Likeliest()
	}
	return discovered
}

func discoveredRelease(s *Snapshot) release.Release {
	catalog := s.basis.Catalog
	if catalog == nil || catalog.KyvernoUnavailable() {
		return release.Release{}
	}
	return release.FromDiscovery(func(group, version, resource string) bool {
		_, served := catalog.Exactly(group+"/"+version, "", resource)
		return served
	})
}

// ReleaseCaveats has a line if the release is not known, or is newer than kytop.
func ReleaseCaveats(s *Snapshot) []string {
	if caveat := ReleaseOf(s, admission.Admission).Caveat(); caveat != "" && !s.Loading(Controllers) && s.Offline == "" {
		return []string{caveat}
	}
	return nil
}
