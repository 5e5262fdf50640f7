//go:build linux

package main

import (
	"fmt"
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
	spent, printed, err := b.command(fmt.Sprintf(draft, resource), "cleanup", "preview", "-f", "-", "-o", "json")
	return spent, strings.Count(printed, `"outcome": "deleted"`), err
}
