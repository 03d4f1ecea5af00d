package fakepay

import (
	"crypto/md5"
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

type alipay struct{ certified bool }

// The serial numbers of the app's certificate, and of the root.
const AppSerial, RootSerial = 7001, 7002

// alipaySN is how Alipay names a certificate.
func alipaySN(serial int64) string {
	return fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, certificateIssuer, serial)))
}

// settings has the keys in bare base64, as Alipay's key tool writes them.
func (p alipay) settings() string {
	bare := func(pem string) string { return strings.ReplaceAll(strings.Split(pem, "-----")[2], "\n", "") }
	keys := fmt.Sprintf("public_key: %q", bare(ProviderKey.PublicPEM()))
	if p.certified {
		keys = fmt.Sprintf("app_certificate: %q, alipay_certificate: %q, root_certificate: %q",
			MerchantKey.CertificatePEM(AppSerial), ProviderKey.CertificatePEM(PlatformSerial), strangerKey.CertificatePEM(RootSerial))
	}
	return fmt.Sprintf("type: alipay, app_id: %s, seller_id: %s, private_key: %q, %s", AlipayAppID, AlipaySellerID, bare(MerchantKey.PrivatePEM()), keys)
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

	Subject  string
	Total    string `json:"total_amount"`
	Product  string `json:"product_code"`
	Deadline string `json:"time_expire"`
}

func readAlipay(r *http.Request, body []byte) (request alipayRequest) {
	// What cannot be read fails the signature.
	request.form, _ = url.ParseQuery(string(body) + "&" + r.URL.RawQuery)
	_ = json.Unmarshal([]byte(request.form.Get("biz_content")), &request)
	return request
}

func (p alipay) read(r *http.Request, body []byte) (call Call, authentic bool) {
	request := readAlipay(r, body)
	form := request.form
	op := map[string]Op{
		"query": Query, "close": Close, "refund": MakeRefund, "fastpay.refund.query": FindRefund, "precreate": OpenTrade, "page.pay": Visit, "wap.pay": Visit, "app.pay": Visit,
	}[strings.TrimPrefix(form.Get("method"), "alipay.trade.")]
	if p.certified && (form.Get("app_cert_sn") != alipaySN(AppSerial) || form.Get("alipay_root_cert_sn") != alipaySN(RootSerial)) {
		op = ""
	}
	sent, _ := time.ParseInLocation(time.DateTime, form.Get("timestamp"), beijing)
	return Call{Op: op, Trade: request.Reference}, op != "" && r.URL.Path == "/gateway.do" && time.Since(sent).Abs() < 15*time.Minute &&
		form.Get("app_id") == AlipayAppID && form.Get("sign_type") == "RSA2" && MerchantKey.signed(alipayMessage(form, "sign"), form.Get("sign"))
}

func (p alipay) answer(w http.ResponseWriter, call Call, t *Trade, fault Fault) {
	request := readAlipay(call.Request, call.Body)
	inner := must(json.Marshal(alipayAnswer(call.Op, request, t, fault)))
	if call.Op == Visit && t.State == Open {
		http.Redirect(w, call.Request, buyerURL(call, t), http.StatusFound)
		return
	}
	certificate := map[bool]string{true: fmt.Sprintf(`"alipay_cert_sn":%q,`, alipaySN(PlatformSerial))}[p.certified]
	fmt.Fprintf(w, `{"%s_response":%s,%s"sign":%q}`, strings.ReplaceAll(request.form.Get("method"), ".", "_"), inner, certificate, ProviderKey.sign(string(inner)))
}

var alipayProducts = map[string]string{
	"alipay.trade.page.pay": "FAST_INSTANT_TRADE_PAY", "alipay.trade.wap.pay": "QUICK_WAP_WAY", "alipay.trade.app.pay": "QUICK_MSECURITY_PAY", "alipay.trade.precreate": "FACE_TO_FACE_PAYMENT",
}

// isValid is for a request for a new trade.
func (r alipayRequest) isValid() bool {
	lead := time.Until(r.deadline())
	return r.Product == alipayProducts[r.form.Get("method")] && r.Subject != "" && !strings.ContainsAny(r.Subject, "/=&") && fen(r.Total) > 0 &&
		time.Minute <= lead && lead <= 15*24*time.Hour
}

func (r alipayRequest) deadline() time.Time {
	deadline, _ := time.ParseInLocation(time.DateTime, r.Deadline, beijing)
	return deadline
}

// fen is zero for what it cannot read.
func fen(yuan string) int64 {
	var whole, part int64
	_, _ = fmt.Sscanf(yuan, "%d.%2d", &whole, &part)
	return 100*whole + part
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
	case (op == OpenTrade || op == Visit) && (fault == Refused || !request.isValid()):
		return failure("40004", "ACQ.INVALID_PARAMETER")
	case op == OpenTrade: // The trade does not exist until the code is scanned, which Fake.OpenAs stands for.
		return object{"code": "10000", "msg": "Success", "out_trade_no": t.Reference, "qr_code": "https://qr.alipay.com/" + t.Reference}
	case op == Visit && t.State == "":
		t.State, t.Amount, t.Currency, t.Method, t.Description = Open, fen(request.Total), "CNY", request.form.Get("method"), request.Subject
		t.Deadline, t.ReturnURL, t.NotifyURL = request.deadline(), request.form.Get("return_url"), request.form.Get("notify_url")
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
		refund, isNew := t.takeRefund(request.RefundKey, fen(request.Amount), fault)
		answer["fund_change"] = map[bool]string{true: "Y", false: "N"}[isNew && refund.State == RefundSucceeded]
	case FindRefund:
		if refund, _ := t.refund(request.RefundKey); refund.State == RefundSucceeded {
			answer["refund_status"], answer["refund_amount"] = "REFUND_SUCCESS", yuan(refund.Amount)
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
