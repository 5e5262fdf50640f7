package views

import (
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// doctorCard is not still, as its findings come with the input.
var doctorCard = card(&Pane{Name: doctorPane.Name, Help: doctorPane.Help, Global: true, Uses: doctorPane.Uses}, buildDoctorCard)

func buildDoctorCard(in Input) *Sheet {
	t := doctorTable()
	t.columns = []column[doctor.Finding]{
		{Column{}, func(f doctor.Finding) Span { return severitySpan(f.Severity) }},
		{Column{Least: 40, Prose: true}, func(f doctor.Finding) Span { return plain(f.Message) }},
	}
	sheet := t.sheet(in, in.Checkup.Findings())
	sheet.Summary = CheckupLine(in.Checkup)
	switch _, _, partial, examined := in.Checkup.Count(); {
	case !examined:
		sheet.Empty = "loading…"
	case partial:
		sheet.Empty = "Nothing was found, but some checks could not see everything."
	default:
		sheet.Empty = "Nothing needs attention."
	}
	return sheet
}

// CheckupLine counts the doctor's findings. It is empty until they have been counted.
func CheckupLine(glance doctor.Glance) (line Line) {
	critical, warnings, partial, examined := glance.Count()
	if !examined {
		return nil
	}
	if partial {
		line = Text(theme.Muted, "at least ")
	}
	if critical > 0 {
		line = append(line, counted(critical, "critical, ", theme.Bad))
	}
	if warnings == 0 {
		return line.Then(theme.Muted, "0 warnings")
	}
	return line.Then(theme.Warn, words.Count(warnings, "warning"))
}
