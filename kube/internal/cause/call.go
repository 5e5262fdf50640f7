package cause

// Call is why the API server could not call a webhook.
type Call int

// The first five have the values of the constants in package admission.
const (
	CallFails Call = iota
	NoEndpoints
	Refused
	Timeout
	Untrusted
	AddressNotAllowed
	NoTunnel
	Proxied
	Unresolved
	NoServicePort
	Unroutable
	Dropped
	CertificateExpired
	CertificateMisnamed
	NoCertificate
)

var callSigns = []sign[Call]{
	{cause: AddressNotAllowed, phrases: []string{"Address is not allowed"}},
	// These hops fail with the same words as Kyverno's own address would, so they come first.
	{cause: NoTunnel, phrases: []string{"No agent available", "dial unix ", "No SSH tunnels"}},
	{cause: Proxied, phrases: []string{
		"proxyconnect ", `": Forbidden`, `": Service Unavailable`, `": Bad Gateway`, `": Gateway Timeout`, `": Proxy Authentication Required`,
	}},
	{cause: Unresolved, phrases: []string{"no such host", "dial tcp: lookup "}},
	{cause: CertificateExpired, phrases: []string{"certificate has expired or is not yet valid"}},
	{cause: CertificateMisnamed, phrases: []string{"certificate is valid for", "certificate is not valid for any names"}},
	{cause: NoCertificate, phrases: []string{"remote error: tls: internal error", "remote error: tls: unrecognized name"}},
	{cause: Untrusted, phrases: []string{"x509:", "tls: ", "unable to load root certificates"}},
	{cause: NoServicePort, phrases: []string{"no service port"}},
	{cause: NoEndpoints, phrases: []string{"no endpoints available", `" not found`}},
	{cause: Refused, phrases: []string{"connection refused"}},
	{cause: Dropped, phrases: []string{"connection reset", "EOF", "client connection lost"}},
	{cause: Unroutable, phrases: []string{"no route to host", "network is unreachable", "i/o timeout", "connection timed out", "waiting for connection"}},
	{cause: Timeout, phrases: []string{"deadline exceeded", "Timeout exceeded", "timed out", "TLS handshake timeout"}},
	// The tunnel passes on what its agent met, and is itself the cause only if that is none of the above.
	{cause: NoTunnel, phrases: []string{"proxy error from", "error dialing backend"}},
}

// OfCall reads the API server's error.
func OfCall(message string) Call { return firstShown(message, callSigns) }

// Broad folds a cause into the wider one that it is a case of.
func (c Call) Broad() Call {
	switch c {
	case CertificateExpired, CertificateMisnamed, NoCertificate:
		return Untrusted
	case Dropped:
		return Refused
	case Unroutable:
		return Timeout
	}
	return c
}

// String is a clause about the API server.
func (c Call) String() string {
	return [...]string{
		CallFails:           "the call fails",
		NoEndpoints:         "its Service has no endpoint",
		Refused:             "the connection is refused",
		Timeout:             "the call times out",
		Untrusted:           "it does not trust Kyverno's certificate",
		AddressNotAllowed:   "it may not dial Pod addresses",
		NoTunnel:            "its tunnel to the nodes is down",
		Proxied:             "an HTTP proxy is in the way",
		Unresolved:          "the webhook's host name does not resolve",
		NoServicePort:       "its Service lacks the webhook's port",
		Unroutable:          "it gets no connection to Kyverno's Pods",
		Dropped:             "the connection is dropped",
		CertificateExpired:  "Kyverno's certificate is out of date",
		CertificateMisnamed: "Kyverno's certificate is for another name",
		NoCertificate:       "Kyverno has no certificate to serve",
	}[c]
}
