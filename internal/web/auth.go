package web

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"lapse/internal/order"
	"lapse/internal/web/access"
)

// localOnly stands in for keys when there are none.
func (a *api) localOnly(c *gin.Context) {
	if err := access.CheckLocal(c.Request, a.originsFor(c.Request)); err != nil {
		a.fail(c, newProblem(http.StatusForbidden, "local_only",
			"With no keys set, Lapse serves only local callers. This request is refused because "+
				err.Error()+". Set LAPSE_API_KEYS to serve other callers."))
	}
}

// authorize returns the caller's role, and who to record as the cause of any change.
func (a *api) authorize(c *gin.Context, action access.Action) (access.Role, order.Actor, error) {
	role := access.Local
	if !a.Keys.Empty() {
		key := access.BearerKey(c.Request.Header)
		if key == "" {
			return access.Nobody, "", errNoKey
		}
		role = a.keyring.Role(key)
	}
	switch {
	case role == access.Nobody:
		return access.Nobody, "", errWrongKey
	case !role.May(action) && role == access.Viewer:
		return access.Nobody, "", errReadOnly
	case !role.May(action):
		return access.Nobody, "", errAdminOnly
	case role == access.Admin || action.Admin:
		return role, order.ByAdmin, nil
	default:
		return role, order.ByAPI, nil
	}
}
