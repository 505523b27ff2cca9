package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/seawall/seawall/rpc/tlsfiles"
)

// authority stands in for cert-manager, Vault or SPIRE: it writes PEM files into a folder.
type authority struct {
	dir  string
	cert *x509.Certificate
	key  ed25519.PrivateKey
}

func newAuthority(dir string) (_ *authority, err error) {
	a := &authority{dir: dir, cert: &x509.Certificate{Subject: pkix.Name{CommonName: "shop"}, IsCA: true, BasicConstraintsValid: true}}
	if _, a.key, err = ed25519.GenerateKey(nil); err != nil {
		return nil, err
	}
	return a, a.sign(filepath.Join(dir, "ca.crt"), a.cert, a.key)
}

// issue writes, or replaces, the files of an application, with the name spiffe://shop/NAME.
func (a *authority) issue(app, name string) (tlsfiles.Config, error) {
	files := tlsfiles.Config{Cert: filepath.Join(a.dir, app+".crt"), Key: filepath.Join(a.dir, app+".key"), CA: filepath.Join(a.dir, "ca.crt")}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return files, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return files, err
	}
	if err := writePEM(files.Key, "PRIVATE KEY", der); err != nil {
		return files, err
	}
	return files, a.sign(files.Cert, &x509.Certificate{URIs: []*url.URL{{Scheme: "spiffe", Host: "shop", Path: name}}}, key)
}

func (a *authority) sign(path string, cert *x509.Certificate, key ed25519.PrivateKey) error {
	cert.NotBefore, cert.NotAfter = time.Now().Add(-time.Minute), time.Now().Add(time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, cert, a.cert, key.Public(), a.key)
	if err != nil {
		return err
	}
	return writePEM(path, "CERTIFICATE", der)
}

func writePEM(path, kind string, der []byte) error {
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}
