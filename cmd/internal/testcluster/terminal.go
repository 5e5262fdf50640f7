//go:build unix

package testcluster

import (
	"image/color"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Terminal runs a program on a pty and emulates the screen that a user would see.
type Terminal struct {
	Process *exec.Cmd
	Pty     *os.File
	// Drew receives a signal after each output. Exited is closed once the program has ended and its output is read.
	Drew, Exited chan struct{}
	mutex        sync.Mutex
	screen       *vt.Emulator
	raw          []byte
	drawnAt      time.Time
}

// Open starts the program on a dark terminal.
func Open(command *exec.Cmd, width, height int) (*Terminal, error) {
	return OpenOn(color.Black, command, width, height)
}

// OpenOn starts the program on a terminal that reports the given background.
func OpenOn(background color.Color, command *exec.Cmd, width, height int) (*Terminal, error) {
	file, err := pty.StartWithSize(command, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		return nil, err
	}
	t := &Terminal{
		Process: command,
		Pty:     file,
		Drew:    make(chan struct{}, 1),
		Exited:  make(chan struct{}),
		screen:  vt.NewEmulator(width, height),
	}
	t.screen.SetBackgroundColor(background)
	// The emulator answers the program's queries, as a terminal would.
	go func() {
		_, _ = io.Copy(file, t.screen)
		_, _ = io.Copy(io.Discard, t.screen)
	}()
	go func() {
		_, _ = io.Copy(t, file)
		_ = command.Wait()
		close(t.Exited)
	}()
	return t, nil
}

const rawKept = 1 << 20

func (t *Terminal) Write(output []byte) (int, error) {
	arrived := time.Now()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.drawnAt = arrived
	t.raw = append(t.raw[max(0, len(t.raw)-rawKept):], output...)
	select {
	case t.Drew <- struct{}{}:
	default:
	}
	return t.screen.Write(output)
}

// Screen is the text on the screen now.
func (t *Terminal) Screen() string {
	text, _ := t.Frame()
	return text
}

// Frame also gives the time at which the latest output arrived.
func (t *Terminal) Frame() (text string, arrived time.Time) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.screen.String(), t.drawnAt
}

// Cell is a copy of one cell of the screen.
func (t *Terminal) Cell(x, y int) uv.Cell {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return *t.screen.CellAt(x, y)
}

// Raw is the latest output, escape sequences included.
func (t *Terminal) Raw() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.raw)
}

// FullScreen reports whether the program holds the alternate screen.
func (t *Terminal) FullScreen() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.screen.IsAltScreen()
}

// Close ends the program if it still runs.
func (t *Terminal) Close() {
	_ = t.Process.Process.Kill()
	<-t.Exited
	_ = t.Pty.Close()
}
