package tlsfiles

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// names are those that a provider may have. A URI is kept as url.URL spells it.
type names []string

func isURI(name string) bool { return strings.Contains(name, "://") }

func parseNames(given []string) (names, error) {
	if len(given) == 0 {
		return nil, errors.New(`tlsfiles: name the providers to trust, as in Client(config, "users.internal") or Client(config, "spiffe://example.org/users")`)
	}
	var parsed names
	for _, name := range given {
		name = strings.TrimSpace(name)
		valid := name != "" && (net.ParseIP(name) != nil || !strings.ContainsAny(name, ":/"))
		if uri, err := url.Parse(name); isURI(name) && err == nil {
			name, valid = uri.String(), true
		}
		if !valid || strings.ContainsAny(name, "*, ") {
			return nil, fmt.Errorf("tlsfiles: the provider name %q must be one DNS name, IP address or URI, with no port or wildcard", name)
		}
		parsed = append(parsed, name)
	}
	return parsed, nil
}

// verify checks a provider's chain, which crypto/tls never leaves empty on a client.
func (n names) verify(chain []*x509.Certificate, roots *x509.CertPool) error {
	leaf, options := chain[0], x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, cert := range chain[1:] {
		options.Intermediates.AddCert(cert)
	}
	if _, err := leaf.Verify(options); err != nil {
		return fmt.Errorf("the provider's certificate: %w", err)
	}
	var has []string
	for _, uri := range leaf.URIs {
		has = append(has, uri.String())
	}
	for _, name := range n {
		if isURI(name) && slices.Contains(has, name) || !isURI(name) && leaf.VerifyHostname(name) == nil {
			return nil
		}
	}
	has = append(has, leaf.DNSNames...)
	for _, ip := range leaf.IPAddresses {
		has = append(has, ip.String())
	}
	return fmt.Errorf("the provider's certificate has the subject alternative names %q, and this client trusts only %q", has, n)
}
