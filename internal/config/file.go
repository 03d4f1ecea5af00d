package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lapse/internal/config/access"
	"lapse/internal/input"
	"lapse/internal/notify"
	"lapse/internal/notify/webhook"
	"lapse/internal/order"
)

// maxEndpoints bounds what each event stores, and the work of a status call.
const maxEndpoints = 32

// addFile adds the named sets of the configuration file. The error gives the file, the line and the cause.
func (s *Settings) addFile(path string, endpointDefaults Endpoint) error {
	root, err := readDocument(path)
	if err != nil {
		return err
	}
	s.FileIsEmpty = root.syntax == nil
	sets := root.fields("keys", "policies", "endpoints", "providers", "limits", "sso")
	for _, entry := range sets["keys"].entries() {
		s.addKey(entry)
	}
	s.Rules.Policies = order.Policies{}
	for _, entry := range sets["policies"].entries() {
		s.Rules.Policies[order.PolicyName(idOf(entry))] = readPolicy(entry)
	}
	for _, entry := range sets["endpoints"].entries() {
		s.addEndpoint(entry, endpointDefaults)
	}
	for _, entry := range sets["providers"].entries() {
		s.addProvider(entry)
	}
	s.Rules.Limits = readLimits(sets["limits"])
	s.SSO = readSSO(sets["sso"])
	s.fileVariables = root.variables
	return root.err
}

// idOf is the name of a key or a policy, which follows the rules for ids.
func idOf(entry node) string {
	name, err := input.ParseID(entry.name)
	if err != nil {
		entry.fail("its name " + err.Error())
	}
	return name
}

var roles = map[string]access.Role{"api": access.API, "admin": access.Admin, "support": access.Support, "viewer": access.Viewer}

func (s *Settings) addKey(entry node) {
	fields := entry.fields("role", "key", "key_file")
	key := access.Key{
		Holder: access.Holder{Name: order.ActorName(idOf(entry)), Role: roles[read(fields["role"].required(), input.OneOf("api", "admin", "support", "viewer"))]},
		Secret: readSecretField(fields, "key", read, parseKey),
	}
	if i := slices.IndexFunc(s.Keys, func(other access.Key) bool { return other.Name != "" && other.Secret == key.Secret }); i >= 0 {
		entry.fail(fmt.Sprintf("has the same key as %s, so the two could not be told apart", s.Keys[i].Name))
	}
	s.Keys = append(s.Keys, key)
}

func readPolicy(entry node) order.Terms {
	fields := entry.fields("timeout", "grace", "remind_before", "payment_check", "part_payments")
	terms := order.Terms{
		Expires:      order.When{After: read(fields["timeout"], input.ParseTimeout)},
		Grace:        readOptional(fields["grace"], parseDelay),
		PaymentCheck: readOptional(fields["payment_check"], parseSwitch),
		PartPayments: readOptional(fields["part_payments"], parseSwitch),
	}
	for i, item := range fields["remind_before"].items() {
		terms.RemindBefore = read(item, func(label string) ([]order.Reminder, error) { return input.AddReminder(terms.RemindBefore, label) })
		if i == input.MaxReminders {
			item.fail(fmt.Sprintf("has more than %d entries", input.MaxReminders))
		}
	}
	return terms
}

// parseOrderCount is bounded because a customer's orders are read for each create.
var parseOrderCount = input.Between(1, 1000)

func readLimits(entry node) order.Limits {
	fields := entry.fields("pending_per_customer", "timeouts_per_customer")
	limits := order.Limits{PendingPerCustomer: int(read(fields["pending_per_customer"], parseOrderCount))}
	if timeouts := fields["timeouts_per_customer"]; timeouts.syntax != nil {
		fields = timeouts.fields("count", "within")
		limits.TimeoutsPerCustomer = int(read(fields["count"].required(), parseOrderCount))
		limits.TimeoutsWithin = read(fields["within"].required(), input.ParseTimeout)
	}
	return limits
}

// parseSwitch also takes True and FALSE, as YAML does.
func parseSwitch(text string) (bool, error) { return input.ParseBool(strings.ToLower(text)) }

// The name of an endpoint or a provider goes into paths, labels, Redis keys and comma lists.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

func checkName(entry node) {
	if !namePattern.MatchString(entry.name) {
		entry.fail("its name must be 1 to 64 letters, digits or any of _ . -, and start with a letter or a digit")
	}
}

func (s *Settings) addEndpoint(entry node, defaults Endpoint) {
	switch checkName(entry); {
	case entry.name == notify.DefaultEndpoint && defaults.URL != "":
		entry.fail("is the name of the endpoint that LAPSE_WEBHOOK_URL sets; keep one of the two")
	case len(s.Endpoints) == maxEndpoints:
		entry.fail(fmt.Sprintf("is one too many; the limit is %d endpoints", maxEndpoints))
	}
	fields := entry.fields("url", "url_file", "secrets", "secrets_file", "events", "retries", "concurrency")
	endpoint := Endpoint{
		Name: entry.name,
		Target: webhook.Target{
			URL:     readSecretField(fields, "url", read, parseOneURL),
			Secrets: readSecretField(fields, "secrets", readList, listOf(webhook.ParseSecret)),
		},
		Events:      listOr(fields["events"], parseEvents, order.EventTypes()),
		Retries:     listOr(fields["retries"], listOf(input.ParseTimeout), defaults.Retries),
		Concurrency: cmp.Or(int(read(fields["concurrency"], parseConcurrency)), defaults.Concurrency),
	}
	if len(endpoint.Secrets) == 0 {
		fields["secrets"].fail("is empty; it needs one such as " + secretExample)
	}
	s.Endpoints = append(s.Endpoints, endpoint)
}

// listOr refuses an empty list, which could mean none or all.
func listOr[T any](n node, parse func(string) ([]T, error), fallback []T) []T {
	if n.syntax == nil {
		return fallback
	}
	list := readList(n, parse)
	if len(list) == 0 {
		n.fail("is empty; leave it out for the default")
	}
	return list
}
