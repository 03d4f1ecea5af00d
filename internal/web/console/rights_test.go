package console

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"lapse/internal/order"
)

// whoMay lists every route under those who may use it. It must not be derived from the table of rights.
var whoMay = map[string]string{
	"anyone":               "../admin console.css theme.css console.js icon.svg language sign-in sign-out sso sso-return",
	"viewer admin":         "reports report.csv timeouts.csv ledger ledger.csv",
	"viewer support admin": "./ closures closure-rows search order payments deliveries stock item api banners",
	"support admin":        "extend cancel reopen confirm resolve refund close-trade",
	"admin":                "give-up match dismiss pause resume extend-all set-stock replay replay-all test-endpoint",
}

var keyOfRole = map[string]string{"viewer": viewerKey, "support": supportKey, "admin": adminKey}

func usersOf(t *testing.T, route string) []string {
	t.Helper()
	for users, routes := range whoMay {
		if slices.Contains(strings.Fields(routes), route) {
			return strings.Fields(users)
		}
	}
	t.Fatalf("whoMay does not list the route %q", route)
	return nil
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	s := newSite(t, allKeys)
	name := strings.NewReplacer("/admin/", "", "/admin", "../admin")
	for _, route := range New(s.config).(*gin.Engine).Routes() {
		page := name.Replace(route.Path)
		if page == "" {
			page = "./"
		}
		users := usersOf(t, page)
		call := func(v *visitor) reply {
			form := v.get("sign-in").form("key", adminKey)
			form.Del("confirmed")
			return v.send(route.Method, page, form)
		}
		if users[0] == "anyone" {
			if r := call(s.visitor()); r.status != http.StatusOK && r.status != http.StatusBadRequest {
				t.Errorf("%s %s: a stranger got %d", route.Method, page, r.status)
			}
			continue
		}
		if r := call(s.visitor()); !strings.HasPrefix(r.address, "sign-in") {
			t.Errorf("%s %s: a stranger reached %q", route.Method, page, r.address)
		}
		for role, key := range keyOfRole {
			r := call(s.signedIn(key))
			if (r.status == http.StatusForbidden) == slices.Contains(users, role) || r.status >= 500 || strings.HasPrefix(r.address, "sign-in") {
				t.Errorf("%s %s: %s got %d at %q", route.Method, page, role, r.status, r.address)
			}
		}
	}
}

var linkedRoute = regexp.MustCompile(`(?:href|action)="([a-z.-]+)["?]`)

func TestEachRoleIsOfferedWhatItMayUse(t *testing.T) {
	s := newSite(t, allKeys)
	s.do(
		newOrder("A"), order.AddTrade{ID: "A", NewTrade: order.NewTrade{TradeKey: order.TradeKey{Provider: "pay", Reference: "t"}}},
		newOrder("B"), order.Cancel{ID: "B"}, order.Pay{ID: "B", PaymentID: "p"},
	)
	admin := s.signedIn(adminKey)
	admin.get("set-stock").submit("set-stock", "sku", "tea", "total", "5")
	admin.get("pause").submit("pause")
	for role, key := range keyOfRole {
		v, offered := s.signedIn(key), map[string]bool{}
		for _, page := range append(slices.Clone(pages), "order?id=A", "order?id=B", "item?sku=tea") {
			for _, link := range linkedRoute.FindAllStringSubmatch(v.get(page).body, -1) {
				offered[link[1]] = true
			}
		}
		for route := range offered {
			if users := usersOf(t, route); users[0] != "anyone" && !slices.Contains(users, role) {
				t.Errorf("%s is offered %s", role, route)
			}
		}
		for _, route := range strings.Fields("reports extend cancel confirm reopen resolve close-trade resume extend-all set-stock") {
			if slices.Contains(usersOf(t, route), role) && !offered[route] {
				t.Errorf("%s is not offered %s", role, route)
			}
		}
	}
}

func TestSupportActsOnOrdersAndAViewerDoesNot(t *testing.T) {
	s := newSite(t, allKeys)
	s.do(newOrder("A"))
	s.signedIn(viewerKey).get("./").expect(http.StatusOK, "Read-only").
		submit("cancel", "id", "A", "if_version", "1").expect(http.StatusForbidden, "A viewer cannot")
	support := s.signedIn(supportKey)
	support.get("./").submit("pause").expect(http.StatusForbidden, "Support can read orders").lacks(`id="paused"`)
	support.get("cancel?id=A").submit("cancel", "if_version", "1").expect(http.StatusOK, "Support")
	if s.order("A").Status != order.Closed {
		t.Error("support could not cancel")
	}
}
