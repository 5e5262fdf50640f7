package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// command never sees the real user's kubeconfig, config or journal.
func (c *cluster) command(args ...string) *exec.Cmd {
	c.t.Helper()
	path, err := binaries[c.race]()
	check(c.t, err)
	command := exec.Command(path, args...)
	command.Dir = c.home
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "KUBECONFIG=" + c.kubeconfig, "TERM=xterm-256color", "LANG=C.UTF-8",
		"XDG_STATE_HOME=" + filepath.Join(c.home, "state"), "XDG_CONFIG_HOME=" + filepath.Join(c.home, "config"),
		// The tests wait for the CPU, and not for memory.
		"GOGC=400",
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}, c.env...)
	return command
}

type result struct {
	t              *testing.T
	line           string
	stdout, stderr string
	status         int
}

// run splits the line at spaces. Arguments that hold spaces follow it.
func (c *cluster) run(line string, more ...string) result {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	command := c.command(append(strings.Fields(line), more...)...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		c.t.Fatal(err)
	}
	return result{c.t, line, stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (r result) String() string {
	return fmt.Sprintf("kytop %s exited %d\nstdout:\n%s\nstderr:\n%s", r.line, r.status, r.stdout, r.stderr)
}

func (r result) exits(status int, says ...string) result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("want exit status %d: %s", status, r)
	}
	for _, text := range says {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.t.Fatalf("want %q: %s", text, r)
		}
	}
	return r
}

func (r result) omits(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout+r.stderr, text) {
			r.t.Fatalf("do not want %q: %s", text, r)
		}
	}
	return r
}

// listing is the JSON that a command printed.
type listing struct {
	result
	top   map[string]any
	items []map[string]any
}

func (c *cluster) json(line string, more ...string) listing {
	c.t.Helper()
	l := listing{result: c.run(line+" -o json", more...)}
	var shape struct{ Items, Problems []map[string]any }
	if json.Unmarshal([]byte(l.stdout), &l.top) != nil || json.Unmarshal([]byte(l.stdout), &shape) != nil || shape.Items == nil ||
		shape.Problems == nil {
		c.t.Fatalf("want JSON with the arrays items and problems: %s", l.result)
	}
	l.items = shape.Items
	return l
}

// fits takes conditions such as "name=web", or "reason~no watch" for a part of the value.
func fits(item map[string]any, conditions []string) bool {
	return !slices.ContainsFunc(conditions, func(condition string) bool {
		cut := strings.IndexAny(condition, "=~")
		value, want := fmt.Sprint(item[condition[:cut]]), condition[cut+1:]
		return value != want && (condition[cut] == '=' || !strings.Contains(value, want))
	})
}

func (l listing) matching(conditions ...string) []map[string]any {
	return slices.DeleteFunc(slices.Clone(l.items), func(item map[string]any) bool { return !fits(item, conditions) })
}

func (l listing) count(want int, conditions ...string) listing {
	l.t.Helper()
	if got := len(l.matching(conditions...)); got != want {
		l.t.Fatalf("%d items have %q, want %d: %s", got, conditions, want, l.result)
	}
	return l
}

func (l listing) has(conditions ...string) listing {
	l.t.Helper()
	return l.count(1, conditions...)
}

func (l listing) says(conditions ...string) listing {
	l.t.Helper()
	if !fits(l.top, conditions) {
		l.t.Fatalf("want %q: %s", conditions, l.result)
	}
	return l
}

// soon repeats a command until an item fits, since the server's authorizer learns of new roles a moment late.
func (c *cluster) soon(line string, conditions ...string) listing {
	c.t.Helper()
	var l listing
	eventually(c.t, func() string {
		if l = c.json(line); len(l.matching(conditions...)) == 0 {
			return fmt.Sprintf("no item has %q: %s", conditions, l.result)
		}
		return ""
	})
	return l
}

func (c *cluster) write(name, text string) string {
	c.t.Helper()
	path := filepath.Join(c.home, name)
	check(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(c.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func (c *cluster) read(name string) string {
	c.t.Helper()
	text, err := os.ReadFile(filepath.Join(c.home, name))
	check(c.t, err)
	return string(text)
}
