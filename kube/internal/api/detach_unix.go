//go:build unix

package api

import (
	"os/exec"
	"syscall"
)

// detach keeps a program from opening the terminal by itself, and ends what it started along with it.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
