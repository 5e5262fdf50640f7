package generated_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

const lab = "namespaces lab"

var sandbox = f.Given{f.OldNamespace("lab"), f.DeniesByDefault}

func explained(t *testing.T, c *f.Cluster, object string) kube.Explanation {
	answer, err := c.Read().Explain(t.Context(), kube.Question{Object: c.Ref(object)})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestATriggerSaysWhatExistsAndWhyNot(t *testing.T) {
	writtenSince := f.Merge(lab, `{metadata: {managedFields: [{manager: kubectl, time: %q}]}}`, f.Ago(10*time.Minute))
	for name, each := range map[string]struct {
		given   f.Given
		says    string
		lacking int
	}{
		"generated":             {given: f.Given{f.Generated("lab")}, says: "ConfigMap lab/deny exists]"},
		"made by someone else":  {given: f.Given{f.Object("configmaps lab/deny", "")}, says: "exists: its labels do not name this rule"},
		"older than the policy": {says: "lab/deny is missing: the trigger is older than the policy, which lacks generateExisting. The next write", lacking: 1},
		"a rule on CREATE":      {given: f.Given{f.Set(f.Team, "/spec/rules/0/match/any/0/resources/operations", "[CREATE]")}, says: "lacks generateExisting]", lacking: 1},
		"no rights":             {given: f.Given{writtenSince, f.Withhold("background", "create", "configmaps")}, says: "create", lacking: 1},
		"no controller":         {given: f.Given{writtenSince, f.Remove(f.Background)}, says: "no background controller is running", lacking: 1},
		"unreadable":            {given: f.Given{f.Forbid("lab/configmaps")}, says: "may or may not exist"},
	} {
		f.Run(t, name, append(sandbox[:2:2], each.given...), func(t *testing.T, c *f.Cluster) {
			f.Says(t, fmt.Sprint(explained(t, c, lab).Rules[0].Offspring), each.says)
			if census := state.UngeneratedOf(c.Snapshot()); len(census[0].Triggers) != each.lacking {
				t.Errorf("the doctor finds %+v", census)
			}
		})
	}
}

func TestAGeneratedObjectNamesItsRule(t *testing.T) {
	f.Run(t, "until that is deleted", append(sandbox[:2:2], f.Generated("lab")), func(t *testing.T, c *f.Cluster) {
		const deny = "configmaps lab/deny"
		f.Says(t, explained(t, c, deny).Maker.String(), "rule check of ClusterPolicy team, for Namespace lab", "undoes changes")
		c.Change(f.Remove(f.Team))
		f.Says(t, explained(t, c, deny).Maker.String(), "no longer exists")
		if maker := explained(t, c, lab).Maker; maker != nil {
			t.Errorf("the trigger has the maker %s", maker)
		}
	})
}

func TestAPlanSaysWhatItsWriteSetsOff(t *testing.T) {
	for name, each := range map[string]struct {
		given f.Given
		says  string
	}{
		"nothing generated yet": {says: "Writing to Namespace lab sets off rule check of ClusterPolicy team, which generates ConfigMap lab/deny."},
		"generated already":     {given: f.Given{f.Generated("lab")}, says: "exist already"},
		"a rule on CREATE":      {given: f.Given{f.Set(f.Team, "/spec/rules/0/match/any/0/resources/operations", "[CREATE]")}, says: "!off rule"},
		"no trigger":            {given: f.Given{f.Unset(lab, "/metadata/labels/sandbox")}, says: "!off rule"},
	} {
		f.Run(t, name, append(sandbox[:2:2], each.given...), func(t *testing.T, c *f.Cluster) {
			session := c.Read()
			p, err := f.ExtendAll(t.Context(), session)
			if err != nil {
				t.Fatal(err)
			}
			review, err := session.Rehearse(t.Context(), p, nil)
			f.Says(t, f.Describe(review.Plan, err), "patch Namespace lab", each.says)
		})
	}
}
