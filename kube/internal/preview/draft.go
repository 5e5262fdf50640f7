package preview

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/strict"
	"github.com/kytop/kytop/kube/ttl"
)

// cleanerKinds has each kind's group, and whether it is namespaced. A draft needs no CRD in the cluster.
var cleanerKinds = map[string]struct {
	group      string
	namespaced bool
}{
	"ClusterCleanupPolicy":     {group: api.LegacyGroup},
	"CleanupPolicy":            {group: api.LegacyGroup, namespaced: true},
	"DeletingPolicy":           {group: api.CELGroup},
	"NamespacedDeletingPolicy": {group: api.CELGroup, namespaced: true},
}

// Drafts reads the cleanup policies among some manifests. One that names no namespace and needs one is put in home.
func Drafts(entries []manifest.Entry, home string) (drafts []*ttl.Cleaner, err error) {
	for _, entry := range entries {
		if err := strict.CheckKind(entry.Ref); err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", entry.Line, entry.Ref, err)
		}
		kind, isCleaner := cleanerKinds[entry.Kind]
		if !isCleaner {
			continue
		}
		if entry.Group() != kind.group {
			return nil, fmt.Errorf("line %d: a %s belongs to %s, not to %s", entry.Line, entry.Kind, kind.group, entry.APIVersion)
		}
		if err := strict.Check(entry.Ref, entry.Manifest); err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", entry.Line, entry.Ref, err)
		}
		draft, err := ttl.DecodeCleaner(entry.Ref, entry.Manifest)
		if err != nil {
			return nil, fmt.Errorf("line %d: %s is malformed: %w", entry.Line, entry.Ref, err)
		}
		draft.Namespace = cmp.Or(draft.Namespace, home)
		if !kind.namespaced {
			draft.Namespace = ""
		}
		drafts = append(drafts, draft)
	}
	if len(drafts) == 0 {
		return nil, errors.New("the input holds no " + strings.Join(slices.Sorted(maps.Keys(cleanerKinds)), " or "))
	}
	return drafts, nil
}
