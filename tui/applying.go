package tui

import (
	"sync"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// application is a plan being applied. It outlives the screen, so that quitting halfway can say what was done.
type application struct {
	stop func()
	// wait gives the outcome of every step.
	wait func() (lines []views.Line, failed int)
}

func startApplying(c *change) *application {
	review := c.review
	return &application{stop: c.cancel, wait: sync.OnceValues(func() ([]views.Line, int) {
		outcomes, err := review.Apply(c.ctx, c.progress)
		if err != nil {
			return []views.Line{views.Text(theme.Bad, err.Error())}, 1
		}
		return views.Outcomes(review, outcomes)
	})}
}

// Interrupted means that the dashboard was closed while it applied a change. Its text lists the outcome of each step.
type Interrupted struct{ outcomes string }

func (e *Interrupted) Error() string { return "interrupted while applying a change\n" + e.outcomes }

// interrupt lets the step in flight finish, and sends no other.
func (a *application) interrupt() error {
	if a == nil {
		return nil
	}
	a.stop()
	lines, _ := a.wait()
	return &Interrupted{outcomes: plainText(lines)}
}
