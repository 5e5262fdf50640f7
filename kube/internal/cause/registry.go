package cause

// Registry is why Kyverno could not read what it needs to judge an image.
type Registry int

// RegistryAnswered is also for an image that is missing or badly signed, which is the image's own fault.
const (
	RegistryAnswered Registry = iota
	NoCredentials
	UnknownCA
	PlainHTTP
	RateLimited
	RegistryUnreachable
	SigstoreUnreachable
)

var noConnection = []string{"dial tcp", "proxyconnect ", "TLS handshake timeout", "deadline exceeded", "connection reset"}

// A client tries HTTPS and then HTTP on some addresses, and reports both errors. The order allows for that.
var registrySigns = []sign[Registry]{
	{cause: NoCredentials, phrases: []string{"UNAUTHORIZED", "DENIED", "401 Unauthorized", "403 Forbidden"}},
	{cause: RateLimited, phrases: []string{"TOOMANYREQUESTS", "429 Too Many Requests"}},
	{cause: UnknownCA, phrases: []string{"tls: failed to verify certificate: x509: certificate signed by unknown authority"}},
	{cause: RegistryUnreachable, phrases: noConnection},
	{cause: PlainHTTP, phrases: []string{"server gave HTTP response to HTTPS client"}},
}

// OfRegistry reads the message of a rule that failed. A policy's own message can hold any word, so a registry's URL must be in it too.
func OfRegistry(message string) Registry {
	switch {
	case says(message, ".sigstore.dev/") && says(message, noConnection...):
		return SigstoreUnreachable
	case says(message, "://") && says(message, "/v2/", "scope=repository"):
		return firstShown(message, registrySigns)
	}
	return RegistryAnswered
}

// String is a clause about Kyverno.
func (r Registry) String() string {
	return [...]string{
		RegistryAnswered:    "the registry answers",
		NoCredentials:       "it has no credentials that the registry accepts",
		UnknownCA:           "it does not trust the registry's CA",
		PlainHTTP:           "the registry does not speak HTTPS",
		RateLimited:         "the registry limits its requests",
		RegistryUnreachable: "it cannot reach the registry",
		SigstoreUnreachable: "it cannot reach Sigstore",
	}[r]
}
