package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/ttl"
)

func TestAConvertedCleanupPolicyListsWhatThePreviewDoes(t *testing.T) {
	catalog := api.CatalogOf([]api.Resource{
		api.Pods, api.Deployments, api.Namespaces,
		api.Builtin("one.example.com/v2", "Backup", "backups", true), api.Builtin("one.example.com/v1", "Backup", "backups", true),
		api.Builtin("two.example.com/v1", "Backup", "backups", true),
	})
	for kinds, want := range map[string]string{
		"Backup":                              "one.example.com/v2 backups",
		"two.example.com/*/Backup":            "two.example.com/v1 backups",
		"one.example.com/v1/Backup":           "one.example.com/v1 backups",
		"Backup, two.example.com/v1/Backup":   "one.example.com/v2 backups, two.example.com/v1 backups",
		"Pod, v1/Deployment, Namespace, Gone": "v1 pods",
		"v1/Deployment":                       "",
		"Backup, one.example.com/v1/Backup":   "",
	} {
		item := convertedOn(t, Cluster{Catalog: catalog}, `{apiVersion: kyverno.io/v2, kind: CleanupPolicy, metadata: {name: p, namespace: shop},
  spec: {schedule: "0 0 * * *", match: {any: [{resources: {kinds: [`+kinds+`]}}]}}}`)[0]
		var listed []string
		for _, object := range item.Objects {
			successor, err := ttl.DecodeCleaner(object.Ref, object.Manifest)
			if err != nil {
				t.Fatal(err)
			}
			for _, listing := range preview.Listings(successor, catalog) {
				listed = append(listed, fmt.Sprint(listing.Type.APIVersion, " ", listing.Type.Resource))
			}
		}
		if got := strings.Join(listed, ", "); got != want || (item.Status == Exact) != (want != "") {
			t.Errorf("%s is %s and lists %q, want %q: %s", kinds, item.Status, got, want, item.Reason)
		}
	}
}
