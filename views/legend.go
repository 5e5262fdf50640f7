package views

import (
	"fmt"

	"github.com/kytop/kytop/theme"
)

// meaning explains one column or value.
type meaning struct{ of, is string }

// Legend says what the pane shows, and what its columns and values mean.
func (p *Pane) Legend() []Line {
	lines := []Line{Text(theme.Strong, p.Title()+" shows "+p.Help+".")}
	for _, each := range p.legend {
		lines = append(lines, Text(theme.Info, fmt.Sprintf("%-16s", each.of)).Then(theme.Plain, each.is))
	}
	return lines
}
