package model

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// Roles gives the roles that a user has chosen, by patterns of names. In a pattern, * stands for any text.
type Roles map[string]Role

// ParseRoles reads the name of a role for each pattern.
func ParseRoles(names map[string]string) (Roles, error) {
	roles := make(Roles, len(names))
	for _, pattern := range slices.Sorted(maps.Keys(names)) {
		role, err := parseName[Role]("role", names[pattern], roleNames)
		if err != nil {
			return nil, err
		}
		roles[pattern] = role
	}
	return roles, nil
}

// WithRoles returns a copy in which the blocks that a pattern matches have its role. A block goes by its own name,
// and by those of its weight. A pattern that matches none is a usage error, as are two that disagree on one.
func (l *Layout) WithRoles(roles Roles) (*Layout, error) {
	changed := *l
	changed.Blocks = slices.Clone(l.Blocks)
	names, chosenBy := l.blockNames(), map[int]string{}
	for _, pattern := range slices.Sorted(maps.Keys(roles)) {
		role, matched := roles[pattern], false
		expression := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		for i, block := range l.Blocks {
			// A pattern for all the layers in a part of a model passes over its norms.
			if !block.canBe(role) || !slices.ContainsFunc(names[i], expression.MatchString) {
				continue
			}
			if other, chosen := chosenBy[i]; chosen && roles[other] != role {
				return nil, usage.Errorf("roles in [model]: %q makes %s %v, and %q makes it %v", other, block.Name, roles[other], pattern, role)
			}
			changed.Blocks[i], chosenBy[i], matched = block.as(role), pattern, true
		}
		if !matched {
			return nil, l.unmatched(pattern, role)
		}
	}
	return &changed, nil
}

func (l *Layout) unmatched(pattern string, role Role) error {
	var choices []string
	for _, block := range l.Blocks {
		if block.canBe(role) {
			choices = append(choices, block.Name)
		}
	}
	return fmt.Errorf("roles in [model]: the pattern matches nothing that can be %v: %w", role, usage.Unknown("block", pattern, choices))
}

func (b Block) canBe(role Role) bool { return !b.Vector || role == Vector || role == Embedding }

// blockNames lists, for each block, its own name and those of its weight.
func (l *Layout) blockNames() (names [][]string) {
	aliases := map[string][]string{}
	for alias, first := range l.Aliases {
		aliases[first] = append(aliases[first], alias, strings.TrimSuffix(alias, ".weight"))
	}
	for i, weight := range l.Weights() {
		names = append(names, append([]string{l.Blocks[i].Name, weight.Name}, aliases[weight.Name]...))
	}
	return names
}

// as returns the block in another role. Only one that was a layer has inputs and signals.
func (b Block) as(role Role) Block {
	if role == Vector {
		return Block{Name: b.Name, Offset: b.Offset, Rows: b.Rows * b.Cols, Cols: 1, Vector: true, Positions: 1, Role: Vector}
	}
	b.Opaque = role != Embedding && (b.Opaque || !b.Affine())
	b.Role, b.Vector = role, false
	return b
}
