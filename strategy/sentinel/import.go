// Package sentinel turns the JSON rule files of Alibaba Sentinel, in its Java and Go editions, into
// Seawall's rules.
package sentinel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seawall/seawall/strategy"
)

// Options says what a file cannot say of itself. The zero value works for most files.
type Options struct {
	Edition Edition // "" recognises it from the fields
	Kind    Kind    // "" recognises it from the fields
	Nodes   int     // the cluster's size, for Java's cluster thresholds that are given for each node
}

// Note names a rule that could not be carried over exactly.
type Note struct {
	Rule     int    `json:"rule"` // its position in the file, from 1
	Resource string `json:"resource,omitempty"`
	Skipped  bool   `json:"skipped"` // it is left out, and not merely changed
	Reason   string `json:"reason"`
}

// String returns the note as one line.
func (n Note) String() string {
	name, fate := fmt.Sprintf("rule %d", n.Rule), "differs"
	if n.Resource != "" {
		name += fmt.Sprintf(" (%q)", n.Resource)
	}
	if n.Skipped {
		fate = "is left out"
	}
	return name + " " + fate + ": " + n.Reason
}

// Import reads one of Sentinel's rule files: a JSON array of rules of one kind. The result is valid,
// and there is one note for each rule that was changed in meaning or left out.
func Import(data []byte, opts Options) (*strategy.Rules, []Note, error) {
	if opts.Nodes < 0 {
		return nil, nil, fmt.Errorf("a cluster cannot have %d nodes", opts.Nodes)
	}
	objects, err := readObjects(data)
	if err != nil {
		return nil, nil, err
	}
	rules := &strategy.Rules{Version: strategy.Version}
	if len(objects) == 0 {
		return rules, nil, nil
	}
	f, err := recognise(objects, opts)
	if err != nil {
		return nil, nil, err
	}
	var notes []Note
	for i, o := range objects {
		c := conversion{in: defaults(f), edition: f.edition, nodes: opts.Nodes}
		if err := json.Unmarshal(o.raw, &c.in); err != nil {
			return nil, nil, fmt.Errorf("rule %d: %w", i+1, explain(o.raw, err))
		}
		if err := c.run(f, o); err != nil {
			notes = append(notes, Note{i + 1, c.in.Resource, true, err.Error()})
			continue
		}
		rules.Rules = append(rules.Rules, c.out)
		if len(c.differences) > 0 {
			notes = append(notes, Note{i + 1, c.in.Resource, false, strings.Join(c.differences, "; ")})
		}
	}
	if err := rules.Validate(); err != nil {
		return nil, nil, fmt.Errorf("the imported rules: %w", err)
	}
	return rules, notes, nil
}

// object is one rule as written.
type object struct {
	raw  json.RawMessage
	keys map[string]bool // those with a value, in lower case
}

func readObjects(data []byte) ([]object, error) {
	if len(data) > strategy.MaxRulesSize {
		return nil, fmt.Errorf("the file is over %d MiB: split it", strategy.MaxRulesSize>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errors.New("the file is not UTF-8 text: save it as UTF-8")
	}
	var list []json.RawMessage
	if err := json.Unmarshal(data, &list); err != nil {
		return nil, fmt.Errorf("expected a JSON array of Sentinel's rules: %w", explain(data, err))
	}
	objects := make([]object, len(list))
	for i, raw := range list {
		if objects[i], err = readObject(raw, true); err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return objects, nil
}

func readObject(raw json.RawMessage, unwrap bool) (object, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil || len(fields) == 0 {
		return object{}, errors.New("expected an object with a rule's fields")
	}
	// Sentinel's dashboard wraps some kinds of rule in a record of its own.
	if inner, ok := fields["rule"]; ok && unwrap {
		return readObject(inner, false)
	}
	keys := make(map[string]bool, len(fields))
	for name, value := range fields {
		if string(value) != "null" {
			keys[strings.ToLower(name)] = true
		}
		fields[name] = bytes.TrimSuffix(value, []byte(".0")) // some writers spell every number as a float
	}
	raw, err := json.Marshal(fields)
	return object{raw, keys}, err
}

// explain puts a JSON error in the file's terms.
func explain(data []byte, err error) error {
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:e.Offset], []byte("\n")), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return fmt.Errorf("found a JSON %s", e.Value)
		}
		return fmt.Errorf("%s takes %s, not a JSON %s", fieldName(e.Field), typeName(e.Type), e.Value)
	}
	return err
}

// fieldName spells a path of the fields of [source] as Sentinel does, such as "paramItem.fieldName".
func fieldName(path string) string {
	parts := strings.Split(strings.ReplaceAll(strings.ReplaceAll(path, "QPS", "Qps"), "CPU", "Cpu"), ".")
	for i, part := range parts {
		parts[i] = strings.ToLower(part[:1]) + part[1:]
	}
	return strings.Join(parts, ".")
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}
