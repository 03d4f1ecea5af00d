package fakepay

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// The merchant's ids at Alipay.
const (
	AlipayAppID    = "2021000000000001"
	AlipaySellerID = "2088000000000001"
)

type alipay struct{}

// settings has the keys in bare base64, as Alipay's key tool writes them.
func (alipay) settings() string {
	bare := func(pem string) string { return strings.ReplaceAll(strings.Split(pem, "-----")[2], "\n", "") }
	return fmt.Sprintf("type: alipay, app_id: %s, seller_id: %s, private_key: %q, public_key: %q",
		AlipayAppID, AlipaySellerID, bare(MerchantKey.PrivatePEM()), bare(ProviderKey.PublicPEM()))
}

// alipayMessage is what a signature covers.
func alipayMessage(form url.Values, unsigned ...string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if !slices.Contains(unsigned, name) {
			pairs = append(pairs, name+"="+form.Get(name))
		}
	}
	return strings.Join(pairs, "&")
}

type alipayRequest struct {
	form      url.Values
	Reference string `json:"out_trade_no"`
	RefundKey string `json:"out_request_no"`
	Amount    string `json:"refund_amount"`
}

func readAlipay(r *http.Request, body []byte) (request alipayRequest) {
	// What cannot be read fails the signature.
	request.form, _ = url.ParseQuery(string(body) + "&" + r.URL.RawQuery)
	_ = json.Unmarshal([]byte(request.form.Get("biz_content")), &request)
	return request
}

func (alipay) read(r *http.Request, body []byte) (call Call, authentic bool) {
	request := readAlipay(r, body)
	form := request.form
	op := map[string]Op{"alipay.trade.query": Query, "alipay.trade.close": Close, "alipay.trade.refund": MakeRefund, "alipay.trade.fastpay.refund.query": FindRefund}[form.Get("method")]
	sent, _ := time.ParseInLocation(time.DateTime, form.Get("timestamp"), beijing)
	return Call{Op: op, Trade: request.Reference}, op != "" && r.URL.Path == "/gateway.do" && time.Since(sent).Abs() < 15*time.Minute &&
		form.Get("app_id") == AlipayAppID && form.Get("sign_type") == "RSA2" && MerchantKey.signed(alipayMessage(form, "sign"), form.Get("sign"))
}

func (alipay) answer(w http.ResponseWriter, call Call, t *Trade, fault Fault) {
	request := readAlipay(call.Request, call.Body)
	inner := must(json.Marshal(alipayAnswer(call.Op, request, t, fault)))
	fmt.Fprintf(w, `{"%s_response":%s,"sign":%q}`, strings.ReplaceAll(request.form.Get("method"), ".", "_"), inner, ProviderKey.sign(string(inner)))
}

func alipayAnswer(op Op, request alipayRequest, t *Trade, fault Fault) object {
	failure := func(code, subCode string) object {
		return object{"code": code, "msg": "Failed", "sub_code": subCode, "sub_msg": "出错了"}
	}
	switch {
	case fault == Denied:
		return failure("40002", "isv.invalid-signature")
	case fault == Down:
		return failure("40004", "ACQ.SYSTEM_ERROR")
	case fault == Limited:
		return failure("40005", "isv.app-call-limited")
	case t == nil:
		return failure("40004", "ACQ.TRADE_NOT_EXIST")
	case op == MakeRefund && fault == Refused:
		return failure("40004", "ACQ.SELLER_BALANCE_NOT_ENOUGH")
	case op == MakeRefund && t.State != Paid, op == Close && (t.State != Open && t.State != Failed || fault == Refused):
		return failure("40004", "ACQ.TRADE_STATUS_ERROR")
	}
	answer := object{"code": "10000", "msg": "Success", "out_trade_no": t.Reference, "trade_no": t.PaymentID}
	switch op {
	case Query:
		if answer["trade_status"], answer["total_amount"] = alipayStatus(*t), yuan(t.Amount); t.State == Paid {
			answer["send_pay_date"], answer["buyer_pay_amount"] = t.PaidAt.In(beijing).Format(time.DateTime), yuan(t.Amount/2)
		}
	case Close:
		t.State = Closed
	case MakeRefund:
		var whole, fen int64
		_, _ = fmt.Sscanf(request.Amount, "%d.%2d", &whole, &fen) // A wrong amount shows in the refund.
		refund, isNew := t.takeRefund(request.RefundKey, 100*whole+fen, fault)
		answer["fund_change"] = map[bool]string{true: "Y", false: "N"}[isNew && refund.State == RefundSucceeded]
	case FindRefund:
		if refund, _ := t.refund(request.RefundKey); refund.State == RefundSucceeded {
			answer["refund_status"] = "REFUND_SUCCESS"
		}
	}
	return answer
}

func yuan(fen int64) string { return fmt.Sprintf("%d.%02d", fen/100, fen%100) }

func alipayStatus(t Trade) string {
	switch {
	case t.State == Closed || t.State == Paid && t.Refunded() >= t.Amount:
		return "TRADE_CLOSED"
	case t.State == Paid:
		return "TRADE_SUCCESS"
	}
	return "WAIT_BUYER_PAY"
}

func (alipay) notice(t Trade, aboutRefund bool, flaw Flaw) Notice {
	form := url.Values{
		"notify_id": {"n" + t.PaymentID}, "notify_type": {"trade_status_sync"}, "charset": {"utf-8"}, "sign_type": {"RSA2"}, "subject": {"绿茶 & 50% +1"}, "body": {""},
		"app_id": {AlipayAppID}, "seller_id": {AlipaySellerID}, "out_trade_no": {t.Reference}, "trade_no": {t.PaymentID},
		"trade_status": {alipayStatus(t)}, "total_amount": {yuan(t.Amount)}, "buyer_pay_amount": {yuan(t.Amount / 2)},
	}
	if t.State == Paid {
		form.Set("gmt_payment", t.PaidAt.In(beijing).Format(time.DateTime))
	}
	if aboutRefund {
		form.Set("out_biz_no", t.Refunds[len(t.Refunds)-1].Key)
		form.Set("refund_fee", yuan(t.Refunded()))
		form.Set("gmt_refund", time.Now().In(beijing).Format(time.DateTime))
	}
	if flaw == Foreign {
		form.Set("seller_id", "2088000000000999")
	}
	form.Set("sign", signerFor(flaw).sign(alipayMessage(form, "sign_type")))
	return Notice{http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=utf-8"}}, []byte(form.Encode())}
}
