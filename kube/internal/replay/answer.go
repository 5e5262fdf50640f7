package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
)

// Verdict is as much of an answer as has to stay the same. The words of a denial change with the kind of policy.
type Verdict int

// Denied is by a policy or a webhook. Refused is by the API server itself, as when a match condition ends in an error.
const (
	Unanswered Verdict = iota
	Admitted
	Denied
	Refused
)

// Answer is what the cluster said to one dry run.
type Answer struct {
	Verdict Verdict
	refusal dryrun.Refusal
	// stored is the object as it would be stored, where that is compared.
	stored json.RawMessage
	// moot means that the request does not get as far as admission, as when its object has gone.
	moot bool
	// lack is what the user or the cluster lacks for an answer, if that is worth telling.
	lack string
}

func answerOf(request Request, err error) Answer {
	if withheld, is := errors.AsType[harmless.Withheld](err); is {
		return Answer{moot: true, lack: "some dry runs are not sent, because " + withheld.Reason}
	}
	refusal := dryrun.RefusalOf(err)
	// That a name is taken is found only after admission.
	taken := api.Code(err) == http.StatusConflict && refusal.By == dryrun.ByOutage
	switch {
	case err == nil, taken && request.Operation == match.Create:
		return Answer{Verdict: Admitted}
	case taken, refusal.By == dryrun.ByMissing, refusal.By == dryrun.BySchema:
		return Answer{moot: true}
	case refusal.By == dryrun.ByRBAC:
		return Answer{moot: true, lack: "you lack the right to " + strings.ToLower(request.Operation) + " some of the objects"}
	case refusal.By == dryrun.ByOutage:
		return Answer{refusal: refusal, lack: "some dry runs got no answer"}
	case refusal.By == dryrun.ByAPIServer:
		return Answer{Verdict: Refused, refusal: refusal}
	}
	return Answer{Verdict: Denied, refusal: refusal}
}

func (a Answer) deniedBy(p *policy.Policy) bool {
	return slices.ContainsFunc(a.refusal.Denials, func(denial dryrun.Denial) bool { return denial.Rule != "" && denial.Policy == p.Name })
}

func (a Answer) String() string {
	denial := lists.First(a.refusal.Denials)
	said := strings.Join(strings.Fields(cmp.Or(denial.Message, a.refusal.Message)), " ")
	switch a.Verdict {
	case Admitted:
		return "admitted"
	case Unanswered:
		return fmt.Sprintf("not answered (%s)", said)
	case Refused:
		return fmt.Sprintf("refused by the API server (%s)", said)
	case Denied:
	}
	return fmt.Sprintf("denied by %s (%s)", cmp.Or(denial.Policy, a.refusal.By.Name()), said)
}
