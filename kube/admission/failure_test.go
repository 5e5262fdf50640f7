package admission

import "testing"

func TestTheAPIServersErrorGivesTheCause(t *testing.T) {
	for message, want := range map[string]Cause{
		`tls: failed to verify certificate: x509: certificate signed by unknown authority`: CauseCertificate,
		`could not get REST client: unable to load root certificates`:                      CauseCertificate,
		`no endpoints available for service "kyverno-svc"`:                                 CauseNoEndpoints,
		`service "kyverno-svc" not found`:                                                  CauseNoEndpoints,
		`dial tcp 192.0.2.1:443: connect: connection refused`:                              CauseRefused,
		`context deadline exceeded`:                                                        CauseTimeout,
		`the server is currently unable to handle the request`:                             CauseOther,
	} {
		if got := CauseOf(message); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}
