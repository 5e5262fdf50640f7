package match

import "regexp"

// Most of Kyverno's webhooks have a fixed name. Those for exceptions, cleanup and global context are named after their Service and its namespace.
var kyvernoWebhook = regexp.MustCompile(`\.kyverno\.svc\b|^[^.]*kyverno[^.]*\.[^.]+\.svc$`)

// IsKyvernoWebhook goes by a webhook's name, which is all that a refusal or a metric has of it.
func IsKyvernoWebhook(name string) bool { return kyvernoWebhook.MatchString(name) }
