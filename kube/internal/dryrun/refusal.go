package dryrun

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
)

// The API server and Kyverno tell who refused only in their messages.
var (
	nativePolicy = regexp.MustCompile(`(?s)(?:Validating|Mutating)AdmissionPolicy '([^']+)'(?: with binding '[^']*')? denied request: (.*)`)
	noRight      = regexp.MustCompile(`(?s)is forbidden: [Uu]ser ".*" (cannot \w+ resource|\(groups=.* is attempting to grant)`)
	blockedByOld = regexp.MustCompile(`(?s)was blocked due to the following policies\s*\n(.*)`)
	blockedByCEL = regexp.MustCompile(`(?:^|; |Errors: \[| )Policy ([a-z0-9.-]+)(?: failed| error)?: `)
	mutateFailed = regexp.MustCompile(`(?s)^mutation policy (\S+) error: (.*)`)
	// echoedPatch holds the whole object, which is of no use and may be a Secret.
	echoedPatch = regexp.MustCompile(`^.*patch: Invalid value: "(?:[^"\\]|\\.)*": `)
)

// RefusalOf reads the server's answer to a dry run.
func RefusalOf(err error) Refusal {
	if err == nil {
		return Refusal{}
	}
	code, message := api.Code(err), err.Error()
	if denied, is := api.DeniedBy(err); is {
		return deniedByWebhook(denied)
	}
	if found := nativePolicy.FindStringSubmatch(message); found != nil {
		return Refusal{By: ByNativePolicy, Denials: []Denial{{Policy: found[1], Message: found[2]}}}
	}
	switch {
	case code == http.StatusForbidden && noRight.MatchString(message), code == http.StatusUnauthorized:
		return Refusal{By: ByRBAC, Message: message}
	case code == http.StatusForbidden:
		return Refusal{By: ByAPIServer, Denials: []Denial{{Message: message}}}
	case code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		return Refusal{By: ByMissing, Message: message}
	case code == http.StatusBadRequest, code == http.StatusUnprocessableEntity, code == http.StatusRequestEntityTooLarge:
		return Refusal{By: BySchema, Message: echoedPatch.ReplaceAllString(message, "")}
	}
	return Refusal{By: ByOutage, Message: message}
}

func deniedByWebhook(denied api.WebhookError) Refusal {
	detail := strings.TrimSpace(denied.Detail)
	if !match.IsKyvernoWebhook(denied.Webhook) {
		return Refusal{By: ByWebhook, Denials: []Denial{{Policy: denied.Webhook, Message: detail}}}
	}
	for _, read := range []func(string) []Denial{ofOldKinds, ofFailedMutation, ofCELKinds} {
		if denials := read(detail); len(denials) > 0 {
			return Refusal{By: ByKyverno, Denials: denials}
		}
	}
	return Refusal{By: ByKyverno, Denials: []Denial{{Message: detail}}}
}

func ofOldKinds(detail string) (denials []Denial) {
	var byPolicy map[string]map[string]string
	if found := blockedByOld.FindStringSubmatch(detail); found == nil || yaml.Unmarshal([]byte(found[1]), &byPolicy) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(byPolicy)) {
		for _, rule := range slices.Sorted(maps.Keys(byPolicy[name])) {
			denials = append(denials, Denial{Policy: name, Rule: rule, Message: strings.TrimSpace(byPolicy[name][rule])})
		}
	}
	return denials
}

func ofFailedMutation(detail string) []Denial {
	if found := mutateFailed.FindStringSubmatch(detail); found != nil {
		return []Denial{{Policy: found[1], Message: found[2]}}
	}
	return nil
}

func ofCELKinds(detail string) (denials []Denial) {
	if strings.Contains(detail, "Errors: [") {
		detail = strings.TrimSuffix(detail, "]")
	}
	starts := blockedByCEL.FindAllStringSubmatchIndex(detail, -1)
	for i, at := range starts {
		end := len(detail)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		denials = append(denials, Denial{Policy: detail[at[2]:at[3]], Message: detail[at[1]:end]})
	}
	return denials
}
