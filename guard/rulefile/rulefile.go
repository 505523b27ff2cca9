// Package rulefile loads traffic rules from a YAML or JSON file, and again whenever it changes.
package rulefile

import (
	"fmt"
	"io"
	"os"

	"github.com/seawall/seawall/strategy"
)

// Load reads and checks a rule file.
func Load(path string) (*strategy.Rules, error) {
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

// read stops just past the size that the parser refuses.
func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, strategy.MaxRulesSize+1))
}

func parse(path string, data []byte) (*strategy.Rules, error) {
	rules, err := strategy.ParseRules(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}
