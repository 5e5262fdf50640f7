package views

import "image"

var overview = &Pane{
	Name: "overview", Help: "the five core panes at once", Numbered: true,
	Cards: []*Pane{healthCard, webhooksCard, exclusionsCard, violationsCard, ttlCard},
	legend: []meaning{
		{of: "ENFORCING", is: "Some policy refuses requests. AUDITING means that none does."},
		{of: "BLOCKING", is: "Kyverno cannot be called, so writes fail."},
		{of: "BYPASSED", is: "A policy is not being applied."},
		{of: "!2", is: "There are two warnings. Health lists them."},
		{of: "Doctor", is: "What the doctor finds. Its checks of annotations, rewrites, cleanup runs and traffic run only in its own pane."},
		{of: "traffic", is: "Calls of Kyverno's webhooks a second, and the time that 99 in 100 take at most. A + means at least."},
		{of: "never sent", is: "The namespace's requests do not go to Kyverno."},
		{of: "let through", is: "They go to Kyverno, which admits them unjudged."},
		{of: "no RBAC", is: "Kyverno has no right to delete this when it expires."},
	},
}

// card makes the overview's form of a pane. It keeps the pane's name, which is where it opens.
func card(of *Pane, build func(Input) *Sheet) *Pane {
	small := *of
	small.build = func(in Input) *Sheet {
		sheet := build(in)
		sheet.headless = true
		return sheet
	}
	return &small
}

// Arrange places a pane's sheets. One fills the screen. Of the overview's five, three
// share the top, and the two lists stand side by side where each has room for its names.
func Arrange(sheets []*Sheet, width, height int) []image.Rectangle {
	if len(sheets) == 1 {
		return []image.Rectangle{image.Rect(0, 0, width, height)}
	}
	top := min(max(7, min(sheets[2].Len+2, height/3)), height)
	third := width / 3
	places := []image.Rectangle{image.Rect(0, 0, third, top), image.Rect(third, 0, 2*third, top), image.Rect(2*third, 0, width, top)}
	if width >= 160 {
		return append(places, image.Rect(0, top, width/2, height), image.Rect(width/2, top, width, height))
	}
	// The upper list takes what it needs, up to its half or what the lower one leaves.
	rest := height - top
	needs := func(sheet *Sheet) int { return max(sheet.Len+len(sheet.Notes)+min(len(sheet.Problems), 1), 3) + 2 }
	middle := top + min(needs(sheets[3]), max(rest/2, rest-needs(sheets[4])))
	return append(places, image.Rect(0, top, width, middle), image.Rect(0, middle, width, height))
}
