package console

import (
	"context"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"lapse/internal/config/access"
	"lapse/internal/input"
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
	sso     *access.SSO // as it was when the request came; nil if it is off
	isHTTPS bool
	// address, if set, is the page that this one stands for.
	address string
	// isQuestion is true of a POST whose path also asks on GET.
	isQuestion bool
	// instead is where to lead, if the page turns out to have nothing to show.
	instead string
}

// handler either replies or returns the error to reply with.
type handler func(v *visit) error

func (c *console) serve(handle handler) gin.HandlerFunc {
	return func(g *gin.Context) {
		ctx, cancel := context.WithTimeout(g.Request.Context(), queryTimeout)
		defer cancel()
		v := &visit{console: c, request: g.Request, writer: g.Writer, ctx: ctx, values: g.Request.URL.Query()}
		v.sso, v.isHTTPS = c.SSO(), overHTTPS(g.Request)
		v.locale, v.holder = v.chooseLocale(), v.sessionHolder()
		err := v.readForm()
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

func (v *visit) readForm() error {
	if v.request.Method != http.MethodPost {
		return nil
	}
	v.request.Body = http.MaxBytesReader(v.writer, v.request.Body, maxFormBytes)
	if v.request.ParseForm() != nil {
		return &failure{http.StatusBadRequest, "error.bad_form"}
	}
	v.values = v.request.PostForm
	return nil
}

func asQuestion(next handler) handler {
	return func(v *visit) error {
		v.isQuestion = true
		return next(v)
	}
}

// redirect avoids [http.Redirect], which would make the location absolute.
func (v *visit) redirect(location string) error {
	v.writer.Header().Set("Location", location)
	v.writer.WriteHeader(http.StatusSeeOther)
	return nil
}

// here is the page to come back to after signing in, switching language or Back. For a POST, it is one that changes nothing.
func (v *visit) here() string {
	if v.address != "" {
		return v.address
	}
	name := strings.TrimPrefix(v.request.URL.Path, directory)
	if v.request.Method != http.MethodPost {
		return localPage((&url.URL{Path: name, RawQuery: v.request.URL.RawQuery}).String())
	}
	typed := maps.Clone(v.values)
	maps.DeleteFunc(typed, func(field string, _ []string) bool {
		return field == "token" || field == "confirmed" || field == "if_version"
	})
	if again := localPage(name + "?" + typed.Encode()); v.isQuestion && len(again) <= maxAddress {
		return again
	}
	return v.back()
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

// liftDeadlines is for a job whose length follows the number of rows.
func (v *visit) liftDeadlines() {
	v.ctx = v.request.Context()
	// A writer that cannot do this has no deadlines to lift.
	controller := http.NewResponseController(v.writer)
	_, _ = controller.SetReadDeadline(time.Time{}), controller.SetWriteDeadline(time.Time{})
}
