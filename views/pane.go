package views

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/unstable"
)

// Pane is one view of the cluster.
type Pane struct {
	Name, Help string
	// Needs are the feeds without which its answer is incomplete. Uses only add to it.
	Needs, Uses kube.Feed
	// Numbered panes have a tab and a key. The others open with ":".
	Numbered bool
	// Global panes are not narrowed by a namespace.
	Global bool
	// Groupings are the values of Query.By that it takes.
	Groupings []string
	// Cards are the panes that this one shows side by side, in place of a sheet of its own.
	Cards []*Pane
	build func(Input) *Sheet
	// title is needed only where it is not the name with a capital.
	title string
	// ungrouped is what its rows are by when the query has no grouping, if they are by anything.
	ungrouped string
	// still means that it has no countdown. It then follows the clock only in steps of stillFor.
	still bool
	// legend explains the columns and values that do not explain themselves.
	legend []meaning
}

// Panes lists the panes in tab order. A new one is a file and an entry here.
func Panes() []*Pane {
	return []*Pane{
		overview, health, webhooks, exclusions, policies, violations, cleanup, doctorPane, traffic,
		ttls, denials, exceptions, updateRequests, history, fleetPane,
	}
}

// aliases are the names that kubectl and k9s have for what a pane shows.
var aliases = map[string]string{
	"policies":       "policy cpol clusterpolicy clusterpolicies vpol mpol gpol ivpol",
	"violations":     "polr cpolr policyreport policyreports reports",
	"exceptions":     "polex policyexception policyexceptions",
	"cleanup":        "cleanpol ccleanpol dpol",
	"updaterequests": "ur",
}

// Find returns the pane with a name or an alias or, failing that, the first whose name starts so.
func Find(name string) *Pane {
	all, name := Panes(), strings.ToLower(strings.TrimSpace(name))
	i := slices.IndexFunc(all, func(p *Pane) bool { return p.Name == name || slices.Contains(strings.Fields(aliases[p.Name]), name) })
	if i < 0 {
		i = slices.IndexFunc(all, func(p *Pane) bool { return name != "" && strings.HasPrefix(p.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return all[i]
}

// Title is the pane's name as a heading.
func (p *Pane) Title() string {
	return cmp.Or(p.title, strings.ToUpper(p.Name[:1])+p.Name[1:])
}

// Ungrouped names the pane's own order among its groupings.
func (p *Pane) Ungrouped() string { return cmp.Or(p.ungrouped, "nothing") }

// grounds are what a still pane's sheet was built from.
type grounds struct {
	snapshot *kube.Snapshot
	query    Query
	moment   time.Time
}

const stillFor = 5 * time.Second

// Rebuild is Build, reusing the rows of the last sheet if they are still right.
// It takes nothing else from that sheet, or each would keep all before it alive.
func (p *Pane) Rebuild(in Input, last *Sheet) *Sheet {
	from := grounds{snapshot: in.Snapshot, query: in.Query, moment: in.Now.Truncate(stillFor)}
	if isForScreen := !in.Printed && in.Since == nil && in.Diagnoser == nil; !isForScreen {
		return p.Build(in)
	}
	if p.still && last.from == from {
		return last
	}
	in.kept = last.kept
	sheet := p.Build(in)
	sheet.from = from
	return sheet
}

// Build makes the pane's sheet. It can take a while on a large cluster, so it belongs off the UI goroutine.
func (p *Pane) Build(in Input) *Sheet {
	if p.Global {
		in.Namespace = ""
	}
	sheet := p.build(in)
	if sheet.Title == "" {
		sheet.Title = p.Title()
	}
	if p.Needs&(kube.Policies|kube.TTLs|kube.Exceptions) != 0 {
		sheet.Caveats = append(sheet.Caveats, unstable.ReleaseCaveats(in.Snapshot)...)
	}
	sheet.Problems = append(in.Problems(p.Needs, in.Namespace), sheet.Problems...)
	switch {
	case sheet.Err != nil:
		sheet.Empty = sheet.Err.Error()
	case sheet.Total > 0 && in.Printed:
		sheet.Empty = "Nothing matches the filter."
	case sheet.Total > 0:
		sheet.Empty = "Nothing matches the filter. Press esc to clear it."
	case len(sheet.Problems) > 0:
		// Finding nothing proves nothing here.
		sheet.Empty, sheet.Summary = "", nil
	}
	if !in.Printed {
		sheet.showCaveats()
		sheet.measure()
	}
	return sheet
}

// showCaveats puts the caveats above the other notes. A card has no room for them, and a command prints them apart.
func (s *Sheet) showCaveats() {
	if s.headless {
		return
	}
	var lines []Line
	for _, caveat := range s.Caveats {
		lines = append(lines, Line{warn("! "), muted(caveat)})
	}
	s.Notes = append(lines, s.Notes...)
}

// AllNotes lists everything that stands above the rows, with no problem left out.
func (s *Sheet) AllNotes() []Line {
	var lines []Line
	for _, problem := range s.Problems {
		lines = append(lines, Line{warn("! "), plain(problem.String())})
	}
	return append(lines, s.Notes...)
}
