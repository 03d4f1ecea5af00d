package fakepay

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The merchant's credentials at PayPal.
const PayPalClientID, PayPalSecret = "AfakepayClient", "EfakepaySecret"

type paypal struct {
	replies map[string]*httptest.ResponseRecorder // by request id

	mu    sync.Mutex
	token string
}

func (*paypal) settings() string {
	return fmt.Sprintf("type: paypal, client_id: %s, client_secret: %s", PayPalClientID, PayPalSecret)
}

func (p *paypal) currentToken() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.token
}

func (p *paypal) read(r *http.Request, body []byte) (call Call, authentic bool) {
	path := strings.Split(r.URL.Path+"///", "/")
	switch id, secret, _ := r.BasicAuth(); {
	case r.URL.Path == "/v1/oauth2/token":
		return Call{Op: Authenticate}, id == PayPalClientID && secret == PayPalSecret && string(body) == "grant_type=client_credentials"
	case r.URL.Path == "/v1/customer/disputes":
		call = Call{Op: FindDispute, Trade: r.URL.Query().Get("disputed_transaction_id")}
	case r.Method == http.MethodGet:
		call = Call{Op: Query, Trade: path[4]}
	case path[4] == "":
		call = Call{Op: OpenTrade, Trade: rand.Text()[:17]}
	default:
		call = Call{Op: map[string]Op{"capture": Capture, "refund": MakeRefund}[path[5]], Trade: path[4]}
	}
	isJSON := r.Method == http.MethodGet || r.Header.Get("Content-Type") == "application/json"
	return call, isJSON && r.Header.Get("Authorization") == "Bearer "+p.currentToken()
}

// answer replays a decline too, since the documents do not say that it would not.
func (p *paypal) answer(w http.ResponseWriter, call Call, t *Trade, fault Fault) {
	key := call.Request.Header.Get("PayPal-Request-Id")
	reply := p.replies[key]
	if reply == nil || fault == Denied || fault == Down || fault == Limited {
		reply = httptest.NewRecorder()
		status, body := p.answerAnew(call, t, fault)
		reply.Header().Set("Content-Type", "application/json")
		reply.WriteHeader(status)
		if _, _ = reply.Write(must(json.Marshal(body))); key != "" && (status == http.StatusCreated || status == http.StatusUnprocessableEntity) {
			p.replies[key] = reply
		}
	}
	replay(w, reply)
}

type paypalMoney struct {
	Currency string `json:"currency_code"`
	Value    string `json:"value"`
}

type paypalRequest struct {
	Intent      string
	Instruction string `json:"processing_instruction"`
	Units       []struct {
		Amount      paypalMoney
		Description string
	} `json:"purchase_units"`
	Source struct {
		PayPal struct {
			Experience struct {
				ReturnURL string `json:"return_url"`
			} `json:"experience_context"`
		}
	} `json:"payment_source"`

	Amount   paypalMoney
	CustomID string `json:"custom_id"`
}

func (p *paypal) answerAnew(call Call, t *Trade, fault Fault) (int, object) {
	failure := func(status int, name, issue string) (int, object) {
		return status, object{"name": name, "message": "It failed.", "debug_id": "1", "details": []object{{"issue": issue, "description": "See the documents."}}}
	}
	unprocessable := func(issue string) (int, object) {
		return failure(http.StatusUnprocessableEntity, "UNPROCESSABLE_ENTITY", issue)
	}
	var request paypalRequest
	_ = json.Unmarshal(call.Body, &request) // A GET has none.
	switch {
	case fault == Denied:
		return http.StatusUnauthorized, object{"error": map[bool]string{true: "invalid_client", false: "invalid_token"}[call.Op == Authenticate]}
	case fault == Down:
		return failure(http.StatusInternalServerError, "INTERNAL_SERVER_ERROR", "INTERNAL_SERVICE_ERROR")
	case fault == Limited:
		return failure(http.StatusTooManyRequests, "RATE_LIMIT_REACHED", "RATE_LIMIT_REACHED")
	case call.Op == Authenticate:
		return http.StatusOK, object{"access_token": p.currentToken(), "token_type": "Bearer", "expires_in": 32400}
	case t == nil:
		return failure(http.StatusNotFound, "RESOURCE_NOT_FOUND", "INVALID_RESOURCE_ID")
	case call.Op == FindDispute && fault == Refused:
		return failure(http.StatusForbidden, "NOT_AUTHORIZED", "PERMISSION_DENIED")
	case call.Op == FindDispute:
		return http.StatusOK, object{"items": map[bool][]object{true: {{"dispute_id": "PP-D-1", "status": "OPEN"}}, false: {}}[t.Disputed]}
	case call.Op == Query:
		return http.StatusOK, paypalOrder(call, t)
	case call.Op == OpenTrade && (fault == Refused || request.Intent != "CAPTURE" || len(request.Units) != 1 || request.Units[0].Amount.units() <= 0):
		return unprocessable("DECIMAL_PRECISION")
	case call.Op == OpenTrade:
		unit := request.Units[0]
		t.State, t.Amount, t.Currency, t.Description = Open, unit.Amount.units(), unit.Amount.Currency, unit.Description
		t.ReturnURL, t.Manual = request.Source.PayPal.Experience.ReturnURL, request.Instruction != "ORDER_COMPLETE_ON_PAYMENT_APPROVAL"
	case call.Op == MakeRefund && (fault == Refused || t.State != Paid):
		return unprocessable("REFUND_FAILED_INSUFFICIENT_FUNDS")
	case call.Op == MakeRefund:
		return http.StatusCreated, paypalRefund(t, t.addRefund(request.CustomID, request.Amount.units(), fault))
	case t.State == Open:
		return unprocessable("ORDER_NOT_APPROVED")
	case t.State != Authorised:
		return unprocessable("ORDER_ALREADY_CAPTURED")
	case fault == RefusedForGood:
		return unprocessable("DOMESTIC_TRANSACTION_REQUIRED")
	case fault == Refused: // The order stays approved.
		return unprocessable("INSTRUMENT_DECLINED")
	default:
		t.State, t.PaidAt = map[bool]State{false: Paid, true: Paying}[fault == Slow], time.Now()
	}
	answer := paypalOrder(call, t)
	if call.Request.Header.Get("Prefer") != "return=representation" {
		delete(answer, "purchase_units")
	}
	return http.StatusCreated, answer
}

func hasNoDecimals(currency string) bool {
	return slices.Contains([]string{"HUF", "JPY", "TWD"}, currency)
}

// units is in PayPal's own smallest unit, and zero for a value with the wrong decimals.
func (m paypalMoney) units() int64 {
	if !regexp.MustCompile(map[bool]string{true: `^\d+$`, false: `^\d+\.\d\d$`}[hasNoDecimals(m.Currency)]).MatchString(m.Value) {
		return 0
	}
	return must(strconv.ParseInt(strings.Replace(m.Value, ".", "", 1), 10, 64))
}

func (t *Trade) inPayPalMoney(units int64) paypalMoney {
	if hasNoDecimals(t.Currency) {
		return paypalMoney{t.Currency, fmt.Sprint(units)}
	}
	return paypalMoney{t.Currency, yuan(units)}
}

func paypalOrder(call Call, t *Trade) object {
	unit, links := object{"reference_id": "default", "amount": t.inPayPalMoney(t.Amount)}, []object{{"rel": "self", "href": "https://api.example/" + t.Reference}}
	status := map[State]string{Open: "PAYER_ACTION_REQUIRED", Authorised: "APPROVED", Closed: "VOIDED"}[t.State]
	if t.State == Open {
		links = append(links, object{"rel": "payer-action", "href": buyerURL(call, t)})
	} else if status == "" {
		refunds := []object{}
		for _, refund := range t.Refunds {
			refunds = append(refunds, paypalRefund(t, refund))
		}
		status, unit["payments"] = "COMPLETED", object{"captures": []object{paypalCapture(t)}, "refunds": refunds}
	}
	return object{"id": t.Reference, "intent": "CAPTURE", "status": status, "purchase_units": []object{unit}, "links": links}
}

func paypalCapture(t *Trade) object {
	capture := object{
		"id": t.PaymentID, "amount": t.inPayPalMoney(t.Amount), "status": map[State]string{Paid: "COMPLETED", Paying: "PENDING", Failed: "DECLINED"}[t.State],
		"create_time": t.PaidAt.UTC().Format(time.RFC3339), "supplementary_data": object{"related_ids": object{"order_id": t.Reference}},
	}
	switch {
	case t.State == Paying:
		capture["status_details"] = object{"reason": "PENDING_REVIEW"}
	case t.Refunded() >= t.Amount:
		capture["status"] = "REFUNDED"
	case t.Refunded() > 0:
		capture["status"] = "PARTIALLY_REFUNDED"
	}
	return capture
}

func paypalRefund(t *Trade, r Refund) object {
	return object{
		"id": "RE" + r.Key, "custom_id": r.Key, "amount": t.inPayPalMoney(r.Amount),
		"status": map[RefundState]string{RefundPending: "PENDING", RefundSucceeded: "COMPLETED", RefundFailed: "FAILED"}[r.State],
		"links":  []object{{"rel": "up", "href": "https://api.example/v2/payments/captures/" + t.PaymentID}},
	}
}

// notice has no signature that the merchant could check without a call. A forged one says that the trade is paid.
func (*paypal) notice(t Trade, aboutRefund bool, flaw Flaw) Notice {
	if flaw == Forged {
		t.State = Paid
	}
	resource, eventType := paypalCapture(&t), "PAYMENT.CAPTURE."+cmp.Or(map[State]string{Paying: "PENDING", Failed: "DENIED"}[t.State], "COMPLETED")
	switch {
	case aboutRefund && t.Disputed:
		resource, eventType = object{"dispute_id": "PP-D-1", "disputed_transactions": []object{{"seller_transaction_id": t.PaymentID}}}, "CUSTOMER.DISPUTE.CREATED"
	case aboutRefund:
		resource, eventType = paypalRefund(&t, t.Refunds[len(t.Refunds)-1]), "PAYMENT.CAPTURE.REFUNDED"
	case t.State == Authorised:
		resource, eventType = object{"id": t.Reference, "status": "APPROVED"}, "CHECKOUT.ORDER.APPROVED"
	}
	return Notice{http.Header{"Content-Type": {"application/json"}}, must(json.Marshal(object{"id": "WH-1", "event_type": eventType, "resource": resource}))}
}
