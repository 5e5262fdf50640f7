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

// draft reads every report's body and its age, and deletes them all: the most that a preview has to do and to keep.
const draft = `{apiVersion: policies.kyverno.io/v1, kind: DeletingPolicy, metadata: {name: old-reports}, spec: {schedule: "0 0 * * *",
  matchConstraints: {resourceRules: [{apiGroups: [wgpolicyk8s.io], apiVersions: [v1alpha2], resources: [%s]}]},
  conditions: [{name: failing, expression: "has(object.summary) && object.summary.fail > 0"},
    {name: old, expression: "time.now() - timestamp(object.metadata.creationTimestamp) > duration('1s')"}]}}`

// measurePreview takes as its floor for memory the same command on a type that has no objects.
func (b *bench) measurePreview(raw time.Duration) error {
	idle, _, err := b.preview("clusterpolicyreports")
	if err != nil {
		return err
	}
	full, deleted, err := b.preview("policyreports")
	if err != nil {
		return err
	}
	if deleted < b.reports {
		return fmt.Errorf("the preview deletes %d of %d reports", deleted, b.reports)
	}
	atMost("Cleanup preview as JSON, against the raw read", "%.2f times", full.took.Seconds()/raw.Seconds(), 1.25, full.took.String())
	atMost("Memory that the preview adds", "%.0f MB", full.megabytes-idle.megabytes, 50, "")
	return nil
}

func (b *bench) preview(resource string) (spent cost, deleted int, err error) {
	output, err := os.Create(filepath.Join(b.home, "preview.json"))
	if err != nil {
		return spent, 0, err
	}
	defer output.Close()
	command := exec.CommandContext(b.ctx, b.kytop, "cleanup", "preview", "-f", "-", "-o", "json")
	command.Env = []string{"KUBECONFIG=" + b.kubeconfig, "HOME=" + b.home}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(fmt.Sprintf(draft, resource)), output, os.Stderr
	began := time.Now()
	if err := command.Start(); err != nil {
		return spent, 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	// The peak is gone with the process, and the kernel's account of it would include the benchmark's own.
	for ; len(ended) == 0; time.Sleep(5 * time.Millisecond) {
		spent.megabytes = max(spent.megabytes, peakMegabytes(command.Process.Pid))
	}
	if err := <-ended; err != nil {
		return spent, 0, err
	}
	spent.took = time.Since(began).Round(time.Millisecond)
	printed, err := os.ReadFile(output.Name())
	return spent, strings.Count(string(printed), `"outcome": "deleted"`), err
}
