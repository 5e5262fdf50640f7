package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Backup is what a backup holds.
type Backup struct {
	Objects []json.RawMessage
	// Settings is Kyverno's ConfigMap, or nil if there is none.
	Settings json.RawMessage
	Notes    []string
}

// ReadBackup reads every user-authored Kyverno object. If any type is unreadable there is no backup.
func ReadBackup(ctx context.Context, client *api.Client, snapshot *state.Snapshot, namespace string) (Backup, error) {
	var saved Backup
	faults := []error{state.BasisOf(snapshot).CatalogErr}
	generated, frozen := 0, ""
	for _, each := range api.Authored {
		resource, served := state.CatalogOf(snapshot).Find(each.Group, each.Resource)
		if !served || namespace != "" && !resource.Namespaced {
			if state.CatalogOf(snapshot) != nil && state.CatalogOf(snapshot).Unavailable[each.Group] != "" {
				faults = append(faults, fmt.Errorf("%s: %s", each, state.CatalogOf(snapshot).Unavailable[each.Group]))
			}
			continue
		}
		raws, err := client.List(ctx, api.Selection{Collection: resource.In(namespace, "")})
		faults = append(faults, err)
		for _, raw := range raws {
			object, decodeErr := ttl.Decode(resource.Ref, raw)
			authored, err := backup.Authored(raw)
			faults = append(faults, decodeErr, err)
			switch {
			case decodeErr != nil:
			case backup.Generated(object.Labels):
				generated++
			default:
				saved.Objects, frozen = append(saved.Objects, authored), cmp.Or(frozen, state.Frozen(snapshot, object.Ref))
			}
		}
	}
	var err error
	saved.Settings, err = readSettings(ctx, client, snapshot)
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

func readSettings(ctx context.Context, client *api.Client, snapshot *state.Snapshot) (json.RawMessage, error) {
	if problems := snapshot.Problems(state.Config, ""); len(problems) > 0 {
		return nil, errors.New("Kyverno's ConfigMap: " + problems[0].Reason)
	}
	// Helm keeps the ConfigMap when Kyverno is uninstalled, so it is looked for even then.
	raw, err := client.Get(ctx, cmp.Or(snapshot.Config.Ref, api.ConfigMaps.In(cmp.Or(snapshot.Install.Namespace, "kyverno"), "kyverno")),
		"")
	switch {
	case api.Gone(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return backup.Authored(raw)
}
