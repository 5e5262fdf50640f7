package api

import "regexp"

// The API server tells a webhook's part in a refusal only in its message.
var (
	webhookDenied = regexp.MustCompile(`(?s)admission webhook "([^"]+)" denied the request: *(.*)`)
	webhookFailed = regexp.MustCompile(`(?s)failed calling webhook "([^"]+)": (?:failed to call webhook: )?(.*)`)
)

// WebhookError is a webhook's name, with what it said or why it could not be called.
type WebhookError struct{ Webhook, Detail string }

// DeniedBy finds the webhook that denied a request.
func DeniedBy(err error) (WebhookError, bool) { return findWebhook(webhookDenied, err) }

// FailedToCall finds the webhook that the API server could not call.
func FailedToCall(err error) (WebhookError, bool) { return findWebhook(webhookFailed, err) }

func findWebhook(pattern *regexp.Regexp, err error) (WebhookError, bool) {
	found := pattern.FindStringSubmatch(err.Error())
	if found == nil {
		return WebhookError{}, false
	}
	return WebhookError{Webhook: found[1], Detail: found[2]}, true
}
