package preview

import (
	"testing"

	"github.com/kytop/kytop/kube/internal/match"
)

func TestReadsOf(t *testing.T) {
	for expression, want := range map[string]Reads{
		"object.metadata.name == 'a'":                               {},
		"object.data.size() > 0":                                    {Body: true},
		"object['metadata'].name == 'a'":                            {Body: true},
		"object.?metadataOfMine.hasValue()":                         {Body: true},
		"namespaceObject.metadata.name == 'a'":                      {Namespace: true},
		"timestamp(object.metadata.creationTimestamp) < time.now()": {Clock: true},
		"{{ time_since('', target.status.startTime, '') }}":         {Body: true, Clock: true},
		"{{ images.containers.main.tag }}":                          {Body: true, Images: true},
		"{{ *.data }}":                                              {Body: true},
	} {
		if got := ReadsOf(match.Scope{Variables: []match.Expression{{Expression: expression}}}); got != want {
			t.Errorf("%s reads %+v, want %+v", expression, got, want)
		}
	}
}
