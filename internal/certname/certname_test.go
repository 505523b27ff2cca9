package certname

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net/url"
	"testing"
)

func TestVerified(t *testing.T) {
	subject, dns := pkix.Name{CommonName: "common"}, []string{"dns", "second"}
	for want, cert := range map[string]*x509.Certificate{
		"spiffe://shop/web": {Subject: subject, DNSNames: dns, URIs: []*url.URL{{Scheme: "spiffe", Host: "shop", Path: "/web"}}},
		"dns":               {Subject: subject, DNSNames: dns},
		"common":            {Subject: subject},
	} {
		chain := []*x509.Certificate{cert}
		if got, ok := Verified(&tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{chain}}); got != want || !ok {
			t.Errorf("got %q, %v; want %q", got, ok, want)
		}
		if got, ok := Verified(&tls.ConnectionState{PeerCertificates: chain}); got != "" || ok {
			t.Errorf("an unverified certificate gave %q, %v", got, ok)
		}
	}
}
