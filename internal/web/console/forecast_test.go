package console

import (
	"net/http"
	"testing"
	"time"

	"lapse/internal/config/access"
	"lapse/internal/order"
)

func TestAFormSetsTheDeadlineThatItShows(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("running"), newOrder("confirmed"), order.Confirm{ID: "confirmed"}, newOrder("closed"), order.Cancel{ID: "closed"})
	s.wait(10 * time.Minute)
	v := s.visitor()
	v.get("extend?id=running&id=confirmed").expect(http.StatusOK, "from 2030-01-02 12:25:00 UTC to 2030-01-02 12:45:00 UTC")
	for _, c := range []struct{ action, id, field, typed, want string }{
		{"extend", "running", "by", "1h", "13:30:00"},
		{"extend", "confirmed", "by", "1h", "13:10:00"},
		{"reopen", "closed", "timeout", " 5m", "12:15:00"},
		{"extend-all", "closed", "timeout", "3h", "15:10:00"},
	} {
		form := v.get(c.action+"?id="+c.id).form(c.field, c.typed, "within", "30m")
		form.Del("confirmed")
		v.send(http.MethodPost, c.action, form).expect(http.StatusOK, "The new deadline will be 2030-01-02 "+c.want).submit(c.action, c.field, c.typed, "within", "30m")
		if got := s.order(c.id).ExpiresAt.UTC().Format(time.TimeOnly); got != c.want {
			t.Errorf("%s showed %s, and set %s", c.action, c.want, got)
		}
	}
	v.get("cancel?id=running").lacks(`id="deadline"`)
}

func TestTheBannerNamesWhoPausedFirst(t *testing.T) {
	s := newSite(t, access.Keys{{Holder: access.Holder{Role: access.Admin, Name: "<b>小李"}, Secret: adminKey}}.With(access.Admin, viewerKey))
	named, unnamed := s.signedIn(adminKey), s.signedIn(viewerKey)
	named.get("pause").submit("pause")
	s.wait(time.Hour)
	unnamed.get("pause").submit("pause").expect(http.StatusOK, "Paused by <b>小李 at 2030-01-02 12:00:00 UTC").lacks("<b>小李")
	unnamed.get("resume").submit("resume").lacks("Paused by")
	unnamed.get("pause").submit("pause").expect(http.StatusOK, "Paused by an admin at 2030-01-02 13:00:00 UTC")
}

func TestRowsOfDeletedOrdersAreLeftOut(t *testing.T) {
	s := newSite(t, access.Keys{})
	s.do(newOrder("kept"))
	s.visitor().get("closure-rows?id=deleted&id=kept").expect(http.StatusOK, "kept").lacks("deleted")
}
