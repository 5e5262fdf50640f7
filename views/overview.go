package views

import "image"

var overview = &Pane{
	Name: "overview", Help: "what needs a person, and the core panes at once", Numbered: true,
	Cards: []*Pane{healthCard, webhooksCard, exclusionsCard, violationsCard, cleanupCard, denialsCard, doctorCard},
	legend: []meaning{
		{of: "ENFORCING", is: "Some policy refuses requests. AUDITING means that none does."},
		{of: "BLOCKING", is: "Kyverno cannot be called, so writes fail. BYPASSED means that a policy is not being applied."},
		{of: "!2", is: "There are two warnings. Health lists them."},
		{of: "no answer", is: "The Pods are Ready, and a call of Kyverno has failed."},
		{of: "traffic", is: "Calls of Kyverno's webhooks a second, and the time that 99 in 100 take at most."},
		{of: "never sent", is: "The namespace's requests do not go to Kyverno."},
		{of: "let through", is: "They go to Kyverno, which admits them unjudged."},
		{of: "no RBAC", is: "Kyverno has no right to delete this when it expires."},
		{of: "Doctor", is: "The costly checks run only in the doctor's own pane."},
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

const (
	coreCards = 5
	// The other cards are shown on a screen of this height. The two lists share a row from this width on.
	roomyHeight, roomyWidth = 31, 200
)

// SheetsOn is how many of a pane's sheets a screen has room for.
func (p *Pane) SheetsOn(screenHeight int) int {
	if screenHeight < roomyHeight {
		return max(1, min(len(p.Cards), coreCards))
	}
	return max(1, len(p.Cards))
}

// Arrange places a pane's sheets. One fills the screen. Of the overview's, three share the top and the others
// stand below in rows, each as high as it needs.
func Arrange(sheets []*Sheet, width, height int) []image.Rectangle {
	if len(sheets) == 1 {
		return []image.Rectangle{image.Rect(0, 0, width, height)}
	}
	top := min(max(7, min(sheets[2].wantedHeight(), height/4)), height)
	third := width / 3
	places := []image.Rectangle{image.Rect(0, 0, third, top), image.Rect(third, 0, 2*third, top), image.Rect(2*third, 0, width, top)}
	lists := sheets[len(places):]
	var wanted []int
	for _, sheet := range lists {
		wanted = append(wanted, sheet.wantedHeight())
	}
	paired := width >= roomyWidth
	if paired {
		wanted = append([]int{max(wanted[0], wanted[1])}, wanted[2:]...)
	}
	for row, high := range shareOut(height-top, wanted) {
		if row == 0 && paired {
			places = append(places, image.Rect(0, top, width*2/5, top+high), image.Rect(width*2/5, top, width, top+high))
		} else {
			places = append(places, image.Rect(0, top, width, top+high))
		}
		top += high
	}
	return places
}

func (s *Sheet) wantedHeight() int {
	const edges = 2
	return max(s.Len, 1) + len(s.Notes) + min(len(s.Problems), 1) + min(len(s.below), 1) + edges
}

// shareOut gives out lines in turn to those that want more. What nobody wants goes to the last.
func shareOut(lines int, wanted []int) []int {
	given := make([]int, len(wanted))
	for before := -1; lines != before; {
		before = lines
		for i := range given {
			if lines > 0 && given[i] < wanted[i] {
				given[i], lines = given[i]+1, lines-1
			}
		}
	}
	given[len(given)-1] += lines
	return given
}
