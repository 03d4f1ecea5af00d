package console

import (
	"context"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"lapse/internal/input"
	"lapse/internal/web/access"
	"lapse/internal/web/messages"
)

// visit is one request.
type visit struct {
	*console
	*locale
	request *http.Request
	writer  http.ResponseWriter
	ctx     context.Context // bounded by queryTimeout
	values  url.Values      // the query, or the form of a POST
	holder  access.Holder
}

// handler either replies or returns the error to reply with.
type handler func(v *visit) error

func (c *console) serve(handle handler) gin.HandlerFunc {
	return func(g *gin.Context) {
		ctx, cancel := context.WithTimeout(g.Request.Context(), queryTimeout)
		defer cancel()
		v := &visit{console: c, request: g.Request, writer: g.Writer, ctx: ctx, values: g.Request.URL.Query()}
		v.locale, v.holder = v.chooseLocale(), v.sessionHolder()
		if err := handle(v); err != nil {
			v.fail(err)
		}
	}
}

// redirect avoids [http.Redirect], which would make the location absolute.
func (v *visit) redirect(location string) error {
	v.writer.Header().Set("Location", location)
	v.writer.WriteHeader(http.StatusSeeOther)
	return nil
}

// here is the page to come back to after signing in or switching language.
func (v *visit) here() string {
	if v.request.Method == http.MethodPost {
		return v.back()
	}
	name := strings.TrimPrefix(v.request.URL.Path, directory)
	return localPage((&url.URL{Path: name, RawQuery: v.request.URL.RawQuery}).String())
}

func (v *visit) back() string { return localPage(v.values.Get("back")) }

// localPage lets through only pages of this directory, so that no link can use
// the console to redirect elsewhere.
func localPage(target string) string {
	name, query, _ := strings.Cut(strings.TrimPrefix(target, "./"), "?")
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") != "" {
		return "./"
	}
	if values, _ := url.ParseQuery(query); len(values) > 0 {
		return "./" + name + "?" + values.Encode()
	}
	return "./" + name
}

// fields picks the named values. A blank one counts as absent.
func (v *visit) fields(names ...string) *input.Fields { return input.FromValues(v.pick(names...)) }

func (v *visit) pick(names ...string) url.Values {
	picked := url.Values{}
	for _, name := range names {
		if text := strings.TrimSpace(v.values.Get(name)); text != "" {
			picked.Set(name, text)
		}
	}
	return picked
}

// done leaves a message for the next page, and goes back to where the action began.
func (v *visit) done(message string, count int64) error {
	v.setCookie(noticeCookie, message+":"+strconv.FormatInt(count, 10), noticeLife)
	return v.redirect(v.back())
}

func (v *visit) takeNotice() template.HTML {
	message, number, found := strings.Cut(v.cookie(noticeCookie), ":")
	if !found || v.request.Header.Get("X-Refresh") != "" {
		return ""
	}
	v.clearCookie(noticeCookie)
	count, err := strconv.ParseInt(number, 10, 64)
	if err != nil || !strings.HasPrefix(message, "done.") || !messages.Has(message) {
		return ""
	}
	return v.say(message, count)
}
