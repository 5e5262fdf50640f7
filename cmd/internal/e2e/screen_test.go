package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

type screen struct {
	t *testing.T
	*testcluster.Terminal
}

// terminal runs kytop on a 120x36 pty.
func (c *cluster) terminal(line string) screen {
	c.t.Helper()
	terminal, err := testcluster.Open(c.command(strings.Fields(line)...), 120, 36)
	check(c.t, err)
	c.t.Cleanup(func() {
		if terminal.Close(); strings.Contains(terminal.Raw(), "DATA RACE") {
			c.t.Error(terminal.Raw()[strings.Index(terminal.Raw(), "DATA RACE"):])
		}
	})
	return screen{c.t, terminal}
}

// dashboard waits until everything has loaded.
func (c *cluster) dashboard(line string) screen {
	c.t.Helper()
	return c.terminal(line).loaded()
}

// loaded looks at the header's last word, since "live" is also said of workloads.
func (s screen) loaded() screen {
	s.t.Helper()
	return s.match(`^.* (live|polling) *\n`)
}

// The escape key is sent in its unambiguous form, so that it cannot fuse with the next key into alt.
var keyCodes = map[string]string{
	"enter": "\r", "esc": "\x1b[27u", "tab": "\t", "space": " ", "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"ctrl+c": "\x03", "ctrl+d": "\x04", "ctrl+s": "\x13", "ctrl+u": "\x15", "ctrl+z": "\x1a",
}

// press sends named keys, and types anything else.
func (s screen) press(keys ...string) screen {
	s.t.Helper()
	for _, key := range keys {
		if code, named := keyCodes[key]; named {
			key = code
		}
		_, err := s.Pty.WriteString(key)
		check(s.t, err)
	}
	return s
}

func (s screen) filter(text string) screen { return s.press("/", "ctrl+u", text, "enter") }

var frameAndSpace = regexp.MustCompile(`[│\s]+`)

func (s screen) until(want string, holds func(text string) bool) screen {
	s.t.Helper()
	eventually(s.t, func() string {
		if text := s.Screen(); !holds(text) {
			return fmt.Sprintf("want %s on the screen:\n%s", want, text)
		}
		return ""
	})
	return s
}

// see waits for texts, however they are spaced or wrapped.
func (s screen) see(texts ...string) screen {
	s.t.Helper()
	for _, want := range texts {
		s.until(want, func(text string) bool { return strings.Contains(frameAndSpace.ReplaceAllString(text, " "), want) })
	}
	return s
}

func (s screen) lose(unwanted string) screen {
	s.t.Helper()
	return s.until("no "+unwanted, func(text string) bool { return !strings.Contains(text, unwanted) })
}

func (s screen) match(pattern string) screen {
	s.t.Helper()
	return s.until(pattern, regexp.MustCompile(pattern).MatchString)
}

// exits also checks that the terminal was given back.
func (s screen) exits(status int) screen {
	s.t.Helper()
	s.until("an end", func(string) bool {
		select {
		case <-s.Exited:
			return true
		default:
			return false
		}
	})
	if got := s.Process.ProcessState.ExitCode(); got != status || s.FullScreen() {
		s.t.Fatalf("exit status %d, want %d; still full screen: %t\n%s", got, status, s.FullScreen(), s.Screen())
	}
	return s
}
