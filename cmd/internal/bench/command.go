//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// command runs kytop to its end, and fails unless it exits 0.
func (b *bench) command(input string, args ...string) (spent cost, printed string, err error) {
	output, err := os.Create(filepath.Join(b.home, "output"))
	if err != nil {
		return spent, "", err
	}
	defer output.Close()
	var notes strings.Builder
	command := exec.CommandContext(b.ctx, b.kytop, args...)
	command.Env = []string{"KUBECONFIG=" + b.kubeconfig, "HOME=" + b.home}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), output, &notes
	began := time.Now()
	if err := command.Start(); err != nil {
		return spent, "", err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	// The peak is gone with the process, and the kernel's account of it would include the benchmark's own.
	for ; len(ended) == 0; time.Sleep(5 * time.Millisecond) {
		spent.megabytes = max(spent.megabytes, peakMegabytes(command.Process.Pid))
	}
	if err := <-ended; err != nil {
		return spent, "", fmt.Errorf("%v: %w: %s", args, err, &notes)
	}
	spent.took = time.Since(began).Round(time.Millisecond)
	spent.cpu = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Round(time.Millisecond)
	text, err := os.ReadFile(output.Name())
	return spent, string(text), err
}
