package tui

import (
	"fmt"

	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// checkupLine is the overview's count of the doctor's findings. It is empty until there is one.
func checkupLine(glance doctor.Glance) views.Line {
	critical, warnings, partial, counted := glance.Count()
	if !counted {
		return nil
	}
	line := views.Text(theme.Muted, "  Doctor: ")
	if partial {
		line = line.Then(theme.Muted, "at least ")
	}
	if critical > 0 {
		line = line.Then(theme.Bad, fmt.Sprintf("%d critical, ", critical))
	}
	role := theme.Muted
	if warnings > 0 {
		role = theme.Warn
	}
	return line.Then(role, words.Count(warnings, "warning")+" ")
}
