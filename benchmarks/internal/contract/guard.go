package contract

import (
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/strategy"
)

// Roomy is the rate and the concurrency limit of a rule that does all its work and refuses nothing.
const Roomy = "rate: 1000000000/s, concurrency: 100000"

// NewGuard returns a guard with these rules, each written as the inside of a YAML flow mapping.
func NewGuard(rules ...string) (*guard.Guard, error) {
	document := []byte("version: 1\nrules:\n")
	for _, rule := range rules {
		document = append(document, "  - {"+rule+"}\n"...)
	}
	parsed, err := strategy.ParseRules(document)
	if err != nil {
		return nil, err
	}
	return guard.New(guard.Config{App: "bench", Rules: parsed})
}
