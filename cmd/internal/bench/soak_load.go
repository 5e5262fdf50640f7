//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/adrg/xdg"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kytop/kytop/cmd"
)

const historySteps = 50_000

// writeLongHistory makes one real change, and repeats its lines in the journal under other ids.
func (b *bench) writeLongHistory() error {
	if err := os.Setenv("XDG_STATE_HOME", b.home); err != nil {
		return err
	}
	xdg.Reload()
	extend := []string{
		"kytop", "--kubeconfig", b.kubeconfig, "--config", os.DevNull, "ttl", "extend", "configmap/scratch-0", "-n", "load-000", "--by",
		"1h", "--yes",
	}
	if status := cmd.Main(extend, os.Stdin, os.Stderr, os.Stderr); status != 0 {
		return fmt.Errorf("kytop exited %d", status)
	}
	path := filepath.Join(b.home, "kytop", "journal.jsonl")
	lines, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	id, journal := regexp.MustCompile(`"plan":"\w+"`), bufio.NewWriter(file)
	for i := range historySteps {
		_, _ = journal.Write(id.ReplaceAll(lines, fmt.Appendf(nil, `"plan":"%08d"`, i)))
	}
	return errors.Join(journal.Flush(), file.Close())
}

// addSweeper makes a cleanup policy whose candidates are all the ConfigMaps.
func (b *bench) addSweeper() error {
	return b.create(`{"apiVersion":"kyverno.io/v2","kind":"ClusterCleanupPolicy","metadata":{"name":"sweeper"},` +
		`"spec":{"schedule":"* * * * *","match":{"any":[{"resources":{"kinds":["ConfigMap"]}}]}}}`)
}

// stampSweeper writes the status as Kyverno does after each run.
func (b *bench) stampSweeper() error {
	patch := fmt.Appendf(nil, `{"status":{"lastExecutionTime":%q}}`, time.Now().UTC().Format(time.RFC3339))
	return b.server.Raw.Patch(types.MergePatchType).AbsPath("/apis/kyverno.io/v2/clustercleanuppolicies/sweeper").Body(patch).Do(b.ctx).
		Error()
}
