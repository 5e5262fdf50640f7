package apply_test

import (
	"net/http"
	"testing"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestARefusalShowsNothingOfASecret(t *testing.T) {
	const refusal = `admission webhook "validate.kyverno.svc-fail" denied the request: ` +
		"resource Secret/payments/db was blocked due to the following policies\n\nteam:\n  check: It is HUNTER2.\n"
	given := f.Given{
		f.Rule("Secret", `validate: {failureAction: Enforce, message: "It is {{ to_upper(a) }}.", deny: {}}`),
		f.Expiring("secrets payments/db", "2h"),
		f.Refuse(http.MethodPatch, "/secrets/", http.StatusBadRequest, refusal),
	}
	f.Run(t, "a policy quotes it", given, func(t *testing.T, c *f.Cluster) {
		session := c.Read()
		p, err := f.ExtendAll(t.Context(), session)
		if err != nil {
			t.Fatal(err)
		}
		review, err := session.Rehearse(t.Context(), p, nil)
		if err != nil {
			t.Fatal(err)
		}
		f.Says(t, review.Rehearsal[0].Detail, "Kyverno refused: team: check: It is <masked>.", "!HUNTER2")
	})
}
