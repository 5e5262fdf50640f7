package cmd

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube/words"
)

const shortestWindow, longestWindow = time.Second, time.Hour

// window is a flag for how long to measure.
type window struct{ length *time.Duration }

func (w window) Type() string { return "duration" }

func (w window) String() string {
	if *w.length == 0 {
		return ""
	}
	return w.length.String()
}

func (w window) Set(text string) error {
	length, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
	switch {
	case err != nil:
		return errors.New("give a number with its unit, such as 30s or 5m")
	case length < shortestWindow || length > longestWindow:
		return fmt.Errorf("give a window from %s to %s", words.Span(shortestWindow), words.Span(longestWindow))
	}
	*w.length = length
	return nil
}

func (l *listing) allowWindow(command *cobra.Command, usual time.Duration, usage string) {
	l.window = usual
	command.Flags().Var(window{length: &l.window}, "window", usage)
}

// measuring reports progress on stderr: on one line of a terminal, and every ten seconds in a log.
func (a *app) measuring() func(left time.Duration) {
	const logEvery = 10 * time.Second
	var logged time.Time
	return func(left time.Duration) {
		text := fmt.Sprintf("Measuring traffic: %s left.", words.Span(left.Round(time.Second)))
		switch {
		case isTerminal(a.stderr) && left <= time.Second:
			fmt.Fprint(a.stderr, "\r\x1b[K")
		case isTerminal(a.stderr):
			fmt.Fprint(a.stderr, "\r\x1b[K"+text)
		case time.Since(logged) >= logEvery:
			logged = time.Now()
			a.printNote(text)
		}
	}
}
