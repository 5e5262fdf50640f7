package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// authoredTypes are the types that users write, in the order of a restore: what a policy
// relies on comes before it, or it would refuse workloads that have an exception.
func authoredTypes() [][2]string {
	var types [][2]string
	for _, part := range []struct {
		group     string
		resources []string
	}{
		{legacyGroup, []string{"globalcontextentries", "policyexceptions"}}, {celGroup, []string{"policyexceptions"}},
		{legacyGroup, legacyPolicies}, {celGroup, celPolicies}, {legacyGroup, legacyCleaners}, {celGroup, celCleaners},
	} {
		for _, resource := range part.resources {
			types = append(types, [2]string{part.group, resource})
		}
	}
	return types
}

// Backup is what a backup holds.
type Backup struct {
	Objects []json.RawMessage
	// Settings is Kyverno's ConfigMap, or nil if there is none.
	Settings json.RawMessage
	Notes    []string
}

// ReadBackup reads every user-authored Kyverno object. If any type is unreadable there is no backup.
func (s *Session) ReadBackup(ctx context.Context, namespace string) (Backup, error) {
	snapshot := s.Snapshot()
	var saved Backup
	faults := []error{snapshot.catalogErr}
	generated, frozen := 0, ""
	for _, each := range authoredTypes() {
		resource, served := snapshot.catalog.Find(each[0], each[1])
		if !served || namespace != "" && !resource.Namespaced {
			if snapshot.catalog != nil && snapshot.catalog.Unavailable[each[0]] != "" {
				faults = append(faults, fmt.Errorf("%s.%s: %s", each[1], each[0], snapshot.catalog.Unavailable[each[0]]))
			}
			continue
		}
		raws, err := s.client.List(ctx, api.Selection{Collection: resource.In(namespace, "")})
		faults = append(faults, err)
		for _, raw := range raws {
			object, decodeErr := ttl.Decode(resource.Ref, raw)
			authored, err := backup.Authored(raw)
			switch faults = append(faults, decodeErr, err); {
			case decodeErr != nil:
			case backup.Generated(object.Labels):
				generated++
			default:
				saved.Objects, frozen = append(saved.Objects, authored), cmp.Or(frozen, snapshot.frozen(object.Ref))
			}
		}
	}
	var err error
	saved.Settings, err = s.readSettings(ctx)
	if err = errors.Join(append(faults, err)...); err != nil {
		return Backup{}, fmt.Errorf("no backup was written, because not everything could be read:\n%w", err)
	}
	if generated > 0 {
		saved.Notes = append(saved.Notes, "Left out "+words.Count(generated, "object")+" that Kyverno generates itself.")
	}
	if frozen != "" {
		saved.Notes = append(saved.Notes, "This backup cannot be restored as it is."+frozen)
	}
	if saved.Settings == nil {
		saved.Notes = append(saved.Notes, "Kyverno's ConfigMap was not found, so no settings were saved.")
	}
	return saved, nil
}

func (s *Session) readSettings(ctx context.Context) (json.RawMessage, error) {
	snapshot := s.Snapshot()
	if problems := snapshot.Problems(Config, ""); len(problems) > 0 {
		return nil, errors.New("Kyverno's ConfigMap: " + problems[0].Reason)
	}
	// Helm keeps the ConfigMap when Kyverno is uninstalled, so it is looked for even then.
	raw, err := s.get(ctx, cmp.Or(snapshot.Config.Ref, configMapType.In(cmp.Or(snapshot.Install.Namespace, "kyverno"), "kyverno")), "")
	switch {
	case api.Code(err) == http.StatusNotFound:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return backup.Authored(raw)
}

func restoreOrder(object plan.Ref) int {
	return slices.Index(authoredTypes(), [2]string{object.Group(), object.Resource})
}
