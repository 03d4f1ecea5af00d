package access

import "slices"

// SSO is how people sign in to the console at an OpenID Connect provider.
type SSO struct {
	Issuer, ClientID, ClientSecret string
	// RedirectURL is empty if it is to follow from the address of the sign-in page.
	RedirectURL string
	// Scopes is empty if they are to follow from what the provider offers.
	Scopes      []string
	GroupsClaim string
	// Roles gives each listed group its role.
	Roles map[string]Role
}

// RoleOf is the role that has the rights of all the groups.
func (s *SSO) RoleOf(groups []string) (role Role) {
	for _, group := range groups {
		role = max(role, s.Roles[group])
	}
	if role == Support && slices.ContainsFunc(groups, func(group string) bool { return s.Roles[group] == Viewer }) {
		return SupportAndViewer
	}
	return role
}

// Listed keeps those of the groups that have a role, each once.
func (s *SSO) Listed(groups []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(groups))), func(group string) bool { return s.Roles[group] == Nobody })
}
