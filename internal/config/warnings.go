package config

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"lapse/internal/notify"
	"lapse/internal/store/database"
)

// secondURL does not match a URL in a query, which follows an equals sign.
var secondURL = regexp.MustCompile(`[,;\s]https?://`)

// Warnings lists what is allowed, but probably not meant. None quotes a value.
func (s Settings) Warnings() (warnings []string) {
	warnIf := func(condition bool, warning string) {
		if condition {
			warnings = append(warnings, warning)
		}
	}
	warnIf(s.Keys.Guessable(), "A key has under 16 characters, and could be guessed; make one with lapse keygen")
	warnIf(s.Keys.HasTwoRoles(), "A key is listed under two roles, and gets the weaker one; give each role a key of its own")
	warnIf(os.Getenv("DATABASE_URL") != "" && database.KindOf(s.DatabaseURL) == database.SQLite,
		"DATABASE_URL is set, but Lapse does not read it and is using SQLite; to use that database, set LAPSE_DATABASE_URL")
	for _, endpoint := range s.Endpoints {
		setting := "The url of the endpoint " + endpoint.Name
		if endpoint.Name == notify.DefaultEndpoint {
			setting = "LAPSE_WEBHOOK_URL"
		}
		warnIf(secondURL.MatchString(endpoint.URL),
			setting+" seems to hold two URLs, but is called as one; give each receiver an endpoint in the file that LAPSE_CONFIG names")
	}
	warnIf(secondURL.MatchString(s.PaymentCheck.URL),
		"LAPSE_PAYMENT_CHECK_URL seems to hold two URLs, but is called as one; keep one")
	warnIf(!s.TestMode && s.CatchupDelay == 0 && s.PaymentCheck.URL == "" && len(s.Providers) == 0,
		"An order that is paid during an outage may close before Lapse hears of the payment; set LAPSE_CATCHUP_DELAY or LAPSE_PAYMENT_CHECK_URL")
	return warnings
}

// serviceLink matches what Kubernetes sets in every pod for a service whose name starts with lapse.
var serviceLink = regexp.MustCompile(`^\w*(_SERVICE_(HOST|PORT\w*)=|_PORT=tcp://|_PORT_\d+_TCP\w*=)`)

// UnknownVariables warns of each LAPSE_ variable in environ whose name is not among the known.
func UnknownVariables(environ, known []string) (warnings []string) {
	for _, variable := range environ {
		name, _, _ := strings.Cut(variable, "=")
		upper := strings.ToUpper(name)
		if !strings.HasPrefix(upper, "LAPSE_") || slices.Contains(known, name) || serviceLink.MatchString(variable) {
			continue
		}
		nearest := slices.MinFunc(known, func(a, b string) int {
			return cmp.Compare(levenshtein.ComputeDistance(upper, a), levenshtein.ComputeDistance(upper, b))
		})
		warnings = append(warnings, fmt.Sprintf("%s is not a setting, and is ignored; the nearest is %s", name, nearest))
	}
	return warnings
}
