package sso

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"lapse/internal/input"
	"lapse/internal/order"
)

// Person is who the provider says has signed in.
type Person struct {
	// Subject is the provider's own id, which tells apart two people of one name.
	Subject string
	Name    order.ActorName
	// Groups is nil if the provider has not sent their claim.
	Groups []string
}

// claims is left undecoded, because the settings name the one that holds the groups.
type claims map[string]json.RawMessage

// find is nil for an absent claim. Dots lead into objects, as in realm_access.roles, unless they are part of a name.
func (c claims) find(name string) json.RawMessage {
	outer, inner, isPath := strings.Cut(name, ".")
	var nested claims
	if c[name] == nil && isPath && json.Unmarshal(c[outer], &nested) == nil {
		return nested.find(inner)
	}
	return c[name]
}

func (c claims) person(subject, groupsClaim string) (Person, error) {
	person := Person{Subject: subject, Name: c.name()}
	var only string
	switch groups := c.find(groupsClaim); {
	case groups == nil || json.Unmarshal(groups, &person.Groups) == nil:
	case json.Unmarshal(groups, &only) == nil: // Some providers write a list of one so.
		person.Groups = []string{only}
	default:
		return Person{}, fmt.Errorf("the claim %s is not a list of names", groupsClaim)
	}
	return person, nil
}

func (c claims) name() order.ActorName {
	for _, claim := range []string{"name", "preferred_username", "email", "sub"} {
		var text string
		if json.Unmarshal(c[claim], &text) == nil && storable(text) != "" {
			return order.ActorName(storable(text))
		}
	}
	return ""
}

// storable holds a name, which its owner may have chosen, to the rules for a key's name.
func storable(name string) string {
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return strings.TrimSpace(strings.ToValidUTF8(name[:min(len(name), input.MaxIDBytes)], ""))
}
