package control

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seawall/seawall/strategy"
)

const (
	kindRule     = "rule"
	kindReply    = "reply"
	kindOverride = "override"
	kindOrder    = "order"
	kindSource   = "source"
)

// Change is one thing that differs between two versions.
type Change struct {
	Kind   string `json:"kind"`             // rule, reply, override, or the order or source (of the rules)
	Name   string `json:"name"`             // a rule's identity, a reply's name or a method
	Before string `json:"before,omitempty"` // on one line, as a file would have it; "" if it is new
	After  string `json:"after,omitempty"`  // "" if it was removed
}

// Changes lists rules, then replies, then overrides.
type Changes []Change

// String gives each change as a heading, a line with "-" and a line with "+".
func (c Changes) String() string {
	var b strings.Builder
	for _, change := range c {
		b.WriteString(change.Kind + " " + change.Name + "\n")
		if change.Before != "" {
			b.WriteString("  - " + change.Before + "\n")
		}
		if change.After != "" {
			b.WriteString("  + " + change.After + "\n")
		}
	}
	return b.String()
}

func (c Changes) summary() string {
	parts := make([]string, len(c))
	for i, change := range c {
		verb := "change "
		if change.Before == "" {
			verb = "add "
		} else if change.After == "" {
			verb = "remove "
		}
		parts[i] = verb + change.Kind + " " + change.Name
	}
	return strings.Join(parts, ", ")
}

// items is a document taken apart. An item's label is its kind, a space and its name.
type items struct {
	labels []string
	text   map[string]string // JSON, by label

	statesRules bool // if not, each process runs its local ones
}

func itemsOf(rules *strategy.Rules) items {
	var parts struct {
		Rules            []json.RawMessage
		Replies, Methods map[string]json.RawMessage
	}
	if text, err := json.Marshal(rules); err == nil { // only invalid rules fail, and they are never stored
		_ = json.Unmarshal(text, &parts)
	}
	all, ids := items{text: map[string]string{}, statesRules: parts.Rules != nil}, rules.IDs()
	add := func(kind, name string, text json.RawMessage) {
		label := kind + " " + name
		all.labels, all.text[label] = append(all.labels, label), string(text)
	}
	for i, text := range parts.Rules {
		add(kindRule, ids[i], text)
	}
	for _, name := range slices.Sorted(maps.Keys(parts.Replies)) {
		add(kindReply, name, parts.Replies[name])
	}
	for _, name := range slices.Sorted(maps.Keys(parts.Methods)) {
		add(kindOverride, name, parts.Methods[name])
	}
	return all
}

// differing returns the labels of what was changed or removed, then of what was added.
func differing(was, is items) []string {
	labels := slices.DeleteFunc(slices.Clone(was.labels), func(label string) bool { return was.text[label] == is.text[label] })
	for _, label := range is.labels {
		if was.text[label] == "" {
			labels = append(labels, label)
		}
	}
	return labels
}

func compare(was, is items) Changes {
	changes := Changes{}
	for _, label := range differing(was, is) {
		kind, name, _ := strings.Cut(label, " ")
		changes = append(changes, Change{kind, name, oneLine(was.text[label]), oneLine(is.text[label])})
	}
	if before, after := was.orderAmong(is), is.orderAmong(was); before != after {
		changes = append(changes, Change{kindOrder, "of the rules", before, after})
	}
	// Where rules come or go, they show this by themselves.
	if was.statesRules != is.statesRules && !slices.ContainsFunc(changes, func(c Change) bool { return c.Kind == kindRule }) {
		changes = append(changes, Change{kindSource, "of the rules", was.source(), is.source()})
	}
	kinds := []string{kindSource, kindRule, kindOrder, kindReply, kindOverride}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return changes
}

func (it items) source() string {
	if it.statesRules {
		return "this document, which has none"
	}
	return "each process's local rules"
}

// orderAmong lists the rules that other also has.
func (it items) orderAmong(other items) string {
	var names []string
	for _, label := range it.labels {
		if name, ok := strings.CutPrefix(label, kindRule+" "); ok && other.text[label] != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// oneLine spells JSON as YAML, with no more quotes than it needs.
func oneLine(text string) string {
	var node yaml.Node
	if yaml.Unmarshal([]byte(text), &node) != nil || len(node.Content) == 0 {
		return text
	}
	unquote(&node)
	line, err := yaml.Marshal(&node)
	if err != nil {
		return text
	}
	return strings.TrimSpace(string(line))
}

func unquote(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && !strings.Contains(node.Value, "\n") {
		node.Style = 0
	}
	for _, child := range node.Content {
		unquote(child)
	}
}
