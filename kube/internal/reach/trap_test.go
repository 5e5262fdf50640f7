package reach_test

import (
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/shape"
)

func TestWhichRequestAConditionErrsOn(t *testing.T) {
	for _, each := range []struct {
		resource, operation, condition, want string
		labelled                             bool
	}{
		{resource: "pods", operation: "*", condition: "object.spec.hostNetwork", want: "the DELETE of any Pod"},
		{resource: "pods", operation: "*", condition: "!(object.kind == 'Pod') || request.namespace == 'shop'", want: "the DELETE of any Pod"},
		{resource: "pods", operation: "CREATE", condition: "object.metadata.labels.team == 'a'", want: "the CREATE of any Pod without labels"},
		{resource: "pods", operation: "CREATE", condition: "oldObject.spec.hostNetwork", want: "the CREATE of any Pod"},
		{resource: "*", operation: "CREATE", condition: "object.metadata.name == 'a'", want: "SubjectAccessReview"},
		{resource: "*", operation: "UPDATE", condition: "request.namespace == 'a'", want: "ClusterRole"},
		{resource: "pods", operation: "CREATE", condition: "object.metadata.labels.team == 'a'", labelled: true},
		{resource: "pods", operation: "CREATE", condition: "size(object.spec.containers) > 1 && request.namespace != ''"},
		{resource: "pods", operation: "*", condition: "size((request.operation == 'DELETE' ? oldObject : object).spec.containers) > 1"},
		{resource: "*", operation: "*", condition: "object.?metadata.?name.orValue('') == 'a' || 'a' in request.userInfo.groups"},
	} {
		rule := match.ResourceRule{APIGroups: []string{"*"}, Operations: []string{each.operation}, Resources: []string{each.resource}}
		trap, found := reach.FindTrap([]match.ResourceRule{rule}, []match.Expression{{Expression: each.condition}}, shape.Builtin(), each.labelled)
		if found != (each.want != "") || !strings.Contains(trap.Request, each.want) {
			t.Errorf("%+v: got %+v", each, trap)
		}
	}
}
