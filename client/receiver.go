package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// maxCallBytes is well above the largest batch of payment checks.
const maxCallBytes = 4 << 20

// Receiver makes the handlers that Lapse calls. They answer 401 to a wrong signature, or one that is over five minutes old.
type Receiver struct {
	// Log hears of each error from your functions. Nil is [slog.Default].
	Log       *slog.Logger
	verifiers []*standard.Webhook
}

// NewReceiver takes the whsec_ secret. Give both while you replace it.
func NewReceiver(secrets ...string) (*Receiver, error) {
	r := &Receiver{}
	for _, secret := range secrets {
		verifier, err := standard.NewWebhook(secret)
		if err != nil || strings.TrimPrefix(secret, "whsec_") == "" {
			return nil, errors.New("a webhook secret must be whsec_ and then a key in base64")
		}
		r.verifiers = append(r.verifiers, verifier)
	}
	if len(secrets) == 0 {
		return nil, errors.New("no webhook secret was given")
	}
	return r, nil
}

// ErrRejected, wrapped in a webhook's error, says that just this event is at fault. Lapse then does not hold back the others.
var ErrRejected = errors.New("the event is rejected")

// Webhooks calls handle for each event. If that returns an error, Lapse sends the event again.
// Events can repeat and overtake each other, so drop ids that you have seen, and follow the highest version.
func (r *Receiver) Webhooks(handle func(context.Context, Event) error) http.Handler {
	return verified(r, func(w http.ResponseWriter, request *http.Request, event Event) {
		if err := handle(request.Context(), event); errors.Is(err, ErrRejected) {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		} else if err != nil {
			r.logFailure(string(event.Type), event.Data.Order, err)
			http.Error(w, "the shop could not handle the event; its log has the cause", http.StatusInternalServerError)
		}
	})
}

// verified lets only Lapse in, and answers its test message.
func verified[Message any](r *Receiver, handle func(http.ResponseWriter, *http.Request, Message)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxCallBytes))
		if err != nil || !slices.ContainsFunc(r.verifiers, func(v *standard.Webhook) bool { return v.Verify(body, request.Header) == nil }) {
			http.Error(w, "the signature does not match", http.StatusUnauthorized)
			return
		}
		var envelope struct{ Type string }
		var message Message
		if err := cmp.Or(json.Unmarshal(body, &envelope), json.Unmarshal(body, &message)); err != nil {
			http.Error(w, fmt.Sprint("the body cannot be read: ", err), http.StatusBadRequest)
		} else if envelope.Type != "test" {
			handle(w, request, message)
		}
	}
}

func (r *Receiver) logFailure(call string, order Order, err error) {
	cmp.Or(r.Log, slog.Default()).Error("A call from Lapse failed, and will come again", "call", call, "order", order.ID, "error", err)
}
