package tlsfiles

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const maxFile = 4 << 20

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB: is it the right file?", path, maxFile>>20)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

func blocks(data []byte) (all []*pem.Block, rest []byte) {
	for {
		var block *pem.Block
		if block, data = pem.Decode(data); block == nil {
			return all, data
		}
		all = append(all, block)
	}
}

// checkWhole finds what package pem skips in silence, and which would shorten a chain or a bundle.
func checkWhole(data []byte) error {
	all, rest := blocks(data)
	if len(all) != bytes.Count(data, []byte("-----BEGIN")) || bytes.HasPrefix(bytes.TrimSpace(rest), []byte("-")) {
		return errors.New("a PEM block is cut short, indented or damaged (is the file half-written?)")
	}
	if len(all) == 0 {
		return errors.New(`it holds no PEM block: it must be ASCII text with a line that starts with "-----BEGIN"`)
	}
	return nil
}

func followPair(c Config) (*source[*tls.Certificate], error) {
	if c.Cert == "" || c.Key == "" {
		return nil, errors.New("tlsfiles: Cert and Key must both name a file")
	}
	return follow(c.log(), func(contents [][]byte) (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(contents[0], contents[1])
		if err != nil {
			return nil, err
		}
		if pair.Leaf != nil && time.Now().After(pair.Leaf.NotAfter) {
			return nil, fmt.Errorf("the certificate expired at %s", pair.Leaf.NotAfter.Format(time.RFC3339))
		}
		return &pair, nil
	}, c.Cert, c.Key)
}

func followAuthorities(c Config) (*source[*x509.CertPool], error) {
	if c.CA == "" {
		return nil, errors.New("tlsfiles: CA must name the file of the authorities to trust")
	}
	return follow(c.log(), func(contents [][]byte) (*x509.CertPool, error) {
		pool := x509.NewCertPool()
		all, _ := blocks(contents[0])
		for i, block := range all {
			cert, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("block %d (%s) is not a certificate: %w", i+1, block.Type, err)
			}
			pool.AddCert(cert)
		}
		return pool, nil
	}, c.CA)
}
