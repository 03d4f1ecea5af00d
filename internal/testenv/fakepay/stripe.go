package fakepay

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The merchant's secrets at Stripe.
const (
	StripeKey           = "sk_test_4fakepay0merchant"
	StripeWebhookSecret = "whsec_fakepay0endpoint"
)

// object is JSON that a fake sends.
type object map[string]any

type stripe struct {
	replies map[string]*httptest.ResponseRecorder // by idempotency key
}

func (*stripe) settings() string {
	return fmt.Sprintf("type: stripe, api_key: %s, webhook_secrets: [whsec_retired, %s]", StripeKey, StripeWebhookSecret)
}

func (*stripe) read(r *http.Request, body []byte) (call Call, authentic bool) {
	form, _ := url.ParseQuery(string(body) + "&" + r.URL.RawQuery)
	path := strings.Split(strings.Replace(r.URL.Path, "/checkout", "", 1)+"//", "/")
	switch isPost := r.Method == http.MethodPost; {
	case path[2] == "refunds" && isPost:
		call = Call{Op: MakeRefund, Trade: form.Get("payment_intent")}
	case path[2] == "refunds":
		call = Call{Op: FindRefund, Trade: form.Get("payment_intent")}
	case isPost && path[3] == "":
		call = Call{Op: OpenTrade, Trade: map[string]string{"sessions": "cs_test_", "payment_intents": "pi_"}[path[2]] + rand.Text()[:20]}
	case isPost && path[4] == "capture":
		call = Call{Op: Capture, Trade: path[3]}
	case isPost:
		call = Call{Op: Close, Trade: path[3]}
	default:
		call = Call{Op: Query, Trade: cmp.Or(path[3], form.Get("payment_intent"))}
	}
	return call, r.Header.Get("Authorization") == "Bearer "+StripeKey
}

// openAtStripe takes a request for an intent, or for a session with one line.
func (t *Trade) openAtStripe(form url.Values) bool {
	const line = "line_items[0][price_data]"
	amount, _ := strconv.ParseInt(form.Get("amount")+form.Get(line+"[unit_amount]"), 10, 64)
	t.Description, t.ReturnURL = form.Get("description")+form.Get(line+"[product_data][name]"), form.Get("success_url")
	if amount < 50 || t.Reference != t.PaymentID && (form.Get("mode") != "payment" || t.Description == "" || t.ReturnURL == "") {
		return false
	}
	t.State, t.Amount, t.Currency = Open, amount, strings.ToUpper(form.Get("currency")+form.Get(line+"[currency]"))
	t.ClientReference, t.OrderID = form.Get("client_reference_id"), form.Get("metadata[order_id]")
	t.Manual = form.Get("capture_method")+form.Get("payment_intent_data[capture_method]") == "manual"
	return true
}

// firstBody is a header that keeps a reply's request.
const firstBody = "Fake-First-Body"

// answer replays the first reply under an idempotency key, even a 500.
func (s *stripe) answer(w http.ResponseWriter, call Call, t *Trade, fault Fault) {
	key := call.Request.Header.Get("Idempotency-Key")
	reply := s.replies[key]
	if reply != nil && reply.Header().Get(firstBody) != string(call.Body) {
		http.Error(w, `{"error": {"type": "idempotency_error", "message": "The key was first used with other parameters."}}`, http.StatusBadRequest)
		return
	}
	if reply == nil {
		reply = httptest.NewRecorder()
		reply.Header().Set(firstBody, string(call.Body))
		status, body := stripeAnswer(call, t, fault)
		reply.WriteHeader(status)
		if _, _ = reply.Write(must(json.Marshal(body))); key != "" && fault != Limited && fault != Denied {
			s.replies[key] = reply
		}
	}
	replay(w, reply)
}

func stripeAnswer(call Call, t *Trade, fault Fault) (int, object) {
	failure := func(status int, code, message string) (int, object) {
		return status, object{"error": object{"type": "invalid_request_error", "code": code, "message": message}}
	}
	form, _ := url.ParseQuery(string(call.Body) + "&" + call.Request.URL.RawQuery)
	asSession := strings.Contains(call.Request.URL.Path, "/sessions")
	switch {
	case fault == Denied:
		return failure(http.StatusUnauthorized, "", "Invalid API Key provided: "+strings.TrimPrefix(call.Request.Header.Get("Authorization"), "Bearer "))
	case fault == Down:
		return http.StatusInternalServerError, object{"error": object{"type": "api_error", "message": "Something went wrong."}}
	case fault == Limited:
		return failure(http.StatusTooManyRequests, "rate_limit", "Too many requests.")
	case asSession && form.Has("payment_intent") && (t == nil || t.Reference == t.PaymentID):
		return http.StatusOK, object{"object": "list", "data": []object{}, "has_more": false}
	case t == nil:
		return failure(http.StatusNotFound, "resource_missing", "No such object: "+call.Trade)
	case call.Op == OpenTrade:
		if fault == Refused || !t.openAtStripe(form) {
			return failure(http.StatusBadRequest, "amount_too_small", "The amount must be at least 50 cents, and a session needs a mode, a name and a success_url.")
		}
	case call.Op == Capture && t.State != Authorised:
		return failure(http.StatusBadRequest, "payment_intent_unexpected_state", "It is "+string(t.State))
	case call.Op == Capture && fault == Refused:
		t.State, t.Released = Closed, true
		return failure(http.StatusPaymentRequired, "card_declined", "The card was declined.")
	case call.Op == Capture:
		t.State, t.PaidAt = Paid, time.Now()
	case call.Op == FindRefund:
		refunds := []object{}
		for _, refund := range slices.Backward(t.Refunds) {
			refunds = append(refunds, stripeRefund(*t, refund))
		}
		if t.Uncaptured > 0 && !t.Basil {
			refunds = append(refunds, stripeRefund(*t, Refund{byHand + "released", t.Uncaptured, RefundSucceeded}))
		}
		return http.StatusOK, object{"object": "list", "data": refunds, "has_more": false}
	case call.Op == MakeRefund && (fault == Refused || t.State != Paid || t.Disputed):
		return failure(http.StatusBadRequest, "charge_disputed", "This charge has been charged back.")
	case call.Op == MakeRefund:
		amount, _ := strconv.ParseInt(form.Get("amount"), 10, 64)
		return http.StatusOK, stripeRefund(*t, t.addRefund(form.Get("metadata[lapse_refund]"), amount, fault))
	case call.Op == Close && !asSession && t.State == Authorised && fault != Refused:
		t.State, t.Released = Closed, true
	case call.Op == Close && !asSession && t.Reference != t.PaymentID:
		return failure(http.StatusBadRequest, "", "You cannot perform this action on PaymentIntents created by Checkout.")
	case call.Op == Close && (fault == Refused || t.State != Open && (asSession || t.State != Failed && t.State != Transfer)):
		return failure(http.StatusBadRequest, map[bool]string{false: "payment_intent_unexpected_state"}[asSession], "It is "+string(t.State))
	case call.Op == Close:
		t.State = Closed
	case form.Has("payment_intent"):
		return http.StatusOK, object{"object": "list", "data": []object{stripeSession(*t, "")}, "has_more": false}
	}
	if asSession {
		session := stripeSession(*t, form.Get("expand[0]"))
		if t.State == Open {
			session["url"] = buyerURL(call, t)
		}
		return http.StatusOK, session
	}
	return http.StatusOK, stripeIntent(*t, form.Get("expand[0]"))
}

func stripeSession(t Trade, expand string) object {
	session := object{
		"id": t.Reference, "object": "checkout.session", "mode": "payment", "status": "complete", "payment_status": "unpaid", "payment_intent": t.PaymentID,
		"amount_subtotal": t.Amount - t.Adjustment, "amount_total": t.Amount, "currency": strings.ToLower(t.Currency),
		"client_reference_id": orNull(t.ClientReference), "recovered_from": orNull(t.RecoveredFrom), "metadata": stripeMetadata(t),
	}
	if rest, expanded := strings.CutPrefix(expand, "payment_intent"); expanded {
		session["payment_intent"] = stripeIntent(t, strings.TrimPrefix(rest, "."))
	}
	switch {
	case t.State == Open:
		session["status"], session["payment_intent"] = "open", nil
	case t.State == Closed && !t.Released:
		session["status"], session["payment_intent"] = "expired", nil
	case t.State == Paid && t.Amount == 0:
		session["payment_status"], session["payment_intent"] = "no_payment_required", nil
	case t.State == Paid:
		session["payment_status"] = "paid"
	}
	if t.Setup {
		maps.Copy(session, object{"mode": "setup", "payment_status": "no_payment_required", "payment_intent": nil, "amount_subtotal": nil, "amount_total": nil, "currency": nil})
	}
	return session
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func stripeMetadata(t Trade) object {
	if t.OrderID == "" {
		return object{}
	}
	return object{"order_id": t.OrderID}
}

func stripeIntent(t Trade, expand string) object {
	intent := object{
		"id": t.PaymentID, "object": "payment_intent", "amount": t.Amount, "amount_received": 0, "currency": strings.ToLower(t.Currency),
		"metadata": stripeMetadata(t), "client_secret": t.PaymentID + "_secret_fake", "next_action": nil, "latest_charge": nil,
		"status": map[State]string{
			Open: "requires_payment_method", Failed: "requires_payment_method", Paying: "processing", Voucher: "requires_action", Transfer: "requires_action",
			Authorised: "requires_capture", Paid: "succeeded", Closed: "canceled",
		}[t.State],
	}
	switch t.State {
	case Voucher:
		intent["next_action"] = object{"type": "boleto_display_details", "boleto_display_details": object{"number": "0101"}}
	case Transfer:
		intent["next_action"] = object{"type": "display_bank_transfer_instructions", "display_bank_transfer_instructions": object{"reference": "AB12"}}
	case Paid:
		intent["amount_received"] = t.Amount - t.Uncaptured
		fallthrough
	case Paying, Authorised:
		if intent["latest_charge"] = t.ChargeID(); expand == "latest_charge" {
			intent["latest_charge"] = stripeCharge(t)
		}
	}
	return intent
}

// In the API versions before 2025-03-31, what a capture leaves out counts as refunded.
func stripeCharge(t Trade) object {
	captured, refunded := t.Amount-t.Uncaptured, t.Refunded()+t.Uncaptured
	if t.Basil {
		refunded = t.Refunded()
	}
	if t.State != Paid {
		captured, refunded = 0, 0
	}
	return object{
		"id": t.ChargeID(), "object": "charge", "payment_intent": t.PaymentID, "created": cmp.Or(t.PaidAt, time.Now()).Unix(), "currency": strings.ToLower(t.Currency),
		"amount": t.Amount, "captured": t.State == Paid, "amount_captured": captured, "amount_refunded": refunded, "refunded": refunded >= t.Amount,
		"disputed": t.Disputed, "metadata": stripeMetadata(t),
	}
}

func stripeRefund(t Trade, r Refund) object {
	refund := object{"id": "re_" + r.Key, "object": "refund", "payment_intent": t.PaymentID, "amount": r.Amount, "currency": strings.ToLower(t.Currency), "status": r.State}
	if !strings.HasPrefix(r.Key, byHand) {
		refund["metadata"] = object{"lapse_refund": r.Key}
	}
	if r.State == RefundFailed {
		refund["failure_reason"] = "expired_or_canceled_card"
	}
	return refund
}

func (*stripe) notice(t Trade, aboutRefund bool, flaw Flaw) Notice {
	about, eventType := stripeIntent(t, ""), "payment_intent."+map[State]string{
		Open: "created", Paying: "processing", Voucher: "requires_action", Transfer: "requires_action", Authorised: "amount_capturable_updated", Failed: "payment_failed", Paid: "succeeded", Closed: "canceled",
	}[t.State]
	switch {
	case aboutRefund && t.Disputed:
		about = object{"id": "du_1", "object": "dispute", "charge": t.ChargeID(), "payment_intent": t.PaymentID, "amount": t.Amount, "currency": strings.ToLower(t.Currency), "status": "needs_response"}
		eventType = "charge.dispute.created"
	case aboutRefund && t.Refunded()+t.Uncaptured > 0:
		about, eventType = stripeCharge(t), "charge.refunded"
	case aboutRefund:
		about, eventType = stripeRefund(t, t.Refunds[len(t.Refunds)-1]), "refund.failed"
	case t.Reference != t.PaymentID && !t.Released: // A session sends no event when its authorisation ends.
		about = stripeSession(t, "")
		eventType = "checkout.session." + cmp.Or(map[State]string{Failed: "async_payment_failed", Closed: "expired"}[t.State], "completed")
	}
	created := cmp.Or(t.PaidAt, time.Now()).Unix()
	// The version is neither the SDK's nor any other that it would take.
	event := object{"id": "evt_1", "object": "event", "api_version": "2020-08-27", "type": eventType, "created": created, "livemode": false, "data": object{"object": about}}
	if t.Basil {
		event["api_version"] = "2025-03-31.basil"
	}
	if flaw == Foreign {
		event["account"] = "acct_other"
	}
	body, now := must(json.Marshal(event)), time.Now().Unix()
	mac := hmac.New(sha256.New, []byte(map[bool]string{false: StripeWebhookSecret, true: "whsec_guess"}[flaw == Forged]))
	fmt.Fprintf(mac, "%d.%s", now, body)
	return Notice{http.Header{"Stripe-Signature": {fmt.Sprintf("t=%d,v1=%064d,v1=%x", now, 0, mac.Sum(nil))}, "Content-Type": {"application/json"}}, body}
}
