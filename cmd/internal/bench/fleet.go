//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// fleet reads the one server under many names.
func (b *bench) fleet(size int, pattern string) (cost, error) {
	contexts := make([]testcluster.Context, size)
	for i := range contexts {
		contexts[i] = testcluster.Context{Name: fmt.Sprint("bench-", i), Config: b.server.Config}
	}
	kubeconfig := filepath.Join(b.home, "fleet")
	if err := testcluster.WriteKubeconfig(kubeconfig, contexts...); err != nil {
		return cost{}, err
	}
	spent, _, err := b.command("", "get", "fleet", "--kubeconfig", kubeconfig, "--contexts", pattern)
	return spent, err
}

func (b *bench) measureFleet() error {
	const size = 50
	// The server sets up each type's storage at its first request.
	if _, err := b.fleet(1, "*"); err != nil {
		return err
	}
	var inTurn time.Duration
	for i := range size {
		one, err := b.fleet(size, fmt.Sprint("bench-", i))
		if err != nil {
			return err
		}
		inTurn += one.took
	}
	together, err := b.fleet(size, "*")
	if err != nil {
		return err
	}
	atMost("A fleet of 50 sandboxes, against one after another", "%v", together.took, inTurn, "")
	atMost("Its peak memory", "%.0f MB", together.megabytes, 200, "")
	return nil
}

// measureGrowth runs the two commands that should keep no reports.
func (b *bench) measureGrowth(share string) func() error {
	return func() error {
		health, _, err := b.command("", "get", "health")
		if err != nil {
			return err
		}
		fleet, err := b.fleet(4, "*")
		if err != nil {
			return err
		}
		reference("With "+share+" reports", "get health %v and %.0f MB; a fleet of four %v and %.0f MB",
			health.took, health.megabytes, fleet.took, fleet.megabytes)
		return nil
	}
}
