package web

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"lapse/internal/config/access"
	"lapse/internal/order"
)

// authorize returns the caller's role, and who to record as the cause of any change.
func (a *api) authorize(c *gin.Context, right access.Right) (access.Role, order.Actor, error) {
	key := access.BearerKey(c.Request.Header)
	switch holder := a.Keys.Holder(key); {
	case holder.Role == access.Nobody && key == "":
		return access.Nobody, order.Actor{}, errNoKey
	case holder.Role == access.Nobody:
		return access.Nobody, order.Actor{}, errWrongKey
	case !holder.Role.May(right):
		return access.Nobody, order.Actor{}, errTooWeak[holder.Role]
	case holder.Role == access.API, holder.Role == access.Guest && access.API.May(right):
		return holder.Role, order.ByAPI.Named(holder.Name), nil
	default:
		return holder.Role, order.ByAdmin.Named(holder.Name), nil
	}
}

// errTooWeak is the refusal for each role that lacks some right.
var errTooWeak = map[access.Role]error{
	access.Viewer:  newProblem(http.StatusForbidden, "forbidden", "A viewer key can only read."),
	access.Support: newProblem(http.StatusForbidden, "forbidden", "A support key can only read orders, and extend, cancel, confirm, reopen, resolve or refund them."),
	access.API:     newProblem(http.StatusForbidden, "forbidden", "This route needs an admin key."),
}

// audit logs who did something that may leave no event.
func (a *api) audit(r request, what string, details ...any) {
	a.requestLog(r.gin).Info(what, append(details, "peer", r.gin.Request.RemoteAddr, "actor_name", string(r.actor.Name))...)
}
