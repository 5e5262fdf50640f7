//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// program is a terminal program under measurement. After its first failure every wait returns at once.
type program struct {
	*testcluster.Terminal
	bench   *bench
	started time.Time
	err     error
}

func (b *bench) start(path string, args ...string) (*program, error) {
	command := exec.Command(path, args...)
	command.Env = []string{
		"HOME=" + b.home, "K9S_CONFIG_DIR=" + b.home, "KUBECONFIG=" + b.kubeconfig, "TERM=xterm-256color", "LANG=C.UTF-8", "USER=bench",
	}
	started := time.Now()
	terminal, err := testcluster.Open(command, 120, 36)
	return &program{Terminal: terminal, bench: b, started: started}, err
}

// until gives the time at which the output arrived, which leaves out the work of the emulator.
func (p *program) until(what string, holds func(screen string) bool) time.Time {
	for timeout := time.After(90 * time.Second); ; {
		if screen, arrived := p.Frame(); p.err != nil || holds(screen) {
			return arrived
		}
		select {
		case <-p.Drew:
		case <-p.bench.ctx.Done():
			p.err = p.bench.ctx.Err()
		case <-timeout:
			p.err = fmt.Errorf("never saw %s:\n%s", what, p.Screen())
		}
	}
}

// sees gives the time from the start until a pattern is on the screen.
func (p *program) sees(pattern string) time.Duration {
	return p.until(pattern, regexp.MustCompile(pattern).MatchString).Sub(p.started).Round(time.Millisecond)
}

// answers gives the time from some input until a pattern is on the screen.
func (p *program) answers(input, pattern string) time.Duration {
	began := time.Now()
	_, _ = p.Pty.WriteString(input)
	return p.until(pattern, regexp.MustCompile(pattern).MatchString).Sub(began).Round(time.Millisecond)
}

// selectedRow takes the row as far as its policy, which is what tells it from its neighbours.
var selectedRow = regexp.MustCompile(`│›( +\S+){5}`)

// keyToFrame moves the selection down and up while more says so, and times each key until another row is selected.
func (p *program) keyToFrame(more func(presses int) bool) []time.Duration {
	marker := func(screen string) string { return strings.Join(strings.Fields(selectedRow.FindString(screen)), " ") }
	var times []time.Duration
	for i := 0; p.err == nil && (i == 0 || more(i)); i++ {
		before, began := marker(p.Screen()), time.Now()
		_, _ = p.Pty.WriteString([]string{"j", "k"}[i%2])
		moved := p.until("the selection move", func(screen string) bool { return marker(screen) != before && marker(screen) != "" })
		times = append(times, moved.Sub(began))
		// An uneven pace keeps the keys from falling into step with the renderer.
		time.Sleep(time.Duration(20+i%13) * time.Millisecond)
	}
	return times
}

func proc(pid int, file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(text)
}

func (p *program) peakMegabytes() float64 { return peakMegabytes(p.Process.Process.Pid) }

func peakMegabytes(pid int) float64 {
	_, after, _ := strings.Cut(proc(pid, "status"), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(after, &kibibytes)
	return kibibytes * 1024 / 1e6
}

// busy is the share of one core that the program uses over a stretch, in percent.
func (p *program) busy(stretch time.Duration) float64 {
	// The counts in stat have steps of 10 ms, which is most of what an idle program uses. Those of the scheduler are in nanoseconds.
	used := func() (sum time.Duration) {
		pid := p.Process.Process.Pid
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, thread := range threads {
			var running time.Duration
			_, _ = fmt.Sscan(proc(pid, "task/"+thread.Name()+"/schedstat"), &running)
			sum += running
		}
		return sum
	}
	before := used()
	time.Sleep(stretch)
	return 100 * (used() - before).Seconds() / stretch.Seconds()
}
