package testcluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority signs the certificates of one server and of its users. They all share its key.
type authority struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

func newAuthority() (a authority, err error) {
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return a, err
	}
	a.certificate, err = cert.NewSelfSignedCACert(cert.Config{CommonName: "kytop-tests"}, a.key)
	return a, err
}

// issue gives a certificate that is good for a client, and for a server on loopback.
func (a authority) issue(name string, groups ...string) (issued rest.TLSClientConfig, err error) {
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: groups},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:    []string{"localhost"},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    a.certificate.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}, a.certificate, a.key.Public(), a.key)
	if err != nil {
		return issued, err
	}
	if issued.CertData, err = cert.EncodeCertificates(&x509.Certificate{Raw: signed}); err != nil {
		return issued, err
	}
	if issued.CAData, err = cert.EncodeCertificates(a.certificate); err != nil {
		return issued, err
	}
	issued.KeyData, err = keyutil.MarshalPrivateKeyToPEM(a.key)
	return issued, err
}
